"""The transactions that move a job through its phases, once `begin.py` has begun its turn.

A job is "waiting" until its first run, "thinking" until its result is stored, and then "delivering" until
it leaves the inbox. After a crash or an eviction, a job with an outcome is only delivered.
"""

from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Literal
from uuid import uuid4

from langchain_core.messages import RemoveMessage

from bot.agent.graph import updated
from bot.agent.messages import Unit, all_text, by_unit, messages_in
from bot.channels.policy import is_dm
from bot.forgetting.quotes import quotes, removed_since_read
from bot.forgetting.reasoning import stripped_of_reasoning
from bot.memory import checkpoint, gate
from bot.memory.gate import Evicted
from bot.turns import thread_status
from bot.turns.conversation_choice import note_unread
from bot.turns.plans import Card, Deliver, Remark, Result, Thought, Turn
from storage.errors import Unreadable
from storage.outcomes import Outcome
from storage.tables import approvals, channels, conversations, inbox, ledger, usage
from storage.tables.approvals import Approval
from storage.tables.usage import Usage
from storage.transaction import Tx

# How a run ended. Only "failed" counts against the question; "postponed" is Slack's fault, or a shutdown.
Ending = Literal["finished", "evicted", "postponed", "refused by Slack", "failed"]

_NEVER_READ = (
    *(Outcome.GUEST, Outcome.OUTSIDER, Outcome.UNKNOWN_PERSON, Outcome.STALE),
    *(Outcome.CHANNEL_NOT_ENABLED, Outcome.DMS_NOT_ENABLED),
)
_NOTHING_SPENT: Mapping[str, Usage] = {}


def settle(
    tx: Tx,
    turn: Turn,
    thought: Thought,
    spent: Mapping[str, Usage] = _NOTHING_SPENT,
    approval_seconds: float = 0,
) -> Deliver:
    """Stores the checkpoint and the result. From here on, a new run only delivers them."""
    gate.require_current(tx, turn.key)
    job, is_paused = turn.job, thought.result.outcome == Outcome.PAUSED
    thought = _apply_late_stop(tx, job, _apply_late_edits(tx, turn, thought))
    held = by_unit(messages_in(thought.checkpoint)) if _save(tx, turn, thought) else {}
    _update_ledger(tx, turn, thought, held)
    store_result(tx, job, thought.result)
    if Remark.TOO_LONG in thought.result.remarks:
        conversations.change(tx, job.lane, told_too_long=True)
    channels.set_trim_due(tx, job.channel, 0)
    usage.add(tx, job.channel, spent if is_paused else usage.with_answer(spent))
    call_made, card = False, None
    if job.kind == "decision":
        decided = approvals.find(tx, job.details["approval"])
        if decided and decided.state != "ran":
            approvals.change(tx, decided.id, state="ran" if decided.state == "started" else "done")
    if job.kind == "decision" or job.asks_again:
        call_made = approvals.any_call_made(tx, job.lane, job.ts)
    if is_paused:
        card = Card(_request_approval(tx, turn, approval_seconds), held[Unit(job.ts, "answer")])
    return Deliver(turn, thought.result, call_made, thought.has_answer, card=card)


def store_result(tx: Tx, job: inbox.Job, result: Result) -> None:
    details = job.details | {"remarks": result.remarks, "facts": result.facts}
    inbox.change(tx, job.id, text=None, phase="delivering", outcome=result.outcome, details=details)


def stored_result(job: inbox.Job) -> Result:
    assert job.outcome
    return Result(job.outcome, [*map(Remark, job.details.get("remarks", ()))], job.details.get("facts", {}))


def count_failure(tx: Tx, job_id: int) -> None:
    """For a run that could not even begin."""
    if job := inbox.find(tx, job_id):
        inbox.change(tx, job.id, attempts=job.attempts + 1)


