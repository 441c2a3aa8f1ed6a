"""The reader's check inside a transaction: it drops what is banned or out of date, and records the read."""

from collections.abc import Collection, Iterable
from dataclasses import replace
from typing import NamedTuple

from bot.memory import forwarded_files
from bot.ports.reading import Post
from storage.sources import Source
from storage.tables import bans, conversations, edits, fence, ledger, reads, replies, sent_files
from storage.tables.conversations import Conversation
from storage.transaction import Tx


class Evicted(Exception):
    """The turn has lost its conversation, to an erasure or to another replica."""


class TurnKey(NamedTuple):
    """Names one turn. It may read, ask the model and write only while its number is the conversation's."""

    conversation: str
    number: int


def require_current(tx: Tx, turn: TurnKey) -> Conversation:
    """Erasing anything that a turn has read evicts it, so a turn that passes holds nothing forgotten."""
    conversation = conversations.find(tx, turn.conversation)
    if conversation is None or conversation.turn != turn.number:
        raise Evicted
    fence.wait(tx, [conversation.channel])
    return conversation


def admit(tx: Tx, turn: TurnKey, sources: Collection[Source]) -> set[Source]:
    conversation = require_current(tx, turn)
    admitted = set(sources) - refused(tx, sources)
    read = admitted | {answer for answer in _senders(tx, admitted).values() if answer}
    if elsewhere := {source.channel for source in read if source.kind == "answer"} - {conversation.channel}:
        fence.wait(tx, elsewhere)
    reads.record(tx, *turn, read)
    return admitted


def refused(tx: Tx, sources: Collection[Source]) -> set[Source]:
    if not sources:
        return set()
    erased = {source for source in sources if source.kind == "answer" and not _is_kept(tx, source)}
    erased |= {file for file, answer in _senders(tx, sources).items() if not answer or refused(tx, [answer])}
    return erased | bans.banned(tx, sources) | edits.outdated(tx, sources)


def _senders(tx: Tx, sources: Collection[Source]) -> dict[Source, Source | None]:
    """A file that the bot sent stands for its answer, whoever passes it on. None once it is withdrawn."""
    files = [source for source in sources if source.kind == "file"]
    answers = {
        sent.id: None if sent.withdrawn else ledger.find(tx, sent.channel, sent.question, "answer")
        for sent in sent_files.among(tx, {file.id for file in files})
    }
    found = ((file, answers[file.id]) for file in files if file.id in answers)
    return {file: answer.source if answer else None for file, answer in found}


def _is_kept(tx: Tx, answer: Source) -> bool:
    entry = ledger.find(tx, answer.channel, answer.id, "answer")
    return entry is not None and entry.state != "erased"


def admit_posts(tx: Tx, turn: TurnKey, posts: Iterable[Post], unconfirmed: Collection[Source]) -> list[Post]:
    """The posts that may be read, each without the copies and files that may not.

    `unconfirmed` are the copies whose originals could not be compared with Slack.
    """
    parts = {post: parts_of(tx, post) for post in posts if not post.ours}
    readable = admit(tx, turn, [source_of(post) for post in parts])
    parts = {post: found for post, found in parts.items() if source_of(post) in readable}
    readable = admit(tx, turn, [s for found in parts.values() for s in found if s not in unconfirmed])
    kept = [_keeping(post, [source in readable for source in found]) for post, found in parts.items()]
    readable = admit(tx, turn, [source for post in kept for source in forwarded_files.sources(post)])
    return [forwarded_files.keeping(post, readable) for post in kept]


def screened(tx: Tx, post: Post) -> Post:
    """The same filter for a question that waits in the inbox, where nothing has read it yet."""
    found, forwarded = parts_of(tx, post), forwarded_files.sources(post)
    dropped = refused(tx, [*found, *forwarded])
    kept = _keeping(post, [source not in dropped for source in found])
    return forwarded_files.keeping(kept, forwarded - dropped)


def source_of(post: Post) -> Source:
    return Source("post", post.channel, post.ts, post.thread, post.author, post.revision)


def source_of_copy(tx: Tx, copy: Post, carrier: Post) -> Source:
    """What a message that was forwarded in `carrier` stands for."""
    reply = replies.find(tx, copy.channel, copy.ts)
    if reply and not reply.withdrawn and (answer := ledger.find(tx, reply.channel, reply.question, "answer")):
        return answer.source
    if reply or copy.ours:
        # The ledger cannot say what this reply came from, as after a restore, so it will be refused.
        return Source("answer", copy.channel, copy.ts, copy.thread, "")
    # Slack does not say which revision a copy shows. One sent before the latest edit is out of date.
    is_current = float(carrier.ts) > edits.last_at(tx, copy.channel, copy.ts)
    return source_of(copy)._replace(revision=carrier.ts if is_current else "")


def parts_of(tx: Tx, post: Post) -> list[Source]:
    """Its copies, then its files."""
    copies = [source_of_copy(tx, copy, post) for copy in post.copies]
    return copies + [Source.file(file.id, post.ts) for file in post.files]


def _keeping(post: Post, allowed: list[bool]) -> Post:
    copies = tuple(copy for copy, keep in zip(post.copies, allowed, strict=False) if keep)
    files = tuple(file for file, keep in zip(post.files, allowed[len(post.copies) :], strict=True) if keep)
    return replace(post, copies=copies, files=files)
