"""One text-free row per thread: who talks in it, which turn holds it, and when it was last checked."""

from collections.abc import Collection
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, delete, exists, insert, or_, select, update

from storage import batches, rows
from storage.schema import conversations, gaps, messages
from storage.transaction import Tx

c, m = conversations.c, messages.c
_HOLDS_TEXT = exists().where(m.channel == c.channel, m.thread == c.thread, m.state == "stored")
_AMONG = batches.among(c.channel, c.thread)
_LAST_GAP = select(gaps.c.at)


class Thread(NamedTuple):
    channel: str
    root: str

    @property
    def lane(self) -> str:
        return f"{self.channel}:{self.root}"

    @property
    def key(self) -> dict[str, str]:
        """By the names that every table gives these columns."""
        return {"channel": self.channel, "thread": self.root}


class Conversation(NamedTuple):
    channel: str
    root: str
    team: str
    turn: int  # only the turn with this number may write, so raising it evicts the running one
    running: int | None  # the turn that has begun and not ended
    speaker: str  # the first person to talk
    crowded: bool  # someone else has talked too
    has_chatter: bool  # the thread may hold posts that are neither questions nor answers
    engaged: bool  # the bot has been asked here
    dirty: bool  # the checkpoint holds something that the ledger has given up
    checked_at: float

    @property
    def thread(self) -> Thread:
        return Thread(self.channel, self.root)

    @property
    def thread_id(self) -> str:
        return f"{self.team}:{self.channel}:{self.root}"

    @property
    def busy(self) -> bool:
        return self.running == self.turn


def _where(tx: Tx, *conditions: ColumnElement[bool]) -> list[Conversation]:
    return [Conversation(*row) for row in tx.connection.execute(select(conversations).where(*conditions))]


def find(tx: Tx, thread: Thread) -> Conversation | None:
    return next((Conversation(*row) for row in rows.find(tx, conversations, **thread.key)), None)


def get(tx: Tx, thread: Thread) -> Conversation:
    [row] = rows.find(tx, conversations, **thread.key)
    return Conversation(*row)


def add(tx: Tx, conversation: Conversation) -> None:
    rows.add(tx, conversations, conversation)


def change(tx: Tx, thread: Thread, **values: Any) -> None:
    rows.change(tx, conversations, values, **thread.key)


def seize(tx: Tx, threads: Collection[Thread]) -> None:
    """Evicts their running turns, which can then neither ask the model nor write, and marks their
    checkpoints for cleaning. Call it while the ledger still says what they hold."""
    taken = update(conversations).values(turn=c.turn + 1, dirty=or_(c.dirty, _HOLDS_TEXT))
    batches.run(tx, taken.where(_AMONG), threads)
    tx.interrupts |= bool(threads)


def holding_text(tx: Tx, threads: Collection[Thread]) -> list[Conversation]:
    query = select(conversations).where(_AMONG, _HOLDS_TEXT)
    return [Conversation(*row) for row in batches.fetch(tx, query, threads)]


def in_channel(tx: Tx, channel: str) -> list[Conversation]:
    return _where(tx, c.channel == channel)


def dirty(tx: Tx) -> list[Conversation]:
    return _where(tx, c.dirty == True)  # noqa: E712 - SQLite uses the index only for a comparison


def running(tx: Tx) -> list[Conversation]:
    return _where(tx, c.running > 0)


def drop_unengaged(tx: Tx, before: float) -> None:
    tx.connection.execute(delete(conversations).where(~c.engaged, c.checked_at < before))


def note_gap(tx: Tx) -> None:
    """Events may have been missed until now, so everything stored must be checked against Slack."""
    tx.connection.execute(delete(gaps))
    tx.connection.execute(insert(gaps), {"at": tx.now})


def last_gap(tx: Tx) -> float:
    return tx.connection.scalar(_LAST_GAP) or 0.0


def unchecked(tx: Tx, gap: float) -> list[Thread]:
    """The conversations that hold text and predate the gap, newest first."""
    query = select(c.channel, c.thread).where(c.engaged, c.checked_at < gap, _HOLDS_TEXT)
    return [Thread(*row) for row in tx.connection.execute(query.order_by(c.thread.desc()))]


def mark_checked(tx: Tx, threads: Collection[Thread], gap: float) -> None:
    for thread in threads:
        change(tx, thread, checked_at=gap)
