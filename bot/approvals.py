"""The life of a paused tool call: decided once, or cancelled, and its card kept truthful."""

from bot.ports import Voice
from storage import approvals, inbox
from storage.approvals import Approval
from storage.conversations import Thread
from storage.store import Store
from storage.transaction import Tx

NEW_QUESTION = "Cancelled, because a new question came first. Nothing was run."
MEMORY_CHANGED = "Cancelled, because part of this thread was forgotten, edited or trimmed. Nothing was run."
INTERRUPTED = "Cancelled, because I was interrupted. Nothing was run."
EXPIRED = "This request expired. Nothing was run."
UNKNOWN = "I was interrupted while running the approved call, so I do not know whether it took effect."
UNKNOWN_RESULT = "The call was approved, then interrupted. It may or may not have taken effect."


def decide(tx: Tx, approval_id: str, actor: str, *, approve: bool) -> bool:
    """False if it is too late. The caller has checked that the actor is the asker or an admin."""
    expire(tx)
    approval = approvals.find(tx, approval_id)
    if approval is None or approval.state != "pending":
        return False
    approvals.change(tx, approval.id, state="approved" if approve else "denied")
    details = {"approval": approval.id, "asker": approval.asker, "asker_team": approval.asker_team}
    inbox.add(tx, "decision", approval.thread.lane, approval.thread, approval.question, details, at=0)
    show(tx, approval, f"Approved by <@{actor}>." if approve else f"Denied by <@{actor}>. Nothing was run.")
    return True


def cancel(tx: Tx, thread: Thread, outcome: str) -> None:
    if approval := approvals.unfinished(tx, thread):
        approvals.change(tx, approval.id, state="cancelled")
        show(tx, approval, outcome)


def expire(tx: Tx) -> None:
    for approval in approvals.expired(tx):
        cancel(tx, approval.thread, EXPIRED)


def show(tx: Tx, approval: Approval, outcome: str) -> None:
    inbox.add(
        tx, "card", f"card:{approval.id}", approval.thread, "", {"approval": approval.id}, closing=outcome
    )


async def settle_card(store: Store, voice: Voice, job: inbox.Job) -> None:
    approval = await store.read(approvals.find, job.details["approval"])
    if approval and approval.card:
        await voice.settle_approval(approval.channel, approval.card, str(job.closing))
