"""Tool calls that wait for a person. The calls themselves stay in the checkpoint."""

from typing import Any, Literal, NamedTuple

from sqlalchemy import ColumnElement, insert, select, update

from storage.conversations import Thread
from storage.schema import approvals
from storage.transaction import Tx

State = Literal["pending", "approved", "denied", "started", "done", "cancelled"]

a = approvals.c


class Approval(NamedTuple):
    id: str
    channel: str
    root: str
    question: str
    asker: str
    asker_team: str
    card: str  # empty until it is posted
    state: State
    expires_at: float

    @property
    def thread(self) -> Thread:
        return Thread(self.channel, self.root)


def _where(tx: Tx, *conditions: ColumnElement[bool]) -> list[Approval]:
    return [Approval(*row) for row in tx.connection.execute(select(approvals).where(*conditions))]


def add(tx: Tx, approval: Approval) -> None:
    tx.connection.execute(insert(approvals), dict(zip(a.keys(), approval, strict=True)))


def change(tx: Tx, approval_id: str, **values: Any) -> None:
    tx.connection.execute(update(approvals).where(a.id == approval_id), values)


def find(tx: Tx, approval_id: str) -> Approval | None:
    return next(iter(_where(tx, a.id == approval_id)), None)


def unfinished(tx: Tx, thread: Thread) -> Approval | None:
    """The one whose call has not been started, if any."""
    in_thread = (a.channel == thread.channel, a.thread == thread.root)
    return next(iter(_where(tx, *in_thread, a.state.in_(("pending", "approved", "denied")))), None)


def expired(tx: Tx) -> list[Approval]:
    return _where(tx, a.state == "pending", a.expires_at <= tx.now)
