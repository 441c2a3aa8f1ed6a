"""Work that has been acknowledged and is not finished. A row is deleted when its job is done."""

import json
from collections.abc import Iterable
from typing import Any, Literal, NamedTuple

from sqlalchemy import func, insert, select

from storage import rows
from storage.schema import inbox
from storage.tables.conversations import Thread
from storage.transaction import Row, Tx

Kind = Literal["question", "decision", "card", "erasure", "receipt"]

i = inbox.c

_ADD = insert(inbox)
_COUNT_WAITING = select(func.count()).where(i.kind == "question", i.closing.is_(None))


class Job(NamedTuple):
    id: int
    kind: Kind
    lane: str
    channel: str
    root: str
    ts: str
    at: float  # its place in the lane
    received_at: float
    attempts: int  # runs that died or failed
    begun: bool  # an earlier run may have posted something
    stopped: bool
    has_enclosures: bool
    closing: str | None  # set once the outcome is settled: our own last words, often none
    details: dict[str, Any]  # ids and counts, never text
    text: str | None  # a waiting question

    @property
    def thread(self) -> Thread:
        return Thread(self.channel, self.root)


def _jobs(found: Iterable[Row]) -> list[Job]:
    jobs = (Job(*row)._replace(details=json.loads(row.details)) for row in found)
    return sorted(jobs, key=lambda job: (job.at, job.id))


def add(
    tx: Tx, kind: Kind, lane: str, thread: Thread, ts: str, details: dict[str, Any], **values: Any
) -> int:
    row = {
        "kind": kind,
        "lane": lane,
        "channel": thread.channel,
        "thread": thread.root,
        "ts": ts,
        "at": tx.now,
        "received_at": tx.now,
        "attempts": 0,
        "begun": False,
        "stopped": False,
        "has_enclosures": False,
        "details": json.dumps(details),
    }
    tx.woken.add(lane)
    job_id: int = tx.connection.execute(_ADD, row | values).inserted_primary_key[0]  # type: ignore[index]
    return job_id


def change(tx: Tx, job_id: int, **values: Any) -> None:
    rows.change(tx, inbox, values, id=job_id)


def set_details(tx: Tx, job: Job, **details: Any) -> None:
    change(tx, job.id, details=json.dumps(job.details | details))


def remove(tx: Tx, job_id: int) -> bool:
    return rows.remove(tx, inbox, id=job_id)


def find(tx: Tx, job_id: int) -> Job | None:
    return next(iter(_jobs(rows.find(tx, inbox, id=job_id))), None)


def first(tx: Tx, lane: str) -> Job | None:
    """The job that has begun, else the earliest."""
    jobs = in_lane(tx, lane)
    return next((job for job in jobs if job.begun), jobs[0] if jobs else None)


def in_lane(tx: Tx, lane: str) -> list[Job]:
    return _jobs(rows.find(tx, inbox, lane=lane))


def unanswered(tx: Tx, channel: str) -> set[str]:
    """The ts of each question whose reply is not finished."""
    turns = i.kind.in_(("question", "decision"))
    return set(tx.connection.scalars(select(i.ts).where(i.channel == channel, turns)))


def with_enclosures(tx: Tx) -> list[Job]:
    return _jobs(tx.connection.execute(select(inbox).where(i.has_enclosures, i.text.is_not(None))))


def lanes(tx: Tx) -> list[str]:
    return list(tx.connection.scalars(select(i.lane).group_by(i.lane).order_by(func.min(i.at))))


def stopped(tx: Tx) -> set[int]:
    return set(tx.connection.scalars(select(i.id).where(i.stopped)))


def count_waiting(tx: Tx) -> int:
    return tx.connection.scalar(_COUNT_WAITING) or 0


def oldest(tx: Tx, *kinds: Kind) -> float | None:
    """When the longest-waiting job of these kinds arrived."""
    at: float | None = tx.connection.scalar(select(func.min(i.received_at)).where(i.kind.in_(kinds)))
    return at
