"""Compares what a conversation rests on with Slack, in as few calls as it can, and each part only once."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable, Collection, Sequence
from dataclasses import dataclass, field
from typing import Literal

from cachetools import LRUCache

from bot.memory import comparison
from bot.memory.comparison import Needs, QuietThread
from bot.memory.differences import OFFLINE, CatchUp, apply_listing
from bot.memory.recheck_times import mark_compared
from bot.ports.failures import RateLimited, SlackFailure
from bot.ports.reading import Listing, Post, SlackReader
from storage.sources import Source, Thread
from storage.store import Store
from storage.tables import channel_reads, conversations
from storage.tables.bans import Ban
from storage.transaction import Tx

HISTORY_LIMIT = 5000
FEW_ROOTS = 3  # up to so many, listing their threads is cheaper than paging through history

LOST = ("channel_not_found", "not_in_channel")

Result = Literal["agreed", "postponed", "failed", "unreadable"]  # "postponed" is for lack of time or calls
_Method = Literal["replies", "history"]  # Slack limits each by itself
_Page = frozenset[Source | Thread]  # the roots and quiet threads that a call to history is for
_WORST_FIRST = ("unreadable", "failed", "postponed")

log = logging.getLogger(__name__)


@dataclass
class _Progress:
    """What has been learnt since the newest outage."""

    gap: int = 0
    listings: dict[Thread, asyncio.Task[Result]] = field(default_factory=dict)
    agreed: LRUCache[Source, bool] = field(default_factory=lambda: LRUCache(20_000))  # single posts
    quiet: dict[Thread, bool] = field(default_factory=dict)  # whether history showed them to be unchanged
    pages: dict[_Page, asyncio.Task[Result]] = field(default_factory=dict)  # those under way
    lost: set[str] = field(default_factory=set)  # channels that are gone or without the bot, by the last call


class Comparer:
    def __init__(
        self, store: Store, slack: SlackReader, catch_up: CatchUp, lose_source: Callable[[Tx, str], None]
    ) -> None:
        """`slack` must raise RateLimited at once, and not wait it out."""
        self.calls = 0  # the comparisons that it has begun
        self._store = store
        self._slack = slack
        self._catch_up = catch_up
        self._lose_source = lose_source
        self._progress = _Progress()
        self._slots = asyncio.Semaphore(5)
        self._limited_until = dict.fromkeys(("replies", "history"), 0.0)

    @property
    def resume_at(self) -> float:
        """When the first of Slack's refusals ends, on the monotonic clock. 0 if none holds."""
        return min((until for until in self._limited_until.values() if until > time.monotonic()), default=0)

    async def close(self) -> None:
        tasks = [*self._progress.listings.values(), *self._progress.pages.values()]
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    def start_over_after(self, gap: int) -> None:
        if gap > self._progress.gap:
            self._progress = _Progress(gap)

    async def compare(self, needs: Needs, most: int | None = None, *, is_awaited: bool = True) -> Result:
        """Begins about `most` listings. Those that agree are not repeated, so a later call gets further."""
        if not (needs.conversations or needs.roots):
            return "agreed"
        self.start_over_after(needs.gap)
        if needs.threads and not is_awaited:
            # Its own thread goes first and alone, so that a channel which is lost costs one call.
            own = await asyncio.shield(self._listing(next(iter(needs.threads))))
            if own != "agreed":
                return own
        quiet = await self._quiet_threads(needs)
        # Someone who waits gets the listings and the page of history side by side.
        sure = self._sure_to_be_listed(needs, quiet) if is_awaited else []
        early = [self._listing(thread) for thread in sure[:most]]
        by_history, alone = await self._check_histories(needs, quiet, few=1 if is_awaited else FEW_ROOTS)
        if setbacks := set(await asyncio.gather(*map(asyncio.shield, early))) - {"agreed"}:
            return min(setbacks, key=_WORST_FIRST.index)
        most = most and most - len(early)
        if alone is None:
            return "postponed"
        lost = {channel for channel, result in by_history.items() if self._is_lost(needs, channel, result)}
        threads = dict.fromkeys([*needs.threads, *alone])
        wanted = [t for t in threads if not self._progress.quiet.get(t) and t.channel not in lost]
        begun = [thread for thread in wanted if self._is_listed(thread)]
        chosen = begun + [thread for thread in wanted if not self._is_listed(thread)][:most]
        results = await asyncio.gather(*(asyncio.shield(self._listing(thread)) for thread in chosen))
        unreadable = {t.channel for t, result in zip(chosen, results, strict=True) if result == "unreadable"}
        if needs.channel in unreadable:
            return "unreadable"
        unreadable |= lost
        if "failed" in results or not await self._give_up(needs, unreadable):
            return "failed"
        if "postponed" in (*results, *by_history.values()) or len(chosen) < len(wanted) or needs.is_partial:
            return "postponed"
        # A copy from a channel that the bot cannot read stays usable. Other channels then stay unchecked.
        checked = [
            c for c, channel in needs.conversations.items() if channel == needs.channel or not unreadable
        ]
        if checked:
            await self._store.write(conversations.mark_checked, checked, needs.gap)
        return "agreed"

    def _sure_to_be_listed(self, needs: Needs, quiet: Sequence[QuietThread]) -> list[Thread]:
        """The threads in its channel that history cannot stand in for, and that have not agreed yet."""
        by_history = {each.thread for each in quiet} if len(quiet) > 1 else set()
        here = [t for t in needs.threads if t.channel == needs.channel and t not in by_history]
        agreed = {t for t in here if self._is_listed(t) and self._progress.listings[t].done()}
        return [t for t in here if t not in agreed and not self._progress.quiet.get(t)]

    async def _check_histories(
        self, needs: Needs, quiet_here: list[QuietThread], few: int
    ) -> tuple[dict[str, Result], list[Thread] | None]:
        """By channel, and the top-level posts that are left to be listed one by one. None to try later.

        History is asked where it stands in for more than `few` listings. It has a limit of its own.
        """
        roots = {root for root in needs.roots if root not in self._progress.agreed}
        results: dict[str, Result] = {}
        alone: list[Thread] = []
        for channel in sorted({needs.channel, *(root.channel for root in roots)}):
            there = {root for root in roots if root.channel == channel}
            quiet = quiet_here if channel == needs.channel else []
            if (count := len(there) + len(quiet)) > few:
                results[channel] = await asyncio.shield(self._page(channel, there, quiet))
                if results[channel] != "agreed" and count <= FEW_ROOTS:
                    del results[channel]
                elif results[channel] == "postponed" and quiet:  # listing them would use up that limit too
                    return results, None
            if results.get(channel) not in ("agreed", "postponed"):
                alone += [root.thread for root in there]
        return results, alone

    def _is_lost(self, needs: Needs, channel: str, result: Result) -> bool:
        return result == "unreadable" and channel != needs.channel and channel in self._progress.lost

    async def _give_up(self, needs: Needs, unreadable: set[str]) -> bool:
        """Erases what was read on request in channels that are lost. False if one is merely refused."""
        if not unreadable:
            return True
        asked_for = await self._store.read(
            lambda tx: {channel for each in needs.conversations for channel in channel_reads.by(tx, each)}
        )
        for channel in unreadable & asked_for & self._progress.lost:
            await self._store.write(self._lose_source, channel)
        return unreadable & asked_for <= self._progress.lost

    def _is_listed(self, thread: Thread) -> bool:
        """Whether a listing has agreed, or is under way."""
        task = self._progress.listings.get(thread)
        return task is not None and not (task.done() and (task.exception() or task.result() != "agreed"))

    def _listing(self, thread: Thread) -> asyncio.Task[Result]:
        if not self._is_listed(thread):
            self._progress.listings[thread] = asyncio.create_task(self._check_thread(thread))
        return self._progress.listings[thread]

    async def _check_thread(self, thread: Thread) -> Result:
        async def compare() -> bool:
            # Read first: a message that arrives during the listing would otherwise look deleted.
            expected = await self._store.read(comparison.expected_in, thread)
            listing = await self._slack.thread(*thread)

            def catch_up(tx: Tx, gone: Sequence[Ban], edited: Collection[Post], reason: str) -> None:
                """In one commit, since someone may be waiting."""
                comparison.note_chatter(tx, thread, listing.posts)
                self._catch_up(tx, gone, edited, reason)
                mark_compared(tx, [thread])

            if not listing.complete:
                await self._store.write(comparison.note_chatter, thread, listing.posts)
            return await apply_listing(self._store, self._slack, catch_up, expected, listing, OFFLINE)

        return await self._call("replies", thread.channel, compare)

    async def _quiet_threads(self, needs: Needs) -> list[QuietThread]:
        if len(needs.threads) <= 1:
            return []
        here = [thread for thread in needs.threads if thread.channel == needs.channel]
        open_ = [
            thread for thread in here if thread not in self._progress.quiet and not self._is_listed(thread)
        ]
        found = await asyncio.gather(*(self._store.read(comparison.as_quiet, thread) for thread in open_))
        return [quiet for quiet in found if quiet]

    def _page(self, channel: str, roots: set[Source], quiet: Sequence[QuietThread]) -> asyncio.Task[Result]:
        pages, page = self._progress.pages, _Page([*roots, *(each.thread for each in quiet)])
        if page not in pages:
            pages[page] = asyncio.create_task(self._check_roots(channel, roots, quiet))
            pages[page].add_done_callback(lambda _: pages.pop(page))
        return pages[page]

    async def _check_roots(
        self, channel: str, roots: Collection[Source], quiet: Sequence[QuietThread]
    ) -> Result:
        span = sorted([*(root.id for root in roots), *(each.thread.root for each in quiet)], key=float)
        progress = self._progress

        async def compare() -> bool:
            expected = await self._store.read(comparison.with_files, roots)
            listing = await self._slack.history(channel, oldest=span[0], latest=span[-1], limit=HISTORY_LIMIT)
            if not await self._apply(expected.union(*(each.at_root for each in quiet)), listing):
                return False
            posts = {post.ts: post for post in listing.posts}
            progress.agreed.update(dict.fromkeys(roots, True))
            progress.quiet |= {each.thread: each.agrees_with(posts) for each in quiet}
            return True

        return await self._call("history", channel, compare)

    async def check_post(self, original: Source) -> Result:
        progress = self._progress

        async def compare() -> bool:
            post = await self._slack.post(original.channel, original.id, original.root)
            # The copy did not show that it is a reply of ours, and the ledger cannot say what that came from.
            return not (post and post.ours) and await self._apply(
                [original], Listing([post] if post else [], True)
            )

        if original in progress.agreed:
            return "agreed"
        if (result := await self._call("replies", original.channel, compare)) == "agreed":
            progress.agreed[original] = True
        return result

    async def _call(self, method: _Method, channel: str, compare: Callable[[], Awaitable[bool]]) -> Result:
        async with self._slots:
            if time.monotonic() < self._limited_until[method]:
                return "postponed"
            self.calls += 1
            try:
                agrees = await compare()
                self._progress.lost.discard(channel)
                return "agreed" if agrees else "failed"
            except RateLimited as limit:
                self._limited_until[method] = time.monotonic() + max(limit.seconds, 1)
                return "postponed"
            except SlackFailure as failure:
                log.warning(
                    "could not compare memory with Slack", extra={"channel": channel, "code": failure.code}
                )
                if failure.code in LOST:
                    self._progress.lost.add(channel)
                is_about_channel = failure.lasting and failure.code != "thread_not_found"
                return "unreadable" if is_about_channel else "failed"

    async def _apply(self, expected: Collection[Source], listing: Listing) -> bool:
        return await apply_listing(self._store, self._slack, self._catch_up, expected, listing, OFFLINE)
