"""The transaction that begins a turn: it takes the conversation, and decides what this run must do."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from langchain_core.messages import BaseMessage

from bot.agent import messages
from bot.agent.graph import updated
from bot.channels.policy import is_dm, policy_of
from bot.forgetting.replacement import make_way
from bot.memory import checkpoint, unfurls, waiting
from bot.memory.gate import TurnKey
from bot.settings import Settings
from bot.turns import state
from bot.turns.approvals import unknown_results, waiting_decision
from bot.turns.intake import why_closed
from bot.turns.plans import Card, Deliver, Plan, Result, Resume, Think, Thought, Turn, Withdraw
from storage.errors import Unreadable
from storage.outcomes import Outcome
from storage.tables import approvals, conversations, fence, gaps, inbox, ledger
from storage.tables.ledger import Entry
from storage.transaction import Tx

MAX_ATTEMPTS = 3
MAX_RESTARTS = 20
MARKERS = 20  # so many erased answers are marked in a prompt

_SET_BY_A_FORGET = (Outcome.WITHDRAWN, Outcome.QUESTION_ERASED, Outcome.ANSWER_ERASED)

log = logging.getLogger(__name__)


def begin(tx: Tx, offered: inbox.Job, settings: Settings) -> Plan | None:
    """Raising the turn number fences off any earlier run. None if the job has left its lane, or must wait."""
    fence.wait(tx, [offered.channel])
    job = inbox.find(tx, offered.id)
    if job is None or job.lane != offered.lane:
        return None
    if is_dm(job.channel) and (inbox.first(tx, job.lane) or job).id != job.id:
        return None  # an earlier message has arrived since it was offered
    job.details.pop("gives_way", None)
    if job.attempts >= 2 * MAX_ATTEMPTS:
        log.error("dropped a question, since even giving up on it failed", extra={"lane": job.lane})
        conversations.change(tx, job.lane, running=None)
        inbox.remove(tx, job.id)
        return None
    entries = ledger.turn_of(tx, job.channel, job.ts)
    if entries["question"].state == "waiting":
        here = [a for a in approvals.unfinished(tx, job.lane) if a.thread == job.thread]
        own = [a for a in here if a.asker == job.details["asker"]]
        approvals.cancel(tx, own, Outcome.SUPERSEDED)
    take = partial(_take, tx, settings=settings, is_scheduled=entries["question"].origin == "schedule")
    if job.attempts >= MAX_ATTEMPTS:  # without opening the checkpoint, which may be what kills the process
        return _give_up(tx, take(job, opens_checkpoint=False), list(entries.values()))
    if not job.begun:  # a Stop from before this time was meant for an earlier turn
        job = job._replace(details=job.details | {"began_at": gaps.slack_time(tx)})
        job = _take_old_answer_away(tx, job, entries["question"], settings) if job.asks_again else job
    turn = take(job, opens_checkpoint=True)
    inbox.change(
        tx,
        job.id,
        attempts=job.attempts + 1,
        phase="thinking" if job.outcome is None else "delivering",
        details=job.details,
    )
    entries = ledger.turn_of(tx, job.channel, job.ts) if turn.is_damaged or job.asks_again else entries
    return _plan(tx, turn, entries["question"], entries.get("answer"), settings)


def _take_old_answer_away(tx: Tx, job: inbox.Job, question: Entry, settings: Settings) -> inbox.Job:
    """Unless no new one is going to be written."""
    if job.outcome or question.state == "erased" or _is_stale(tx, job, settings):
        return job
    if why_closed(job.channel, settings):
        return job
    if question.origin == "schedule" and question.state != "stored":  # Slack has no message to read it from
        return job
    outdated = make_way(tx, question)
    if question.state == "trimmed":  # refused the first time, or since dropped from memory
        ledger.change(tx, [question], state="waiting")
    return job._replace(details=job.details | {"replaces": outdated})


def _is_stale(tx: Tx, job: inbox.Job, settings: Settings) -> bool:
    return tx.now - job.received_at > settings.stale_seconds


def _take(tx: Tx, job: inbox.Job, settings: Settings, *, opens_checkpoint: bool, is_scheduled: bool) -> Turn:
    conversation = conversations.get(tx, job.lane)
    if conversation.dirty and opens_checkpoint:
        conversations.change(tx, conversation.id, running=None)
        checkpoint.clean(tx, conversation.id)
    key = TurnKey(conversation.id, conversation.turn + 1)
    conversations.change(tx, conversation.id, turn=key.number, running=key.number)
    try:
        stored, is_damaged = checkpoint.open_stored(tx, conversation.id) if opens_checkpoint else None, False
    except Unreadable:
        stored, is_damaged = None, True
    outages = gaps.state(tx)
    return Turn(
        job,
        key,
        policy_of(tx, job.channel, settings),
        stored,
        is_damaged,
        is_checked=conversation.checked >= outages.last,
        has_trimmed_turns=conversation.turn > 0 and ledger.has_trimmed_turns(tx, conversation.id),
        told_too_long=conversation.told_too_long,
        now=max(tx.now + outages.clock_offset, float(job.ts)),
        is_scheduled=is_scheduled,
    )


def _plan(tx: Tx, turn: Turn, question: Entry, answer: Entry | None, settings: Settings) -> Plan:
    job = turn.job
    approval = approvals.find(tx, job.details["approval"]) if job.kind == "decision" else None
    answer_erased = answer is not None and answer.state == "erased"
    closed = why_closed(job.channel, settings)  # the job may be older than that setting

    # An earlier run may have made the approved call. That is always said, and the call is never repeated.
    if approval and approval.state == "started":
        return _close(tx, turn, Outcome.CALL_INTERRUPTED, unknown_results(turn.stored("answer"), job.ts))
    if job.outcome == Outcome.CALL_INTERRUPTED:
        return _deliver_stored(tx, turn)
    # Something was cancelled or forgotten since the job was queued.
    if approval and approval.state == "cancelled":  # its card says why
        return Withdraw(turn)
    if job.outcome in _SET_BY_A_FORGET:
        return _after_forget(tx, turn, job.outcome)
    if question.state == "erased" or (answer_erased and job.stopped):
        return Withdraw(turn)
    if job.asks_again and "replaces" not in job.details:  # the old answer stays
        return Deliver(turn, state.stored_result(job) if job.outcome else Result(closed or Outcome.STALE))
    # There is a result already.
    if job.outcome is not None and not answer_erased:
        return _deliver_stored(tx, turn)
    # There is none, and it is too late for one.
    if closed:
        return _close(tx, turn, closed)
    if question.state == "trimmed" or (approval and (answer_erased or not turn.stored("answer"))):
        return _close(tx, turn, Outcome.ANSWER_ERASED)
    if _is_stale(tx, job, settings):
        return _close(tx, turn, Outcome.STALE_DECISION if approval else Outcome.STALE)
    if job.restarts >= MAX_RESTARTS:
        return _close(tx, turn, Outcome.KEPT_CHANGING)
    return _ask_the_model(tx, turn, question, answer, approval)


def _after_forget(tx: Tx, turn: Turn, outcome: Outcome) -> Plan:
    """If only its answer was forgotten, the question is still in the inbox, and is now stored."""
    post = waiting.post_of(turn.job)
    plan = _close(tx, turn, outcome, [messages.question(post)] if post else [], post.revision if post else "")
    return Withdraw(turn) if outcome == Outcome.WITHDRAWN else plan


def _ask_the_model(
    tx: Tx, turn: Turn, question: Entry, answer: Entry | None, approval: approvals.Approval | None
) -> Think | Resume:
    job = turn.job
    newest_erased = ledger.newest_in(tx, job.lane, "erased", MARKERS)
    erased = {entry.ts for entry in newest_erased if entry.kind == "answer"} - {job.ts}
    paused = {a.question for a in approvals.unfinished(tx, job.lane)} - {job.ts}
    if approval and answer:
        ledger.change(tx, [answer], turn=turn.key.number)
        details = job.details | {"delivered": len(turn.stored("answer"))}  # these were shown before the pause
        inbox.change(tx, job.id, details=details)
        return Resume(replace(turn, job=job._replace(details=details)), approval, erased, paused)
    _open_answer(tx, turn, question, answer)
    # Images are never stored, and a file or a preview that could not be read the first time may be by now.
    reopens = (
        job.asks_again
        and not turn.is_scheduled
        and (
            not turn.is_checked
            or any(messages.attached(m) or unfurls.links_to_unfurl(m.text) for m in turn.stored("question"))
        )
    )
    call_made = job.asks_again and approvals.any_call_made(tx, job.lane, job.ts)
    return Think(turn, question.state == "waiting" or reopens, erased, paused, call_made)


def _open_answer(tx: Tx, turn: Turn, question: Entry, answer: Entry | None) -> None:
    number = turn.key.number
    if question.turn is None:
        ledger.change(tx, [question], turn=number)
    if answer is None:
        ledger.add(tx, question._replace(kind="answer", turn=number, state="waiting", revision=""))
    else:
        held = "stored" if turn.stored("answer") else "waiting"  # the result of an approved call may be left
        ledger.change(tx, [answer], turn=number, state=held, traced=False, keeps_tools=True, may_quote=False)
    if turn.job.outcome is not None:  # its stored answer was erased before it was delivered
        inbox.change(tx, turn.job.id, outcome=None, phase="thinking")


def _close(
    tx: Tx, turn: Turn, outcome: Outcome, added: Sequence[BaseMessage] = (), revision: str = ""
) -> Deliver:
    """Settles a turn that will not ask the model."""
    kept = updated(turn.key.conversation, turn.checkpoint, added)
    return state.settle(tx, turn, Thought(Result(outcome), kept, revision=revision))


def _deliver_stored(tx: Tx, turn: Turn) -> Deliver:
    job, answer = turn.job, turn.stored("answer")
    if job.kind == "question":
        said = messages.shown_text(answer)
        text = messages.file_notices(turn.stored("question")) + said
    else:
        said = text = messages.shown_text(answer[job.details.get("delivered", len(answer)) :])
    requests = [a for a in approvals.unfinished(tx, job.lane) if a.question == job.ts]
    # This run deletes the earlier card, so one that is decided already is posted again too, as the record.
    card = next((Card(a, answer) for a in requests if a.state == "pending" or waiting_decision(tx, a)), None)
    # A request that was cancelled before its card stood in Slack has nothing there to say so.
    is_lost = job.outcome == Outcome.PAUSED and not requests
    result = Result(Outcome.CARD_REFUSED) if is_lost else state.stored_result(job)
    call_made = approvals.any_call_made(tx, job.lane, job.ts)
    return Deliver(turn, result, call_made, bool(said), text, card)


def _give_up(tx: Tx, turn: Turn, entries: Sequence[Entry]) -> Plan:
    """Does not raise `attempts`, so no number of kills here gets the job dropped without its sentence."""
    job = turn.job
    approval = approvals.find(tx, job.details["approval"]) if job.kind == "decision" else None
    is_unknown = job.outcome == Outcome.CALL_INTERRUPTED or (approval and approval.state == "started")
    outcome = job.outcome if job.outcome in _SET_BY_A_FORGET else Outcome.GAVE_UP
    result = Result(Outcome.CALL_INTERRUPTED if is_unknown else outcome)
    own = [a for a in approvals.unfinished(tx, job.lane) if a.question == job.ts]
    approvals.cancel(tx, own, Outcome.INTERRUPTED)
    ledger.change(tx, [entry for entry in entries if entry.state == "waiting"], state="trimmed")
    state.store_result(tx, job, result)
    if result.outcome == Outcome.WITHDRAWN:
        return Withdraw(turn)
    return Deliver(turn, result, approvals.any_call_made(tx, job.lane, job.ts))
