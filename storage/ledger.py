"""A text-free row for every question and answer. The rows outlive the text."""

from collections.abc import Collection, Mapping
from typing import Any, Literal, NamedTuple

from sqlalchemy import ColumnElement, Executable, and_, func, insert, or_, select, update

from storage.bans import Ban
from storage.batches import among
from storage.conversations import Thread
from storage.schema import messages
from storage.transaction import Tx

Kind = Literal["question", "answer"]
State = Literal["waiting", "stored", "trimmed", "erased"]  # "trimmed" covers the never stored too

m = messages.c
OLDEST_FIRST = (m.at, m.kind.desc())  # a question comes before its answer


class Entry(NamedTuple):
    channel: str
    ts: str  # the question's, for its answer too
    kind: Kind
    root: str
    author: str  # the asker, for an answer too
    at: float
    turn: int | None = None
    state: State = "waiting"
    traced: bool = False  # all that came from it has been erased
    keeps_tools: bool = True
    revision: str = ""

    @property
    def thread(self) -> Thread:
        return Thread(self.channel, self.root)


def _all(tx: Tx, query: Executable) -> list[Entry]:
    return [Entry(*row) for row in tx.connection.execute(query)]


def _in(thread: Thread) -> ColumnElement[bool]:
    return and_(m.channel == thread.channel, m.thread == thread.root)


def add(tx: Tx, entry: Entry) -> None:
    tx.connection.execute(insert(messages), dict(zip(m.keys(), entry, strict=True)))


def find(tx: Tx, channel: str, ts: str, kind: Kind) -> Entry | None:
    found = _all(tx, select(messages).where(m.channel == channel, m.ts == ts, m.kind == kind))
    return found[0] if found else None


def turn_of(tx: Tx, channel: str, ts: str) -> dict[Kind, Entry]:
    """A question and its answer, as far as they exist."""
    return {e.kind: e for e in _all(tx, select(messages).where(m.channel == channel, m.ts == ts))}


def asked(tx: Tx, channel: str, posts: Collection[str]) -> set[str]:
    """Those of the posts that are questions to the bot."""
    return set(tx.connection.scalars(select(m.ts).where(m.channel == channel, m.ts.in_(posts))))


def change(tx: Tx, entries: Collection[Entry], **values: Any) -> None:
    for kind in {entry.kind for entry in entries}:
        for some in among(m.channel, m.ts, ((e.channel, e.ts) for e in entries if e.kind == kind)):
            tx.connection.execute(update(messages).where(some, m.kind == kind), values)


def in_thread(tx: Tx, thread: Thread, state: State | None = None) -> list[Entry]:
    query = select(messages).where(_in(thread)).order_by(*OLDEST_FIRST)
    return _all(tx, query.where(m.state == state) if state else query)


def newest_in_thread(tx: Tx, thread: Thread, state: State, limit: int) -> list[Entry]:
    query = select(messages).where(_in(thread), m.state == state)
    return _all(tx, query.order_by(m.at.desc()).limit(limit))


def answers_since(tx: Tx, turns: Mapping[Thread, int]) -> list[Entry]:
    """Each thread's answers from its turn on, unless they have been traced."""
    query = select(messages).where(m.kind == "answer", ~m.traced, m.turn >= min(turns.values(), default=0))
    found = (entry for some in among(m.channel, m.thread, turns) for entry in _all(tx, query.where(some)))
    return [entry for entry in found if (entry.turn or 0) >= turns[entry.thread]]


def stored(tx: Tx, *, channel: str | None = None, author: str | None = None) -> list[Entry]:
    """What memory holds, oldest first."""
    query = select(messages).where(m.state == "stored").order_by(*OLDEST_FIRST)
    if channel is not None:
        query = query.where(m.channel == channel)
    if author is not None:
        query = query.where(m.author == author)
    return _all(tx, query)


def top_level(
    tx: Tx, channel: str, kind: Kind, *, since: float, before: float, limit: int, author: str | None = None
) -> list[Entry]:
    """The newest stored messages that began a thread or answered its beginning, oldest first."""
    query = select(messages).where(
        m.channel == channel, m.state == "stored", m.at >= since, m.at < before, m.kind == kind
    )
    if author is not None:
        query = query.where(m.author == author)
    return _all(tx, query.where(m.ts == m.thread).order_by(m.at.desc()).limit(limit))[::-1]


def count_questions(tx: Tx, author: str, since: float, until: float) -> int:
    """Refused ones do not count, or someone who keeps trying would never be let in again."""
    recent = (m.author == author, m.at > since, m.at <= until, m.kind == "question")
    admitted = or_(m.state == "waiting", m.turn.is_not(None))
    return tx.connection.scalar(select(func.count()).where(*recent, admitted)) or 0


def under(tx: Tx, ban: Ban) -> list[Entry]:
    """The questions that a ban names and whose trace is still to be followed."""
    if ban.scope == "file":
        return []
    conditions = ban.conditions(channel=m.channel, ts=m.ts, thread=m.thread, author=m.author)
    return _all(tx, select(messages).where(*conditions, m.kind == "question", ~m.traced))
