"""Tool calls that wait for a person. The calls themselves stay in the checkpoint."""

from collections.abc import Iterable
from typing import Any, Literal, NamedTuple

from storage import rows
from storage.outcomes import Outcome
from storage.schema import approvals
from storage.sources import Thread
from storage.tables import inbox
from storage.transaction import Tx

# A decided request ends as "ran" if its call was started, and else as "done".
State = Literal["pending", "approved", "denied", "started", "ran", "done", "cancelled"]


class Approval(NamedTuple):
    id: str
    conversation: str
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


def unfinished(tx: Tx, conversation: str) -> list[Approval]:
    """Those that can still be cancelled, since no call has been started."""
    return [a for a in _with(tx, conversation=conversation) if a.state in ("pending", "approved", "denied")]


def in_thread(tx: Tx, conversation: str, thread: Thread) -> list[Approval]:
    return [approval for approval in _with(tx, conversation=conversation) if approval.thread == thread]


def for_question(tx: Tx, conversation: str, question: str) -> list[Approval]:
    return _with(tx, conversation=conversation, question=question)


def any_call_made(tx: Tx, conversation: str, question: str) -> bool:
    return any(a.state in ("started", "ran") for a in for_question(tx, conversation, question))


def expired(tx: Tx) -> list[Approval]:
    return [approval for approval in _with(tx, state="pending") if approval.expires_at <= tx.now]


def cancel(tx: Tx, cancelled: Iterable[Approval], why: Outcome) -> None:
    for approval in cancelled:
        change(tx, approval.id, state="cancelled")
        queue_card_update(tx, approval, why)


def queue_card_update(tx: Tx, approval: Approval, outcome: Outcome, **facts: Any) -> None:
    details = {"approval": approval.id, "facts": facts}
    inbox.add(tx, "card", f"card:{approval.id}", approval.thread, "", details, outcome=outcome)
