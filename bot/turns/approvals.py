"""The life of a paused tool call: decided once, or cancelled, and its card kept truthful."""

from collections.abc import Container, Sequence
from typing import Any

from langchain_core.messages import BaseMessage, ToolMessage

from bot.agent.messages import in_answer, open_calls
from bot.memory import checkpoint, gate
from bot.memory.gate import TurnKey
from bot.ports.writing import SlackWriter
from bot.turns import notices, thread_status
from storage.outcomes import Outcome
from storage.store import Store
from storage.tables import approvals, inbox, ledger, replies
from storage.tables.approvals import Approval
from storage.tables.replies import PostedReply
from storage.transaction import Tx

UNKNOWN_RESULT = "The call was approved, then interrupted. It may or may not have taken effect."


def decide(tx: Tx, approval_id: str, actor: str, tools: Container[str], *, approve: bool) -> bool:
    """False if it is too late. The caller has checked that the actor is the asker or an admin."""
    expire(tx)
    approval = approvals.find(tx, approval_id)
    if approval is None or approval.state != "pending":
        return False
    approvals.change(tx, approval.id, state="approved" if approve else "denied")
    # The card outlives a forget, and a made-up tool name could hold anything, so only real `tools` are named.
    decided = {"actor": actor, "tools": [name for name in _called(tx, approval) if name in tools]}
    asker = {"asker": approval.asker, "asker_team": approval.asker_team}
    details = {"approval": approval.id, "decided": decided, **asker}
    inbox.add(tx, "decision", approval.conversation, approval.thread, approval.question, details, at=0)
    approvals.queue_card_update(tx, approval, Outcome.APPROVED if approve else Outcome.DENIED, **decided)
    return True


def waiting_decision(tx: Tx, approval: Approval) -> dict[str, Any] | None:
    """What its card says of a decision that is not carried out yet."""
    jobs = (job for job in inbox.in_lane(tx, approval.conversation) if job.kind == "decision")
    return next((job.details.get("decided") for job in jobs if job.details["approval"] == approval.id), None)


def record_card(tx: Tx, card: PostedReply, approval_id: str) -> None:
    """While it was on its way, the request may have been cancelled, or decided on the card it replaces."""
    replies.add(tx, card)
    approvals.change(tx, approval_id, card=card.ts)
    if (approval := approvals.find(tx, approval_id)) is None:
        return
    if approval.state == "cancelled":
        approvals.queue_card_update(tx, approval, Outcome.MEMORY_CHANGED)
    elif decided := waiting_decision(tx, approval):
        outcome = Outcome.APPROVED if approval.state == "approved" else Outcome.DENIED
        approvals.queue_card_update(tx, approval, outcome, **decided)


def calls_any(tx: Tx, approval: Approval, tools: Container[str]) -> bool:
    return any(name in tools for name in _called(tx, approval))


def expire(tx: Tx) -> None:
    approvals.cancel(tx, approvals.expired(tx), Outcome.EXPIRED)


def start_call(tx: Tx, turn: TurnKey, approval_id: str) -> None:
    """Commits to running the approved calls. No later run of this job will run them."""
    gate.require_current(tx, turn)
    approvals.change(tx, approval_id, state="started")


def unknown_results(answer: Sequence[BaseMessage], ts: str) -> list[BaseMessage]:
    """Results for interrupted calls. Without any, the model would think them cancelled and repeat them."""
    return [
        in_answer(ToolMessage(UNKNOWN_RESULT, tool_call_id=call["id"]), ts) for call in open_calls(answer)
    ]


async def update_card(store: Store, writer: SlackWriter, job: inbox.Job) -> None:
    await store.write(thread_status.queue, job.thread)
    approval = await store.read(approvals.find, job.details["approval"])
    if approval and approval.card and job.outcome:
        await writer.settle_approval(
            approval.channel, approval.card, notices.sentence(job.outcome, job.details["facts"])
        )
        await store.write(replies.mark_notice, approval.channel, approval.card)  # the arguments have left it


def _called(tx: Tx, approval: Approval) -> list[str]:
    answer = ledger.find(tx, approval.channel, approval.question, "answer")
    held = checkpoint.load(tx, [answer] if answer else [])
    return [call["name"] for messages in held.values() for call in open_calls(messages)]
