"""Which Slack messages the bot posted for which question."""

from collections.abc import Collection
from typing import NamedTuple

from sqlalchemy import ColumnElement, select, update

from storage.batches import among
from storage.conversations import Thread
from storage.schema import replies
from storage.transaction import Tx

r = replies.c


class PostedReply(NamedTuple):
    channel: str
    ts: str
    root: str
    question: str
    job: int
    withdrawn: bool = False  # the bot deleted it itself, so that deletion is nobody's wish to forget


def _where(tx: Tx, *conditions: ColumnElement[bool]) -> list[PostedReply]:
    return [PostedReply(*row) for row in tx.connection.execute(select(replies).where(*conditions))]


def add(tx: Tx, reply: PostedReply) -> None:
    row = dict(zip(r.keys(), reply, strict=True))
    tx.connection.execute(tx.insert(replies).on_conflict_do_nothing(), row)


def find(tx: Tx, channel: str, ts: str) -> PostedReply | None:
    return next(iter(_where(tx, r.channel == channel, r.ts == ts)), None)


def in_thread(tx: Tx, thread: Thread) -> list[PostedReply]:
    return _where(tx, r.channel == thread.channel, r.thread == thread.root)


def showing(tx: Tx, thread: Thread, question: str) -> list[str]:
    """The ts of each message that shows the question's answer, in order."""
    found = _where(tx, r.channel == thread.channel, r.thread == thread.root, r.question == question)
    return sorted(reply.ts for reply in found if not reply.withdrawn)


def in_threads(tx: Tx, threads: Collection[Thread]) -> list[PostedReply]:
    return [reply for some in among(r.channel, r.thread, threads) for reply in _where(tx, some)]


def mark_withdrawn(tx: Tx, channel: str, posted: Collection[str]) -> None:
    for some in among(r.channel, r.ts, ((channel, ts) for ts in posted)):
        tx.connection.execute(update(replies).where(some), {"withdrawn": True})
