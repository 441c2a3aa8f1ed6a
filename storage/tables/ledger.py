"""A text-free row for every question and answer. The rows outlive the text."""

from collections.abc import Collection, Mapping
from typing import Any, Literal, NamedTuple

from sqlalchemy import Executable, and_, bindparam, func, or_, select, update

from storage import batches, rows
from storage.schema import messages
from storage.tables.bans import Ban
from storage.tables.conversations import Thread
from storage.transaction import Tx

Kind = Literal["question", "answer"]
State = Literal["waiting", "stored", "trimmed", "erased"]  # "trimmed" covers the never stored too

m = messages.c
OLDEST_FIRST = (m.at, m.kind.desc())  # a question comes before its answer

_IN_THREAD = and_(m.channel == bindparam("channel"), m.thread == bindparam("thread"))
_NEWEST = (
    select(messages).where(m.state == bindparam("state")).order_by(m.at.desc()).limit(bindparam("limit"))
)
_NEWEST_IN_THREAD = _NEWEST.where(_IN_THREAD)
_TOP_LEVEL = _NEWEST.where(
    m.channel == bindparam("channel"),
    m.at >= bindparam("since"),
    m.at < bindparam("before"),
    m.kind == bindparam("kind"),
    m.ts == m.thread,
)
_TOP_LEVEL_OF_AUTHOR = _TOP_LEVEL.where(m.author == bindparam("author"))
_COUNT_QUESTIONS = select(func.count()).where(
    m.author == bindparam("author"),
    m.at > bindparam("since"),
    m.at <= bindparam("until"),
    m.kind == "question",
    or_(m.state == "waiting", m.turn.is_not(None)),
)
_CHANGE = update(messages).where(batches.among(m.channel, m.ts), m.kind == bindparam("of_kind"))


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


def _all(tx: Tx, query: Executable, **parameters: Any) -> list[Entry]:
    return [Entry(*row) for row in tx.connection.execute(query, parameters)]


def add(tx: Tx, entry: Entry) -> None:
    rows.add(tx, messages, entry)


def find(tx: Tx, channel: str, ts: str, kind: Kind) -> Entry | None:
    return turn_of(tx, channel, ts).get(kind)


def turn_of(tx: Tx, channel: str, ts: str) -> dict[Kind, Entry]:
    """A question and its answer, as far as they exist."""
    return {row.kind: Entry(*row) for row in rows.find(tx, messages, channel=channel, ts=ts)}


def asked(tx: Tx, channel: str, posts: Collection[str]) -> set[str]:
    """Those of the posts that are questions to the bot."""
    return set(tx.connection.scalars(select(m.ts).where(m.channel == channel, m.ts.in_(posts))))


def change(tx: Tx, entries: Collection[Entry], **values: Any) -> None:
    for kind in {entry.kind for entry in entries}:
        keys = ((entry.channel, entry.ts) for entry in entries if entry.kind == kind)
        batches.run(tx, _CHANGE, keys, of_kind=kind, **values)


def in_thread(tx: Tx, thread: Thread, state: State | None = None) -> list[Entry]:
    query = select(messages).where(_IN_THREAD).order_by(*OLDEST_FIRST)
    return _all(tx, query.where(m.state == state) if state else query, **thread.key)


def newest_in_thread(tx: Tx, thread: Thread, state: State, limit: int) -> list[Entry]:
    return _all(tx, _NEWEST_IN_THREAD, **thread.key, state=state, limit=limit)


def answers_since(tx: Tx, turns: Mapping[Thread, int]) -> list[Entry]:
    """Each thread's answers from its turn on, unless they have been traced."""
    query = select(messages).where(m.kind == "answer", ~m.traced, m.turn >= min(turns.values(), default=0))
    found = (Entry(*row) for row in batches.fetch(tx, query.where(batches.among(m.channel, m.thread)), turns))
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
    query = _TOP_LEVEL if author is None else _TOP_LEVEL_OF_AUTHOR
    span = {"since": since, "before": before, "limit": limit}
    return _all(tx, query, channel=channel, state="stored", kind=kind, author=author, **span)[::-1]


def count_questions(tx: Tx, author: str, since: float, until: float) -> int:
    """Refused ones do not count, or someone who keeps trying would never be let in again."""
    return tx.connection.scalar(_COUNT_QUESTIONS, {"author": author, "since": since, "until": until}) or 0


def under(tx: Tx, ban: Ban) -> list[Entry]:
    """The questions that a ban names and whose trace is still to be followed."""
    if ban.scope == "file":
        return []
    conditions = ban.conditions(channel=m.channel, ts=m.ts, thread=m.thread, author=m.author)
    return _all(tx, select(messages).where(*conditions, m.kind == "question", ~m.traced))
