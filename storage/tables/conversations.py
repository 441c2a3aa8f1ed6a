"""One text-free row for each conversation: which turn holds it, and when it was last compared with Slack."""

from collections.abc import Collection
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, exists, or_, select, update

from storage import batches, rows
from storage.schema import conversations, messages, notes, schedules
from storage.sources import Thread
from storage.tables.packs.unpacking import find_or_unpack, unpack
from storage.transaction import Tx

c, m = conversations.c, messages.c
_HOLDS_TEXT = exists().where(m.conversation == c.id, m.state == "stored")
_HAS_NOTES = c.id.in_(select(notes.c.conversation))
_HAS_SCHEDULES = c.id.in_(select(schedules.c.conversation))
_AMONG = select(conversations).where(batches.among(c.id))


class Conversation(NamedTuple):
    id: str  # its lane and its LangGraph `thread_id`; opaque, and never changed
    channel: str
    checked: int  # the number of the last outage after which it agreed with Slack
    turn: int = 0  # only the turn with this number may write, so raising it evicts the running one
    running: int | None = None  # the turn that has begun and not ended
    dirty: bool = False  # the checkpoint holds something that the ledger has given up
    told_too_long: bool = False  # its people know that part of it no longer fits a prompt

    @property
    def busy(self) -> bool:
        return self.running == self.turn


def _where(tx: Tx, *conditions: ColumnElement[bool]) -> list[Conversation]:
    return [Conversation(*row) for row in tx.connection.execute(select(conversations).where(*conditions))]


def find(tx: Tx, conversation: str) -> Conversation | None:
    found = find_or_unpack(tx, conversations, "conversation", id=conversation)
    return next((Conversation(*row) for row in found), None)


def get(tx: Tx, conversation: str) -> Conversation:
    [row] = find_or_unpack(tx, conversations, "conversation", id=conversation)
    return Conversation(*row)


def among(tx: Tx, ids: Collection[str]) -> list[Conversation]:
    found = batches.fetch(tx, _AMONG, ids)
    if unpack(tx, "conversation", [(each,) for each in set(ids) - {row.id for row in found}]):
        found = batches.fetch(tx, _AMONG, ids)
    return [Conversation(*row) for row in found]


def add(tx: Tx, conversation: Conversation) -> None:
    rows.add(tx, conversations, conversation)


def start(tx: Tx, team: str, thread: Thread, checked: int) -> str:
    """Its id names the thread that began it. Only `verify` reads that name, for an orphan."""
    conversation = Conversation(f"{team}:{thread.channel}:{thread.root}", thread.channel, checked)
    add(tx, conversation)
    return conversation.id


def change(tx: Tx, conversation: str, **values: Any) -> None:
    rows.change(tx, conversations, values, id=conversation)


def remove(tx: Tx, conversation: str) -> None:
    rows.remove(tx, conversations, id=conversation)


def evict(tx: Tx, ids: Collection[str]) -> None:
    """Their running turns can then neither ask the model nor write, and their checkpoints are marked for
    cleaning. Call it before the ledger gives up their text, or they would not be marked."""
    evicted = update(conversations).values(turn=c.turn + 1, dirty=or_(c.dirty, _HOLDS_TEXT))
    batches.run(tx, evicted.where(batches.among(c.id)), ids)
    tx.interrupts |= bool(ids)


def holding_text(tx: Tx, ids: Collection[str] | None = None) -> list[Conversation]:
    """Among these, or among all."""
    if ids is None:
        return _where(tx, _HOLDS_TEXT)
    return [Conversation(*row) for row in batches.fetch(tx, _AMONG.where(_HOLDS_TEXT), ids)]


def channels(tx: Tx) -> list[str]:
    """Every channel and DM that has a conversation."""
    return sorted(tx.connection.scalars(select(c.channel).distinct()))


def dirty(tx: Tx) -> list[Conversation]:
    return _where(tx, c.dirty == True)  # noqa: E712 - SQLite uses the index only for a comparison


def running(tx: Tx) -> list[Conversation]:
    return _where(tx, c.running > 0)


def unchecked(tx: Tx, gap: int) -> list[Conversation]:
    """Those with text, notes or schedules that have not been compared with Slack since that outage.

    Those with notes come first, since every prompt in their channel needs them. Then come the longest
    unchecked, so that frequent restarts starve none.
    """
    query = select(conversations).where(c.checked < gap, or_(_HOLDS_TEXT, _HAS_NOTES, _HAS_SCHEDULES))
    ordered = query.order_by(_HAS_NOTES.desc(), c.checked, c.id.desc())
    return [Conversation(*row) for row in tx.connection.execute(ordered)]


def mark_checked(tx: Tx, ids: Collection[str], gap: int) -> None:
    batches.run(tx, update(conversations).where(batches.among(c.id), c.checked < gap), ids, checked=gap)
