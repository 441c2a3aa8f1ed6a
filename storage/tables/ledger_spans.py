"""A channel's stored messages by spans of time, so that a copy of the ledger can cheaply be kept current."""

from collections.abc import Hashable, Sequence
from typing import NamedTuple

from sqlalchemy import BigInteger, and_, bindparam, case, cast, exists, func, or_, select, union

from storage import schema
from storage.schema import approvals, audit, conversations, edits, messages
from storage.tables import inbox
from storage.tables.ledger import Entry
from storage.transaction import Tx

END_OF_TIME = 1e12

m, e, c, a, job = messages.c, edits.c, conversations.c, approvals.c, schema.inbox.c
_STORED = and_(m.channel == bindparam("channel"), m.state == "stored")
_IN_SPAN = and_(_STORED, m.at >= bindparam("start"), m.at < bindparam("end"))
_TIMES = select(m.at).limit(1).offset(bindparam("skip"))
_NTH_OLDEST = _TIMES.where(_IN_SPAN, m.at > bindparam("start")).order_by(m.at)
_NTH_NEWEST = _TIMES.where(_STORED).order_by(m.at.desc())

# A stored answer changes without its row when it goes on after an approved call, the first time or again.
_IS_OPEN = or_(*(a.state == state for state in ("pending", "approved", "denied", "started")))
_answer = messages.alias().c
_HAS_ANSWER = exists().where(
    _answer.channel == job.channel, _answer.ts == job.ts, _answer.kind == "answer", _answer.state == "stored"
)
_UNFINISHED = union(
    select(a.question).where(a.channel == bindparam("channel"), _IS_OPEN),
    select(job.ts).where(job.channel == bindparam("channel"), job.phase == "thinking", _HAS_ANSWER),
)
# Two edits in one second share a revision, but each evicts the conversation, which raises its turn number.
_IS_EDITED = exists().where(e.channel == m.channel, e.ts == m.ts)
_TURN_NOW = select(c.turn).where(c.id == m.conversation).scalar_subquery()
_STAMP = case(
    (m.kind == "answer", case((m.ts.in_(_UNFINISHED), -m.turn), else_=m.turn)),
    (_IS_EDITED, _TURN_NOW),
    else_=0,
)
_TALLY = select(func.count(), func.sum(cast(m.at * 1000, BigInteger))).where(_IN_SPAN)
_TALLY_WITH_STAMPS = _TALLY.add_columns(func.sum(_STAMP))
_LISTING = select(messages, _STAMP).where(_IN_SPAN)
_LAST_AUDITED = select(func.max(audit.c.id)).where(audit.c.channel == bindparam("channel"))


class Version(NamedTuple):
    entry: Entry
    stamp: int | None  # changes whenever the message's text does


class Span(NamedTuple):
    start: float
    end: float  # not included
    tally: tuple[int, ...]  # the number of messages, the sum of their times, and that of their stamps
    versions: list[Version]


def rewrite_mark(tx: Tx, channel: str) -> Hashable:
    """Changes with whatever can reword or replace a message: an erasure, an edit or an approval.

    The first two are in the inbox from their first commit until the one that adds their audit row.
    """
    erasing = [job.id for job in inbox.in_lane(tx, inbox.ERASURES) if channel in job.details["counts"]]
    unfinished = frozenset(tx.connection.scalars(_UNFINISHED, {"channel": channel}))
    return tx.connection.scalar(_LAST_AUDITED, {"channel": channel}), tuple(erasing), unfinished


def are_unchanged(tx: Tx, channel: str, spans: Sequence[Span], *, with_stamps: bool) -> bool:
    """For spans that follow each other. Without stamps it reads only an index, and misses any rewording."""
    if not spans:
        return True
    now = _tally(tx, channel, spans[0].start, spans[-1].end, with_stamps=with_stamps)
    return all(value == sum(span.tally[place] for span in spans) for place, value in enumerate(now))


def read(tx: Tx, channel: str, start: float, end: float, size: int) -> Span:
    """From `start` on. The span ends early if it would hold more than about `size` messages."""
    span = {"channel": channel, "start": start, "end": end}
    span["end"] = end = tx.connection.scalar(_NTH_OLDEST, span | {"skip": size}) or end
    tally = _tally(tx, channel, start, end, with_stamps=True)
    versions = [Version(Entry(*row), stamp) for *row, stamp in tx.connection.execute(_LISTING, span).all()]
    return Span(start, end, tally, versions)


def start_of_newest(tx: Tx, channel: str, count: int) -> float:
    """When the newest so many messages begin. 0 if there are fewer."""
    return tx.connection.scalar(_NTH_NEWEST, {"channel": channel, "skip": count}) or 0.0


def _tally(tx: Tx, channel: str, start: float, end: float, *, with_stamps: bool) -> tuple[int, ...]:
    query = _TALLY_WITH_STAMPS if with_stamps else _TALLY
    sums = tx.connection.execute(query, {"channel": channel, "start": start, "end": end}).one()
    return tuple(int(value or 0) for value in sums)
