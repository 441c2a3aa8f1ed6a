"""Which Slack messages the bot posted for which question."""

from collections.abc import Collection
from typing import NamedTuple

from sqlalchemy import select, update

from storage import batches, rows
from storage.schema import replies
from storage.sources import Thread
from storage.tables import sent_files
from storage.tables.packs.unpacking import find_or_unpack, unpack
from storage.transaction import Tx

r = replies.c


class PostedReply(NamedTuple):
    channel: str
    ts: str
    root: str
    question: str
    job: int
    withdrawn: bool = False  # the bot deleted it itself, so that deletion is nobody's wish to forget
    is_notice: bool = False  # it holds only our own sentence, so nothing goes with it when it is deleted
    is_extra: bool = False  # a file or a chart, which stands beside the answer's text


def _with(tx: Tx, **key: str) -> list[PostedReply]:
    return [PostedReply(*row) for row in find_or_unpack(tx, replies, "own", **key)]


def add(tx: Tx, reply: PostedReply) -> None:
    rows.add_missing(tx, replies, [reply])


def find(tx: Tx, channel: str, ts: str) -> PostedReply | None:
    return next(iter(_with(tx, channel=channel, ts=ts)), None)


def in_thread(tx: Tx, thread: Thread) -> list[PostedReply]:
    return _with(tx, **thread.key)


def showing(tx: Tx, thread: Thread, question: str) -> list[str]:
    """The ts of each message that shows the question's answer, in order. A run's heading does not."""
    found = [PostedReply(*row) for row in rows.find(tx, replies, **thread.key, question=question)]
    return sorted(reply.ts for reply in found if not reply.withdrawn and reply.ts != question)


def in_threads(tx: Tx, threads: Collection[Thread]) -> list[PostedReply]:
    query = select(replies).where(batches.among(r.thread, channel=r.channel))
    return [PostedReply(*row) for row in batches.fetch(tx, query, threads)]


def mark_withdrawn(tx: Tx, channel: str, posted: Collection[str]) -> None:
    """The files that they carry too."""
    messages = [(channel, ts) for ts in posted]
    unpack(tx, "own", messages)
    batches.run(tx, update(replies).where(batches.among(r.ts, channel=r.channel)), messages, withdrawn=True)
    sent_files.mark_withdrawn(tx, messages)


def mark_notice(tx: Tx, channel: str, ts: str) -> None:
    rows.change(tx, replies, {"is_notice": True}, channel=channel, ts=ts)


def mark_notices(tx: Tx, thread: Thread, job: int) -> None:
    rows.change(tx, replies, {"is_notice": True}, **thread.key, job=job, is_extra=False)
