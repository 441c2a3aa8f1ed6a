"""Tool calls that wait for a person. The calls themselves stay in the checkpoint."""

from typing import Any, Literal, NamedTuple

from storage import rows
from storage.schema import approvals
from storage.tables.conversations import Thread
from storage.transaction import Tx

State = Literal["pending", "approved", "denied", "started", "done", "cancelled"]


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


def _with(tx: Tx, **key: str) -> list[Approval]:
    return [Approval(*row) for row in rows.find(tx, approvals, **key)]


def add(tx: Tx, approval: Approval) -> None:
    rows.add(tx, approvals, approval)


def change(tx: Tx, approval_id: str, **values: Any) -> None:
    rows.change(tx, approvals, values, id=approval_id)


def find(tx: Tx, approval_id: str) -> Approval | None:
    return next(iter(_with(tx, id=approval_id)), None)


def unfinished(tx: Tx, thread: Thread) -> Approval | None:
    """The one whose call has not been started, if any."""
    return next((a for a in _with(tx, **thread.key) if a.state in ("pending", "approved", "denied")), None)


def expired(tx: Tx) -> list[Approval]:
    return [approval for approval in _with(tx, state="pending") if approval.expires_at <= tx.now]
