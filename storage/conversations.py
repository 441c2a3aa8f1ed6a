"""One text-free row per thread: who talks in it, which turn holds it, and when it was last checked."""

from collections.abc import Collection
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, and_, delete, exists, insert, or_, select, update

from storage.batches import among
from storage.schema import conversations, gaps, messages
from storage.transaction import Tx

c, m = conversations.c, messages.c
_HOLDS_TEXT = exists().where(m.channel == c.channel, m.thread == c.thread, m.state == "stored")


class Thread(NamedTuple):
    channel: str
    root: str

    @property
    def lane(self) -> str:
        return f"{self.channel}:{self.root}"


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


def _is(thread: Thread) -> ColumnElement[bool]:
    return and_(c.channel == thread.channel, c.thread == thread.root)


def _where(tx: Tx, *conditions: ColumnElement[bool]) -> list[Conversation]:
    return [Conversation(*row) for row in tx.connection.execute(select(conversations).where(*conditions))]


def find(tx: Tx, thread: Thread) -> Conversation | None:
    return next(iter(_where(tx, _is(thread))), None)


def get(tx: Tx, thread: Thread) -> Conversation:
    [conversation] = _where(tx, _is(thread))
    return conversation


def add(tx: Tx, conversation: Conversation) -> None:
    tx.connection.execute(insert(conversations), dict(zip(c.keys(), conversation, strict=True)))


def change(tx: Tx, thread: Thread, **values: Any) -> None:
    tx.connection.execute(update(conversations).where(_is(thread)), values)


def seize(tx: Tx, threads: Collection[Thread]) -> None:
    """Evicts their running turns, which can then neither ask the model nor write, and marks their
    checkpoints for cleaning. Call it while the ledger still says what they hold."""
    taken = update(conversations).values(turn=c.turn + 1, dirty=or_(c.dirty, _HOLDS_TEXT))
    for some in among(c.channel, c.thread, threads):
        tx.connection.execute(taken.where(some))
        tx.interrupts = True


def holding_text(tx: Tx, threads: Collection[Thread]) -> list[Conversation]:
    return [found for some in among(c.channel, c.thread, threads) for found in _where(tx, some, _HOLDS_TEXT)]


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
    return tx.connection.scalar(select(gaps.c.at)) or 0.0


def unchecked(tx: Tx, gap: float) -> list[Thread]:
    """The conversations that hold text and predate the gap, newest first."""
    query = select(c.channel, c.thread).where(c.engaged, c.checked_at < gap, _HOLDS_TEXT)
    return [Thread(*row) for row in tx.connection.execute(query.order_by(c.thread.desc()))]


def mark_checked(tx: Tx, threads: Collection[Thread], gap: float) -> None:
    for thread in threads:
        change(tx, thread, checked_at=gap)
