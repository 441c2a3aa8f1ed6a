"""The one way by which Slack content enters a prompt. It drops what is banned and records the read."""

from collections.abc import Collection, Iterable
from dataclasses import replace
from typing import NamedTuple

from bot.ports import Post
from storage.tables import bans, conversations, ledger, reads, replies
from storage.tables.bans import Source
from storage.tables.conversations import Conversation, Thread
from storage.transaction import Tx


class Evicted(Exception):
    """The turn has lost its conversation, to an erasure or to another replica."""


class TurnKey(NamedTuple):
    """A running turn."""

    thread: Thread
    turn: int


def require_current(tx: Tx, reader: TurnKey) -> Conversation:
    """Erasing anything that a turn has read evicts it, so this is the ban check for all it holds."""
    conversation = conversations.find(tx, reader.thread)
    if conversation is None or conversation.turn != reader.turn:
        raise Evicted
    return conversation


def admit(tx: Tx, reader: TurnKey, sources: Collection[Source]) -> set[Source]:
    require_current(tx, reader)
    admitted = set(sources) - refused(tx, sources)
    reads.record(tx, reader.thread, reader.turn, admitted)
    return admitted


def refused(tx: Tx, sources: Collection[Source]) -> set[Source]:
    if not sources:
        return set()
    erased = {
        source
        for source in sources
        if source.kind == "answer"
        and (
            (entry := ledger.find(tx, source.channel, source.id, "answer")) is None or entry.state == "erased"
        )
    }
    return erased | bans.banned(tx, sources) | bans.outdated(tx, sources)


def admit_posts(tx: Tx, reader: TurnKey, posts: Iterable[Post]) -> list[Post]:
    """The posts that may be read, each without the copies and files that may not."""
    parts = {post: parts_of(tx, post) for post in posts if not post.ours}
    readable = admit(tx, reader, [source_of(post) for post in parts])
    parts = {post: found for post, found in parts.items() if source_of(post) in readable}
    readable = admit(tx, reader, [source for found in parts.values() for source in found])
    return [_keeping(post, [source in readable for source in found]) for post, found in parts.items()]


def screened(tx: Tx, post: Post) -> Post:
    """The same filter for a question that waits in the inbox, where nothing has read it yet."""
    found = parts_of(tx, post)
    dropped = refused(tx, found)
    return _keeping(post, [source not in dropped for source in found])


def source_of(post: Post) -> Source:
    return Source("post", post.channel, post.ts, post.thread, post.author, post.revision)


def source_of_entry(entry: ledger.Entry) -> Source:
    if entry.kind == "answer":
        return Source("answer", entry.channel, entry.ts, entry.root, entry.author)
    return Source("post", entry.channel, entry.ts, entry.root, entry.author, entry.revision)


def source_of_copy(tx: Tx, copy: Post) -> Source:
    """A forwarded reply of the bot's stands for the answer that it showed."""
    reply = replies.find(tx, copy.channel, copy.ts)
    if reply is None:
        return source_of(copy)
    answer = None if reply.withdrawn else ledger.find(tx, reply.channel, reply.question, "answer")
    return source_of_entry(answer) if answer else Source("answer", copy.channel, copy.ts, reply.root, "")


def parts_of(tx: Tx, post: Post) -> list[Source]:
    """Its copies, then its files."""
    copies = [_as_sent(tx, source_of_copy(tx, copy), post.ts) for copy in post.copies]
    return copies + [Source.file(file.id, post.ts) for file in post.files]


def _as_sent(tx: Tx, copy: Source, ts: str) -> Source:
    """Slack does not say which revision a copy shows. One sent before the latest edit is out of date."""
    is_current = copy.kind == "post" and float(ts) > bans.last_edit(tx, copy.channel, copy.id)
    return copy._replace(revision=ts) if is_current else copy


def _keeping(post: Post, allowed: list[bool]) -> Post:
    copies = tuple(copy for copy, keep in zip(post.copies, allowed, strict=False) if keep)
    files = tuple(file for file, keep in zip(post.files, allowed[len(post.copies) :], strict=True) if keep)
    return replace(post, copies=copies, files=files)
