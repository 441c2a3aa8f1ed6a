"""The transactions that begin, settle and end a turn."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal
from uuid import uuid4

from langchain_core.messages import AIMessage, BaseMessage, ToolCall
from langgraph.checkpoint.base import CheckpointTuple

from bot.agent.messages import Unit, by_unit
from bot.channels.policy import Policy, policy_of
from bot.memory import checkpoint as contents
from bot.memory import gate, waiting
from bot.memory.gate import TurnKey
from bot.ports import Address, Post
from bot.settings import Settings
from bot.turns import approvals as cards
from bot.turns import notices
from storage.tables import approvals, channels, checkpoints, conversations, inbox, ledger, replies, usage
from storage.tables.approvals import Approval
from storage.tables.conversations import Conversation
from storage.tables.ledger import Entry
from storage.transaction import Tx

MAX_ATTEMPTS = 3
MARKERS = 20

Plan = Literal["think", "settle", "deliver"]

log = logging.getLogger(__name__)


@dataclass
class Turn:
    """Everything about one run of a job, as it stood when the run began."""

    job: inbox.Job
    conversation: Conversation
    policy: Policy
    checkpoint: CheckpointTuple | None
    post: Post | None  # the question, unless the checkpoint already holds it or Slack must be asked
    is_new: bool  # the checkpoint does not hold the question yet
    is_checked: bool  # against Slack, since events were last missed
    plan: Plan = "think"
    closing: str = ""
    silent: bool = False  # whatever was posted is taken back, and nothing replaces it
    decision: str = ""  # "approved" or "denied", for a turn that resumes
    pending: Approval | None = None  # its card is still to be posted
    has_posted: bool = False
    erased_answers: set[str] = field(default_factory=set)
    spent: usage.Usage = field(default_factory=usage.Usage)
    units_before: set[Unit] = field(init=False)

    def __post_init__(self) -> None:
        self.units_before = set(by_unit(contents.messages_in(self.checkpoint)))

    @property
    def reader(self) -> TurnKey:
        return TurnKey(self.conversation.thread, self.conversation.turn)

    @property
    def address(self) -> Address:
        return Address(
            *self.job.thread, self.job.details["asker"], self.job.details["asker_team"], self.job.ts
        )

    @property
    def paused_calls(self) -> list[ToolCall]:
        return [call for m in self.part("answer")[-1:] if isinstance(m, AIMessage) for call in m.tool_calls]

    def part(self, kind: ledger.Kind) -> list[BaseMessage]:
        return by_unit(contents.messages_in(self.checkpoint)).get(Unit(self.job.ts, kind), [])


def begin(tx: Tx, offered: inbox.Job, settings: Settings) -> Turn | None:
    """Takes the conversation, which fences off any earlier run. None if the job has left its lane."""
    job = inbox.find(tx, offered.id)
    if job is None or job.lane != offered.lane:
        return None
    if job.attempts >= 2 * MAX_ATTEMPTS:
        log.error("dropped a question, since even giving up on it failed", extra={"lane": job.lane})
        conversations.change(tx, job.thread, running=None)
        inbox.remove(tx, job.id)
        return None
    gives_up = job.attempts >= MAX_ATTEMPTS  # without opening the checkpoint, which may be the cause
    entries = ledger.turn_of(tx, job.channel, job.ts)
    question, answer = entries["question"], entries.get("answer")
    if question.state == "waiting":
        cards.cancel(tx, job.thread, cards.NEW_QUESTION)
    conversation = conversations.get(tx, job.thread)
    if conversation.dirty and not gives_up:
        conversations.change(tx, job.thread, running=None)
        contents.clean(tx, job.thread)
    number = conversation.turn + 1
    conversations.change(tx, job.thread, turn=number, running=number)
    inbox.change(tx, job.id, attempts=job.attempts + 1, begun=True)
    turn = Turn(
        job,
        conversation._replace(turn=number, running=number, dirty=False),
        policy_of(tx, job.channel, settings),
        None if gives_up else checkpoints.load(tx, conversation.thread_id),
        waiting.post_of(job),
        is_new=question.state == "waiting",
        is_checked=conversation.checked_at >= conversations.last_gap(tx),
    )
    if gives_up:
        _plan_giving_up(tx, turn, entries)
    elif job.kind == "decision" and job.closing is None:
        _plan_decision(tx, turn, settings)
    else:
        _plan(tx, turn, question, answer, settings)
    if turn.plan != "deliver":
        _open_entries(tx, turn, question, answer)
    if turn.plan == "think":
        erased = ledger.newest_in_thread(tx, job.thread, "erased", MARKERS)
        turn.erased_answers = {entry.ts for entry in erased if entry.kind == "answer"}
    return turn


def _plan(tx: Tx, turn: Turn, question: Entry, answer: Entry | None, settings: Settings) -> None:
    job = turn.job
    erased = answer is not None and answer.state == "erased"
    if question.state == "erased" or (erased and job.stopped):
        turn.plan, turn.silent = ("settle" if turn.is_new else "deliver"), True
    elif job.closing is not None and not erased:
        turn.plan, turn.closing = "deliver", job.closing
        approval = approvals.unfinished(tx, job.thread)
        if approval and approval.state == "pending" and approval.question == job.ts:
            turn.pending = approval
    elif job.kind == "decision" or question.state == "trimmed":
        turn.plan, turn.closing = "deliver", notices.ERASED
    elif job.stopped:
        turn.plan, turn.closing = "settle", notices.STOPPED
    elif tx.now - job.received_at > settings.stale_seconds:
        turn.plan, turn.closing, turn.post = "settle", notices.STALE, None


def _plan_giving_up(tx: Tx, turn: Turn, entries: Mapping[ledger.Kind, Entry]) -> None:
    job = turn.job
    approval = approvals.find(tx, job.details["approval"]) if job.kind == "decision" else None
    turn.plan, turn.silent = "deliver", entries["question"].state == "erased"
    may_have_run = job.closing == cards.UNKNOWN or (approval and approval.state == "started")
    turn.closing = cards.UNKNOWN if may_have_run else notices.GAVE_UP
    cards.cancel(tx, job.thread, cards.INTERRUPTED)
    ledger.change(tx, [entry for entry in entries.values() if entry.state == "waiting"], state="trimmed")
    inbox.change(tx, job.id, text=None, closing=turn.closing)


def _plan_decision(tx: Tx, turn: Turn, settings: Settings) -> None:
    approval = approvals.find(tx, turn.job.details["approval"])
    if approval is None or approval.state == "cancelled":
        turn.plan, turn.silent = "deliver", True
    elif approval.state == "started":  # at most once: an earlier run may have made the call
        turn.plan, turn.closing = "settle", cards.UNKNOWN
    elif tx.now - turn.job.received_at > settings.stale_seconds:
        turn.plan, turn.closing = "settle", notices.STALE_DECISION
    else:
        turn.decision = approval.state
        inbox.set_details(tx, turn.job, delivered=len(turn.part("answer")))  # shown before the pause


def _open_entries(tx: Tx, turn: Turn, question: Entry, answer: Entry | None) -> None:
    number = turn.conversation.turn
    if question.turn is None:
        ledger.change(tx, [question], turn=number)
    if answer is None:
        ledger.add(tx, question._replace(kind="answer", turn=number, state="waiting", revision=""))
    elif turn.decision:
        ledger.change(tx, [answer], turn=number)
    elif turn.plan == "think":
        ledger.change(tx, [answer], turn=number, state="waiting", traced=False, keeps_tools=True)
        if turn.job.closing is not None:
            inbox.change(tx, turn.job.id, closing=None)


def start_call(tx: Tx, turn: Turn) -> None:
    """Commits to running the approved calls. No later run of this job will."""
    gate.require_current(tx, turn.reader)
    approvals.change(tx, turn.job.details["approval"], state="started")


def settle(tx: Tx, turn: Turn, pause_seconds: float | None) -> Approval | None:
    """Stores the turn's checkpoint and closing words. From here on, a new run only delivers them."""
    gate.require_current(tx, turn.reader)
    job, held = turn.job, by_unit(contents.messages_in(turn.checkpoint))
    contents.save(tx, turn.conversation, turn.checkpoint)
    for entry in ledger.turn_of(tx, job.channel, job.ts).values():
        if entry.state == "waiting":
            state = "stored" if Unit(entry.ts, entry.kind) in held else "trimmed"
            ledger.change(tx, [entry], state=state, revision=turn.post.revision if turn.post else "")
    capped = (ledger.find(tx, job.channel, *unit) for unit in turn.units_before - held.keys())
    ledger.change(tx, [entry for entry in capped if entry], state="trimmed")
    inbox.change(tx, job.id, text=None, closing=turn.closing)
    channels.set_trim_due(tx, job.channel, 0)
    usage.add(
        tx, job.channel, turn.spent._replace(turns=int(turn.spent.tokens > 0 and pause_seconds is None))
    )
    if job.kind == "decision":
        approvals.change(tx, job.details["approval"], state="done")
    if pause_seconds is None:
        return None
    to = turn.address
    approval = Approval(
        uuid4().hex, *job.thread, job.ts, to.asker, to.asker_team, "", "pending", tx.now + pause_seconds
    )
    approvals.add(tx, approval)
    return approval


