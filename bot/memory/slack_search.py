"""The part of a turn's reader that searches Slack. Only the hits that it returns are recorded as read."""

import asyncio
import logging
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from itertools import chain, zip_longest

from bot.channel_access import ChannelAccess, Readable
from bot.memory.channel_reader import ChannelReader, is_readable
from bot.memory.history_scan import Coverage, HistoryScanner
from bot.memory.keywords import keywords
from bot.memory.sources import answer_shown_in
from bot.ports.failures import SlackFailure
from bot.ports.reading import Post, SlackReader
from bot.ports.searching import Match
from storage.sources import Source
from storage.store import Store
from storage.tables import bans, inbox
from storage.tables.ledger import Entry
from storage.transaction import Tx

MAX_HITS = 10  # forgetting any that is shown erases this conversation's answers from here on
MAX_PAGES = 3  # Slack allows each person 10 a minute
WAIT_SECONDS = 10  # for its search, and again for the messages that it names

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Found:
    """Nothing in it tells whether there were hits that may not be shown."""

    hits: Sequence[Post]  # best first
    has_more: bool
    unfetched: int  # hits of Slack's search that Slack then did not show
    searched: Sequence[Readable]  # by Slack's search
    scanned: dict[Readable, Coverage]
    missed: Sequence[Readable]
    labels: dict[str, str]  # by channel


class SearchReader:
    def __init__(
        self,
        store: Store,
        slack: SlackReader,
        job: inbox.Job,
        access: ChannelAccess,
        channels: ChannelReader,
        in_view: Callable[[], Collection[str]],
    ) -> None:
        """`in_view` gives the questions whose turns the prompt shows anyway."""
        self._store = store
        self._slack = slack
        self._job = job
        self._access = access
        self._channels = channels
        self._in_view = in_view
        self._scanner = HistoryScanner(slack)

    async def find(self, query: str, within: Readable | None) -> Found:
        """Without `within`, in every channel that may be read from here."""
        places = [within] if within else await self._access.everywhere()
        public = [place for place in places if place.is_public]
        matches = await self._ask_slack(query, public) if public else None
        fetched, unfetched = await self._fetch((matches or [])[:MAX_HITS])
        searched = [] if matches is None else public
        # Its index lags, and hits in channels that cannot be read from here may have crowded ours out.
        to_scan = [place for place in places if not (fetched and place.is_public)]
        to_scan.sort(key=lambda place: place in searched)
        scan = await self._scanner.scan([place.id for place in to_scan], keywords(query))
        scanned = await self._best(scan.matches)

        best = [post for post in chain(*zip_longest(fetched, scanned)) if post]
        return Found(
            await self._channels.admit([_without_extras(post) for post in best[:MAX_HITS]]),
            has_more=len(best) > MAX_HITS or len(matches or ()) > MAX_HITS,
            unfetched=unfetched,
            searched=searched,
            scanned={place: scan.covered[place.id] for place in to_scan if place.id in scan.covered},
            missed=[place for place in to_scan if place.id not in scan.covered and place not in searched],
            labels={place.id: place.label for place in places},
        )

    async def _ask_slack(self, query: str, places: Sequence[Readable]) -> list[Match] | None:
        """None if its search is not to be had."""
        search, question = self._slack.search, (self._job.channel, self._job.ts)
        if not search.is_open_to(*question):
            return None
        allowed, within = {place.id for place in places}, places[0].id if len(places) == 1 else ""
        matches: list[Match] | None = None
        cursor, deadline = "", asyncio.get_running_loop().time() + WAIT_SECONDS
        for _ in range(MAX_PAGES):
            try:
                async with asyncio.timeout_at(deadline):
                    page = await search.page(*question, query, within=within, cursor=cursor)
            except (SlackFailure, TimeoutError) as error:
                code = error.code if isinstance(error, SlackFailure) else "timeout"
                log.info("Slack's search failed", extra={"channel": self._job.channel, "code": code})
                break
            showable = await self._showable([match for match in page.matches if match.channel in allowed])
            matches = list(dict.fromkeys([*(matches or ()), *showable]))
            if len(matches) > MAX_HITS or not (cursor := page.cursor):
                break
        return matches

    async def _fetch(self, matches: Sequence[Match]) -> tuple[list[Post], int]:
        """As they read now, without the deleted ones. Also for how many Slack did not answer."""
        unanswered = 0

        async def fetch(match: Match) -> Post | None:
            nonlocal unanswered
            try:
                async with asyncio.timeout(WAIT_SECONDS):
                    return await self._slack.post(match.channel, match.ts, match.thread)
            except (SlackFailure, TimeoutError):
                unanswered += 1
                return None

        posts = await asyncio.gather(*map(fetch, matches))
        return [post for post in posts if post], unanswered

    async def _best(self, terms_held: dict[Post, int]) -> list[Post]:
        """Those that hold more than half as many of the terms as the best does."""
        posts = {Match(post.channel, post.ts, post.thread, post.author): post for post in terms_held}
        showable = [posts[match] for match in await self._showable(list(posts))]
        return [post for post in showable if 2 * terms_held[post] > terms_held[showable[0]]]

    async def _showable(self, matches: Sequence[Match]) -> list[Match]:
        """The gate has the last word. This keeps what it would drop from taking a place, or being counted."""
        in_view = {(self._job.channel, ts) for ts in (self._job.ts, *self._in_view())}

        def is_news(tx: Tx, match: Match) -> bool:
            answer = answer_shown_in(tx, match.channel, match.ts)
            if isinstance(answer, Entry):
                return is_readable(answer) and (answer.channel, answer.ts) not in in_view
            is_ours = answer != "unknown" or match.author == self._slack.bot_user
            return not is_ours and (match.channel, match.ts) not in in_view

        def keep(tx: Tx) -> list[Match]:
            sources = {m: Source("post", m.channel, m.ts, m.thread or m.ts, m.author) for m in matches}
            banned = bans.banned(tx, sources.values())
            return [match for match in matches if sources[match] not in banned and is_news(tx, match)]

        return await self._store.read(keep) if matches else []


def _without_extras(post: Post) -> Post:
    """A hit shows its own words and its files' names. `read_slack` gives the rest."""
    return replace(post, copies=(), files=tuple(file for file in post.files if file.kind == "file"))
