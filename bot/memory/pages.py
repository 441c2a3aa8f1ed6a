"""Chooses the messages of one page of a channel or a thread. Nothing here has passed the gate yet."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import accumulate
from typing import NamedTuple

from bot.memory import excerpts, transcript
from bot.memory.excerpts import Period, Topic
from bot.ports.failures import SlackFailure
from bot.ports.reading import Post, SlackReader

PAGE_CHARACTERS = 10_500
# Every post that is read can cost this conversation its answers, so without a period a page is short.
LATEST_TOPICS = 20
MOST_THREADS = 10  # on a page of a channel, since each costs a call
MOST_REPLIES = 20  # of each, the newest
LEAD_IN = 3  # replies before a linked one

CURSOR = re.compile(r"(\d{9,10}\.\d{6})(?:\+(\d{1,3}))?")  # a ts, and in a thread a piece of that message


@dataclass
class ChannelPage:
    posts: list[Post] = field(default_factory=list)  # each thread's replies follow its root
    unshown_replies: dict[str, int] = field(default_factory=dict)  # by root
    older: str = ""  # the cursor of the next page
    is_cut: bool = False  # the period holds more than can be listed
    unchecked_before: str = ""


class Piece(NamedTuple):
    post: Post  # with only this part of its text
    number: int  # from 0
    of: int

    @property
    def cursor(self) -> str:
        return f"{self.post.ts}+{self.number}" if self.number else self.post.ts


@dataclass
class ThreadPage:
    pieces: list[Piece]
    thread: Sequence[Post]
    earlier: str = ""  # the cursor of the first reply, if the page skips some
    later: str = ""
    is_complete: bool = True


def pieces_of(posts: Sequence[Post]) -> list[Piece]:
    split = map(transcript.pieces, posts)
    return [Piece(part, number, len(parts)) for parts in split for number, part in enumerate(parts)]


class Pages:
    """Its methods raise SlackFailure."""

    def __init__(self, slack: SlackReader, channel: str, question: str, *, is_run: bool) -> None:
        self._slack = slack
        self._channel = channel
        self._question = question
        self._is_run = is_run

    async def of_channel(self, since: str, cursor: str) -> ChannelPage:
        """The newest messages before the cursor. The bot's replies in threads are left out."""
        before = cursor.partition("+")[0]
        period = await self._period(since, before)
        topics = [t for t in period.topics if not before or float(t.position) < float(before)]
        page = ChannelPage(unchecked_before=period.unchecked_before)
        room, threads, last = PAGE_CHARACTERS, 0, ""
        for topic in reversed(topics):
            if topic.root == self._question or self._is_another_run(topic):
                continue
            threads += topic.has_replies
            posts, unshown = await self._with_replies(topic, since) if threads <= MOST_THREADS else ([], 0)
            sizes = list(map(self._size, posts))
            if last and (sum(sizes) > room or threads > MOST_THREADS):
                page.older = last
                return page
            while sum(sizes) > room and len(posts) > 1:
                del posts[1], sizes[1]
                unshown += 1
            if unshown:
                page.unshown_replies[topic.root] = unshown
            again = {post.ts for post in posts}  # a reply that was also sent to the channel
            page.posts = posts + [post for post in page.posts if post.ts not in again]
            room, last = room - sum(sizes), topic.position
        if not period.is_complete:
            page.older, page.is_cut = ("", True) if since else (topics[0].position if topics else "", False)
        return page

    async def of_thread(self, ts: str, root: str, cursor: str) -> ThreadPage:
        """From the cursor on. Without one, from the root, skipping to the linked message if it is far."""
        listing = await self._slack.thread(self._channel, root or ts)
        if listing.posts and listing.posts[0].thread != (root or ts):  # the link to a reply named no thread
            listing = await self._slack.thread(self._channel, listing.posts[0].thread)
        posts = [
            post
            for post in listing.posts
            if not (self._question and (post.ts == self._question or self._is_being_written(post)))
        ]
        pieces = pieces_of(posts)
        start, _, number = cursor.partition("+")
        begin = float(start or 0), int(number or 0)
        shown = self._fitting([piece for piece in pieces if (float(piece.post.ts), piece.number) >= begin])
        linked = next((at for at, piece in enumerate(pieces) if piece.post.ts == ts), None)
        page = ThreadPage(shown, posts, is_complete=listing.complete)
        if not cursor and linked is not None and pieces[linked] not in shown:
            for first in range(max(linked - LEAD_IN, 1), linked + 1):
                page.pieces = self._fitting([pieces[0], *pieces[first:]])
                if pieces[linked] in page.pieces:
                    break
            page.earlier = pieces[1].cursor if first > 1 else ""
        if page.pieces and page.pieces[-1] != pieces[-1]:
            page.later = pieces[pieces.index(page.pieces[-1]) + 1].cursor
        return page

    def _size(self, post: Post) -> int:
        return transcript.size(post, self._slack.link(post.channel, post.ts, post.thread))

    def _fitting(self, pieces: Sequence[Piece]) -> list[Piece]:
        totals = accumulate(self._size(piece.post) for piece in pieces)
        return [piece for piece, total in zip(pieces, totals, strict=True) if total <= PAGE_CHARACTERS]

    def _is_another_run(self, topic: Topic) -> bool:
        """If each run of a schedule read the one before, one deletion would erase them all."""
        return self._is_run and topic.post is not None and topic.post.ours and not topic.has_replies

    def _is_being_written(self, post: Post) -> bool:
        return post.ours and float(post.ts) > float(self._question)

    async def _period(self, since: str, before: str) -> Period:
        if since:
            return await excerpts.topics_since(self._slack, self._channel, since)
        listing = await self._slack.history(self._channel, oldest="", latest=before, limit=LATEST_TOPICS)
        return Period(excerpts.topics_in(listing, self._slack.bot_user), listing.complete)

    async def _with_replies(self, topic: Topic, since: str) -> tuple[list[Post], int]:
        """Its posts, and how many replies are left out."""
        root = [topic.post] if topic.post else []
        if not topic.has_replies:
            return root, 0
        oldest = "" if topic.position == topic.root else since
        try:
            listing = await self._slack.thread(self._channel, topic.root, oldest=oldest)
        except SlackFailure:
            return root, topic.post.replies if topic.post else 0
        if not excerpts.is_news(listing.posts, oldest):
            return [], 0
        replies = [p for p in listing.posts if p.ts not in (topic.root, self._question) and not p.ours]
        return root + replies[-MOST_REPLIES:], max(len(replies) - MOST_REPLIES, 0)
