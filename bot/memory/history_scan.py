"""Searches recent history, where Slack's own search cannot. Nothing here has passed the gate yet."""

import asyncio
from collections import Counter
from collections.abc import Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from typing import NamedTuple

from bot.ports.failures import SlackFailure
from bot.ports.reading import Listing, Post, SlackReader
from storage.message_terms import Document, MessageTerms
from storage.sources import Thread

MAX_LISTINGS = 20  # of channels and threads together. Slack allows about 50 of each a minute.
MAX_CHANNELS = 10
POSTS = 500  # top-level, in each channel
WAIT_SECONDS = 10  # for the channels, and again for the threads
RANKED = 200


class Coverage(NamedTuple):
    """How far the scan of one channel got."""

    since: str  # the oldest top-level post that it saw; empty if there is none older
    unread_threads: int


@dataclass(frozen=True)
class Scan:
    matches: dict[Post, int]  # best first, each with the number of terms that it holds
    covered: dict[str, Coverage]  # lacks the channels that it did not get to


class HistoryScanner:
    """For one turn. A model tries several queries, so what Slack has listed once is used again."""

    def __init__(self, slack: SlackReader) -> None:
        self._slack = slack
        self._listings: dict[Thread, Listing] = {}  # a channel's own has no root
        self._lock = asyncio.Lock()

    async def scan(self, channels: Sequence[str], terms: Sequence[str]) -> Scan:
        """The channels come in the order of their importance."""
        async with self._lock:
            wanted = [Thread(channel, "") for channel in channels[:MAX_CHANNELS]]
            histories = await self._list(wanted)
            top_level = [post for listing in histories.values() for post in listing.posts]
            matching = await asyncio.to_thread(_ranked, top_level, terms)
            threads = self._by_promise(histories, {Thread(post.channel, post.ts) for post in matching})
            replies = await self._list(threads[: MAX_LISTINGS - len(wanted)])
        posts = [*top_level, *(post for listing in replies.values() for post in listing.posts)]
        unread = [thread for thread in threads if not (thread in replies and replies[thread].complete)]
        covered = {
            channel: Coverage(
                listing.posts[0].ts if listing.posts and not listing.complete else "",
                sum(thread.channel == channel for thread in unread),
            )
            for (channel, _), listing in histories.items()
        }
        return Scan(await asyncio.to_thread(_ranked, posts, terms), covered)

    def _by_promise(self, histories: dict[Thread, Listing], matching: set[Thread]) -> list[Thread]:
        """First those whose root matches, then those where not only the bot has replied, the latest first."""
        threads: dict[Thread, tuple[bool, float]] = {}
        for (channel, _), listing in histories.items():
            for post in listing.posts:
                if post.replies and post.ts == post.thread:
                    has_others = post.repliers != (self._slack.bot_user,)
                    threads[Thread(channel, post.ts)] = has_others, float(post.latest_reply or post.ts)
            for root, latest in listing.orphaned:
                threads[Thread(channel, root)] = True, float(latest or root)
        return sorted(threads, key=lambda thread: (thread in matching, threads[thread]), reverse=True)

    async def _list(self, wanted: Sequence[Thread]) -> dict[Thread, Listing]:
        """Those that Slack gives in time."""
        await asyncio.gather(*(self._fetch(each) for each in wanted if each not in self._listings))
        return {each: self._listings[each] for each in wanted if each in self._listings}

    async def _fetch(self, wanted: Thread) -> None:
        with suppress(SlackFailure, TimeoutError):
            async with asyncio.timeout(WAIT_SECONDS):
                if wanted.root:
                    self._listings[wanted] = await self._slack.thread(*wanted)
                else:
                    self._listings[wanted] = await self._slack.history(wanted.channel, oldest="", limit=POSTS)


def _ranked(posts: Sequence[Post], terms: Sequence[str]) -> dict[Post, int]:
    """Forwarded copies are not searched, since they may come from a channel that cannot be read from here."""
    rows = sorted({(post.channel, post.ts): post for post in posts}.values(), key=lambda post: float(post.ts))
    texts = ("\n".join([post.text, *(f.name for f in post.files if f.kind == "file")]) for post in rows)
    with closing(MessageTerms()) as index:
        index.change({}, {row: Document("", text, "") for row, text in enumerate(texts)})
        by_term = [index.best([term], len(rows)) for term in terms]
    held = Counter(row for scores in by_term for row in scores)
    ranks = {row: (count, sum(scores.get(row, 0) for scores in by_term), row) for row, count in held.items()}
    return {rows[row]: held[row] for row in sorted(ranks, key=ranks.__getitem__, reverse=True)[:RANKED]}
