"""The life of a paused tool call: decided once, or cancelled, and its card kept truthful."""

from collections.abc import Container

from langchain_core.messages import AIMessage

from bot.memory import checkpoint
from bot.ports import SlackWriter
from storage.store import Store
from storage.tables import approvals, inbox, ledger
from storage.tables.approvals import Approval
from storage.tables.conversations import Thread
from storage.transaction import Tx

NEW_QUESTION = "Cancelled, because a new question came first. Nothing was run."
MEMORY_CHANGED = "Cancelled, because part of this thread was forgotten, edited or trimmed. Nothing was run."
INTERRUPTED = "Cancelled, because I was interrupted. Nothing was run."
EXPIRED = "This request expired. Nothing was run."
UNKNOWN = "I was interrupted while running the approved call, so I do not know whether it took effect."
UNKNOWN_RESULT = "The call was approved, then interrupted. It may or may not have taken effect."


def decide(tx: Tx, approval_id: str, actor: str, tools: Container[str], *, approve: bool) -> bool:
    """False if it is too late. The caller has checked that the actor is the asker or an admin."""
    expire(tx)
    approval = approvals.find(tx, approval_id)
    if approval is None or approval.state != "pending":
        return False
    approvals.change(tx, approval.id, state="approved" if approve else "denied")
    details = {"approval": approval.id, "asker": approval.asker, "asker_team": approval.asker_team}
    inbox.add(tx, "decision", approval.thread.lane, approval.thread, approval.question, details, at=0)
    # The card outlives a forget, so of what the model wrote it keeps only the names of real `tools`.
    names = ", ".join(f"`{name}`" for name in _called(tx, approval) if name in tools)
    what = f"by <@{actor}>: {names}." if names else f"by <@{actor}>."
    show(tx, approval, f"Approved {what}" if approve else f"Denied {what} Nothing was run.")
    return True


def _called(tx: Tx, approval: Approval) -> list[str]:
    answer = ledger.find(tx, approval.channel, approval.question, "answer")
    last = [messages[-1] for messages in checkpoint.load(tx, [answer] if answer else []).values()]
    return [call["name"] for message in last if isinstance(message, AIMessage) for call in message.tool_calls]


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


async def settle_card(store: Store, voice: SlackWriter, job: inbox.Job) -> None:
    approval = await store.read(approvals.find, job.details["approval"])
    if approval and approval.card:
        await voice.settle_approval(approval.channel, approval.card, str(job.closing))