def note_reply(tx: Tx, job: inbox.Job, ts: str) -> None:
    replies.add(tx, replies.PostedReply(job.channel, ts, job.root, job.ts, job.id))


def note_withdrawn(tx: Tx, job: inbox.Job, ts: str) -> None:
    note_reply(tx, job, ts)
    replies.mark_withdrawn(tx, job.channel, [ts])


def note_card(tx: Tx, job: inbox.Job, approval_id: str, ts: str) -> None:
    note_reply(tx, job, ts)
    approvals.change(tx, approval_id, card=ts)
    approval = approvals.find(tx, approval_id)
    if approval and approval.state == "cancelled":  # while the card was on its way
        cards.show(tx, approval, cards.MEMORY_CHANGED)


def count_failure(tx: Tx, job_id: int) -> None:
    """For a run that could not even begin."""
    if job := inbox.find(tx, job_id):
        inbox.change(tx, job.id, attempts=job.attempts + 1)


def end(tx: Tx, turn: Turn, *, finished: bool, failed: bool = False) -> None:
    """Gives the conversation back. An unfinished job runs again, and counts as an attempt if it `failed`."""
    conversation = conversations.find(tx, turn.job.thread)
    if conversation is None or conversation.running != turn.conversation.turn:
        return  # another replica has taken over, or the channel's id has changed
    conversations.change(tx, conversation.thread, running=None)
    if finished:
        inbox.remove(tx, turn.job.id)
    elif not failed:
        inbox.change(tx, turn.job.id, attempts=turn.job.attempts)
    if turn.spent.tokens:
        usage.add(tx, conversation.channel, turn.spent)
    if conversation.dirty:
        contents.clean(tx, conversation.thread)
