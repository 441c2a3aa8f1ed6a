"""Work that has been acknowledged and is not finished. A row is deleted when its job is done."""

import json
from collections.abc import Iterable
from typing import Any, Literal, NamedTuple

from sqlalchemy import and_, bindparam, func, select

from storage import rows
from storage.outcomes import Outcome
from storage.schema import inbox
from storage.sources import Thread
from storage.tables import texts
from storage.transaction import Row, Tx

Kind = Literal[
    "question",
    "decision",
    "card",
    "status",
    "stop",
    "erasure",
    "recount",
    "receipt",
    "notice",
    "withdrawal",
    "run",
    "schedule news",
    "discard",
    "warning",
]
Phase = Literal["waiting", "thinking", "delivering"]

ERASURES = "erasures"  # the lane that all erasures share
RECEIPTS = "receipt:"  # how the lane of each receipt begins
MAX_DELAY_SECONDS = 60  # a notice that is due even later was timed before the clock was set back

i = inbox.c

_IS_TURN = i.kind.in_(("question", "decision"))
_UNANSWERED = select(i.id, i.channel, i.ts).where(_IS_TURN)
_COUNT_WAITING = select(func.count()).where(i.kind == "question", i.outcome.is_(None))
_IS_PUT_OFF = and_(i.kind == "notice", i.at > bindparam("now"), i.at < bindparam("horizon"))
_LANES = select(i.lane).where(~_IS_PUT_OFF).group_by(i.lane).order_by(func.min(i.at))


class Job(NamedTuple):
    id: int
    kind: Kind
    lane: str  # for a question or a decision, the conversation's id
    channel: str  # with `root`, where its answer goes
    root: str
    ts: str  # the question's
    at: float  # its place in the lane, and for a notice when it is due
    received_at: float
    phase: Phase
    outcome: Outcome | None  # once it is set, all that is left is to tell Slack
    attempts: int  # runs that died or failed
    restarts: int  # runs that were evicted
    stopped: bool
    has_attachments: bool
    details: dict[str, Any]  # ids, codes and counts, never what anyone wrote
    text: str | None  # a waiting question

    @property
    def thread(self) -> Thread:
        return Thread(self.channel, self.root)

    @property
    def begun(self) -> bool:
        """Whether an earlier run may have posted something."""
        return self.phase != "waiting"

    @property
    def asks_again(self) -> bool:
        """Whether it is for a new answer in place of an earlier one."""
        return "again" in self.details

    def is_put_off(self, now: float) -> bool:
        """Such a job holds no lane. The lanes' rescan finds it once it is due."""
        return self.kind == "notice" and now < self.at < now + MAX_DELAY_SECONDS


def _jobs(tx: Tx, found: Iterable[Row]) -> list[Job]:
    jobs = (
        Job(*row)._replace(
            details=json.loads(row.details),
            outcome=row.outcome and Outcome(row.outcome),
            text=None if row.text is None else texts.read(tx, inbox, row.id, row.text),
        )
        for row in found
    )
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
        "phase": "waiting",
        "attempts": 0,
        "restarts": 0,
        "stopped": False,
        "has_attachments": False,
        "details": json.dumps(details),
    }
    tx.woken.add(lane)
    text = values.pop("text", None)
    return texts.add_numbered(tx, inbox, row | values, text)


def change(tx: Tx, job_id: int, **values: Any) -> None:
    if "details" in values:
        values["details"] = json.dumps(values["details"])
    if values.get("text") is not None:
        values["text"] = texts.stored(tx, inbox, job_id, values["text"])
    rows.change(tx, inbox, values, id=job_id)


def remove(tx: Tx, job_id: int) -> bool:
    return rows.remove(tx, inbox, id=job_id)


def find(tx: Tx, job_id: int) -> Job | None:
    return next(iter(_jobs(tx, rows.find(tx, inbox, id=job_id))), None)


def first(tx: Tx, lane: str) -> Job | None:
    """The job that has begun, unless it has been told to give way, and else the earliest that is due."""
    jobs = [job for job in in_lane(tx, lane) if not job.is_put_off(tx.now)]
    begun = (job for job in jobs if job.begun and not job.details.get("gives_way"))
    return next(begun, jobs[0] if jobs else None)


def in_lane(tx: Tx, lane: str) -> list[Job]:
    return _jobs(tx, rows.find(tx, inbox, lane=lane))


def unanswered(tx: Tx) -> dict[int, tuple[str, str]]:
    """The channel and ts of each question whose reply is not finished, by its job's id."""
    return {row.id: (row.channel, row.ts) for row in tx.connection.execute(_UNANSWERED)}


def with_attachments(tx: Tx) -> list[Job]:
    return _jobs(tx, tx.connection.execute(select(inbox).where(i.has_attachments, i.text.is_not(None))))


def lanes(tx: Tx) -> list[str]:
    """Those with a job that is due."""
    return list(tx.connection.scalars(_LANES, {"now": tx.now, "horizon": tx.now + MAX_DELAY_SECONDS}))


def stopped(tx: Tx) -> set[int]:
    return set(tx.connection.scalars(select(i.id).where(i.stopped)))


def count_waiting(tx: Tx) -> int:
    return tx.connection.scalar(_COUNT_WAITING) or 0


def oldest(tx: Tx, *kinds: Kind) -> float | None:
    """When the longest-waiting job of these kinds arrived."""
    at: float | None = tx.connection.scalar(select(func.min(i.received_at)).where(i.kind.in_(kinds)))
    return at
