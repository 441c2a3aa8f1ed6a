"""The part of a turn's reader that shows posts on request, from this channel or one that the rule allows."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

from langchain_core.messages import BaseMessage

from bot.agent import read_elsewhere
from bot.channel_access import ChannelAccess, ChannelRefused
from bot.memory import excerpts, gate
from bot.memory.excerpts import Excerpt
from bot.memory.gate import TurnKey
from bot.memory.pages import ChannelPage, Pages, Piece, pieces_of
from bot.memory.reconcile import Reconciler
from bot.memory.sources import answer_shown_in
from bot.permalinks import Permalink
from bot.ports.reading import Post, SlackReader
from storage.sources import Source
from storage.store import Store
from storage.tables import channel_reads, inbox
from storage.tables.ledger import Entry
from storage.transaction import Tx

RECHECK_SECONDS = 3  # past that, the model can read the channel again
COPY_LEFT_OUT = "[It forwards a message from a channel that cannot be read from here.]"


class ThreadOutline(NamedTuple):
    """What a page of a thread does not show."""

    messages: int
    skipped: int  # taken off the page
    earlier: str  # cursors
    later: str
    has_link: bool  # the linked message is still there
    is_complete: bool


class ChannelReader:
    """A channel must have come from `ChannelAccess`. Methods that list posts raise SlackFailure."""

    def __init__(
        self,
        store: Store,
        slack: SlackReader,
        reconciler: Reconciler,
        turn: TurnKey,
        job: inbox.Job,
        access: ChannelAccess,
        admit_theirs: Callable[[Sequence[Post]], Awaitable[list[Post]]],
    ) -> None:
        self._store = store
        self._slack = slack
        self._reconciler = reconciler
        self._turn = turn
        self._job = job
        self._access = access
        self._admit_theirs = admit_theirs
        self._has_rechecked = False

    async def page_of_channel(
        self, channel: str, hours: float | None, cursor: str
    ) -> tuple[ChannelPage, int]:
        """Also how many messages were taken off the page. Only what is left is recorded as read."""
        since = f"{self._since(hours):.6f}" if hours else ""
        page = await self._pages(channel).of_channel(since, cursor)
        posts = await self.admit(page.posts)
        return replace(page, posts=posts), len(page.posts) - len(posts)

    async def page_of_thread(self, link: Permalink, cursor: str) -> tuple[list[Piece], ThreadOutline]:
        page = await self._pages(link.channel).of_thread(link.ts, link.thread, cursor)
        wanted = {(piece.post.ts, piece.number) for piece in page.pieces}
        begun = {ts for ts, _ in wanted}
        ended = {piece.post.ts for piece in page.pieces if piece.number + 1 == piece.of}
        # Copies and files come with a message's last piece.
        chosen = [
            p if p.ts in ended else replace(p, copies=(), files=()) for p in page.thread if p.ts in begun
        ]
        posts = await self.admit(chosen)
        pieces = [piece for piece in pieces_of(posts) if (piece.post.ts, piece.number) in wanted]
        has_link = any(post.ts == link.ts for post in page.thread)
        return pieces, ThreadOutline(
            len(page.thread), len(chosen) - len(posts), page.earlier, page.later, has_link, page.is_complete
        )

    async def recent(self, channel: str, hours: float) -> Excerpt:
        """What people and other apps have posted, with new replies in old threads."""
        self._require_allowed(channel)
        question = self._job.ts if channel == self._job.channel else ""
        excerpt = await excerpts.of_channel(self._slack, channel, self._since(hours), question)
        theirs = [post for post in excerpt.posts if not post.ours and post.ts != question]
        posts = await self.admit(theirs)
        return replace(excerpt, posts=posts, skipped=len(theirs) - len(posts))

    async def admit(self, posts: Sequence[Post]) -> list[Post]:
        """Those that may be shown, without the copies and files that may not. They are recorded as read."""
        allowed = [self._screened(post) for post in posts if self._access.has_allowed(post.channel)]
        elsewhere = [post for post in allowed if post.channel != self._job.channel]
        if channels := {p.channel for post in elsewhere for p in (post, *post.copies)} - {self._job.channel}:
            await self._store.write(channel_reads.record, self._turn.conversation, channels)
        theirs, ours = [post for post in allowed if not post.ours], [post for post in allowed if post.ours]
        admitted = await self._admit_theirs(theirs) if theirs else []
        admitted += await self._admit_answers(ours) if ours else []
        found = {(post.channel, post.ts): post for post in admitted}
        return [found[post.channel, post.ts] for post in allowed if (post.channel, post.ts) in found]

    def _since(self, hours: float) -> float:
        return float(self._job.ts) - hours * 3600

    async def mark(self, result: BaseMessage) -> None:
        """A forwarded file, or any tool's result, may repeat what was read in other channels."""
        if self._access.allowed:
            read = await self._store.read(channel_reads.by, self._turn.conversation)
            read_elsewhere.mark(result, read & self._access.allowed)

    async def still_readable(self, messages: Sequence[BaseMessage]) -> Sequence[BaseMessage]:
        """Without the results of earlier turns that the rule would now refuse."""
        marked = read_elsewhere.channels_in(messages)
        if marked - self._access.allowed and not self._has_rechecked:
            self._has_rechecked = True
            await self._access.others(RECHECK_SECONDS)
        closed = marked - self._access.allowed
        return read_elsewhere.without(messages, closed) if closed else messages

    def link(self, post: Post) -> str:
        return self._slack.link(post.channel, post.ts, post.thread)

    def _pages(self, channel: str) -> Pages:
        self._require_allowed(channel)
        question = self._job.ts if channel == self._job.channel else ""
        return Pages(self._slack, channel, question, is_run="is_run" in self._job.details)

    def _require_allowed(self, channel: str) -> None:
        if not self._access.has_allowed(channel):
            raise ChannelRefused

    def _screened(self, post: Post) -> Post:
        """What was forwarded into a third channel does not travel on, unless its own channel could."""
        copies = tuple(copy for copy in post.copies if self._access.has_allowed(copy.channel))
        if post.channel == self._job.channel or copies == post.copies:
            return post
        return replace(post, copies=copies, text=f"{post.text}\n{COPY_LEFT_OUT}".lstrip())

    async def _admit_answers(self, posts: Sequence[Post]) -> list[Post]:
        """A reply stays in Slack when its answer is forgotten, so it is read as that answer or not at all."""
        known = await self._store.read(_answers_shown_in, posts)
        usable = await self._reconciler.usable({answer.conversation for answer in known.values()})

        def admit(tx: Tx) -> list[Post]:
            answers = _answers_shown_in(tx, posts)
            sources: dict[Post, Source] = {
                p: a.source for p, a in answers.items() if a.conversation in usable
            }
            admitted = gate.admit(tx, self._turn, set(sources.values()))
            return [replace(post, copies=(), files=()) for post in sources if sources[post] in admitted]

        return await self._store.write(admit)


def is_readable(answer: Entry) -> bool:
    """Not if its reply in Slack may still hold words that were edited out or forgotten."""
    return answer.state == "stored" or not answer.may_quote


def _answers_shown_in(tx: Tx, posts: Sequence[Post]) -> dict[Post, Entry]:
    found = {post: answer_shown_in(tx, post.channel, post.ts) for post in posts}
    return {post: a for post, a in found.items() if isinstance(a, Entry) and is_readable(a)}
