"""One text-free row for each Slack thread that the bot has heard: who talks in it, and its conversation."""

from typing import Any, NamedTuple

from sqlalchemy import delete

from storage import rows
from storage.schema import threads
from storage.sources import Thread
from storage.tables.packs.unpacking import find_or_unpack
from storage.transaction import Tx

t = threads.c


class KnownThread(NamedTuple):
    channel: str
    root: str
    seen_at: float
    conversation: str | None = None  # None until the bot is asked here
    speaker: str = ""  # the first person to talk
    crowded: bool = False  # someone else has talked too
    has_chatter: bool = False  # the thread may hold posts that are neither questions nor answers
    follow_ups: str = ""  # the ts of each post that may have overtaken the first question, between spaces
    stopped_at: float = 0  # the last press of Stop, by Slack's clock

    @property
    def thread(self) -> Thread:
        return Thread(self.channel, self.root)


def _with(tx: Tx, **key: str) -> list[KnownThread]:
    return [KnownThread(*row) for row in rows.find(tx, threads, **key)]


def find(tx: Tx, thread: Thread) -> KnownThread | None:
    return next((KnownThread(*row) for row in find_or_unpack(tx, threads, "own", **thread.key)), None)


def conversation_of(tx: Tx, thread: Thread) -> str | None:
    known = find(tx, thread)
    return known.conversation if known else None


def of_conversation(tx: Tx, conversation: str) -> list[Thread]:
    return [known.thread for known in _with(tx, conversation=conversation)]


def with_chatter(tx: Tx, conversation: str) -> list[Thread]:
    found = rows.find(tx, threads, conversation=conversation, has_chatter=True)
    return [KnownThread(*row).thread for row in found]


def in_channel(tx: Tx, channel: str) -> list[KnownThread]:
    return _with(tx, channel=channel)


def add(tx: Tx, known: KnownThread) -> None:
    rows.add(tx, threads, known)


def update(tx: Tx, known: KnownThread) -> None:
    rows.change(tx, threads, dict(zip(t.keys(), known, strict=True)), **known.thread.key)


def change(tx: Tx, thread: Thread, **values: Any) -> None:
    rows.change(tx, threads, values, **thread.key)


def drop_unasked(tx: Tx, before: float) -> None:
    """Those in which the bot was never asked, and that it first heard before this time."""
    tx.connection.execute(delete(threads).where(t.conversation.is_(None), t.seen_at < before))