def end(tx: Tx, turn: Turn, ending: Ending, spent: Mapping[str, Usage]) -> None:
    """Gives the conversation back. Unless the job is finished, it stays in the inbox and runs again."""
    conversation, job = conversations.find(tx, turn.key.conversation), turn.job
    if conversation is None or conversation.running != turn.key.number:
        return  # another replica has taken over
    conversations.change(tx, conversation.id, running=None)
    current = inbox.find(tx, job.id)
    if ending == "refused by Slack":  # for good, so a result that is stored can never be told
        ending = "finished" if current and current.outcome else "failed"
    if ending == "finished":
        inbox.remove(tx, job.id)
        if (current and current.stopped) or approvals.in_thread(tx, job.lane, job.thread):
            thread_status.queue(tx, job.thread)
        if is_dm(job.channel) and not ledger.asked(tx, job.channel, [job.ts], with_refused=False):
            note_unread(tx, job.thread, job.ts)
    else:
        failed, evicted = ending == "failed", ending == "evicted"
        inbox.change(tx, job.id, attempts=job.attempts + failed, restarts=job.restarts + evicted)
    usage.add(tx, conversation.channel, spent)
    if conversation.dirty:
        checkpoint.clean(tx, conversation.id)


def _apply_late_stop(tx: Tx, job: inbox.Job, thought: Thought) -> Thought:
    """Stop was pressed just as the model finished, and counts on the reply to confirm it."""
    if thought.result.outcome == Outcome.ANSWERED and (now := inbox.find(tx, job.id)) and now.stopped:
        return replace(thought, result=Result(Outcome.STOPPED))
    return thought


def _apply_late_edits(tx: Tx, turn: Turn, thought: Thought) -> Thought:
    """Delivers and does not keep an answer that quotes what an app has edited out meanwhile."""
    if not (removed := set(removed_since_read(tx, thought.rereads))):
        return thought
    answer = by_unit(messages_in(thought.checkpoint)).get(Unit(turn.job.ts, "answer"), [])
    if not quotes(all_text(answer), removed):
        stripped = stripped_of_reasoning(answer)
        return replace(thought, checkpoint=updated(turn.key.conversation, thought.checkpoint, stripped))
    if thought.result.outcome == Outcome.PAUSED:  # its calls could not be made without being kept
        raise Evicted
    entry = ledger.find(tx, turn.job.channel, turn.job.ts, "answer")
    ledger.change(tx, [entry] if entry else [], state="erased")
    removals = [RemoveMessage(str(message.id)) for message in answer]
    return replace(thought, checkpoint=updated(turn.key.conversation, thought.checkpoint, removals))


def _save(tx: Tx, turn: Turn, thought: Thought) -> bool:
    """False if the conversation is damaged."""
    if turn.is_damaged:
        return False
    try:
        checkpoint.save(tx, turn.key.conversation, thought.checkpoint)
    except Unreadable:
        raise Evicted from None  # the next run knows of the damage from its start
    return True


def _update_ledger(tx: Tx, turn: Turn, thought: Thought, held: Collection[Unit]) -> None:
    job = turn.job
    for entry in ledger.turn_of(tx, job.channel, job.ts).values():
        if entry.state == "waiting":
            state = "stored" if Unit(entry.ts, entry.kind) in held else "trimmed"
            was_read_before = job.asks_again and entry.turn != turn.key.number
            read_at = None if thought.result.outcome in _NEVER_READ and not was_read_before else entry.turn
            ledger.change(tx, [entry], state=state, revision=thought.revision, turn=read_at)
    capped = [unit for unit in turn.units if unit not in held]
    found = (ledger.find(tx, job.channel, *unit) for unit in capped)
    ledger.change(tx, [entry for entry in found if entry and entry.state == "stored"], state="trimmed")
    if capped:
        lost = [a for a in approvals.unfinished(tx, job.lane) if Unit(a.question, "answer") in capped]
        approvals.cancel(tx, [a for a in lost if a.question != job.ts], Outcome.MEMORY_CHANGED)


def _request_approval(tx: Tx, turn: Turn, seconds: float) -> Approval:
    to, job = turn.address, turn.job
    approval = Approval(
        uuid4().hex, job.lane, *job.thread, job.ts, to.asker, to.asker_team, "", "pending", tx.now + seconds
    )
    approvals.add(tx, approval)
    return approval
