"""What the stages of a turn hand to each other. None of it ever changes.

begin ──► Think or Resume ──► Thought ──► settle ──► Deliver ──► end
    ├───► Deliver ─────────────────────────────────────────────► end
    └───► Withdraw ────────────────────────────────────────────► end
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum, auto
from functools import cached_property
from typing import Any

from langchain_core.messages import BaseMessage, ToolCall
from langgraph.checkpoint.base import CheckpointTuple

from bot.agent.messages import Unit, by_unit, messages_in, open_calls
from bot.channels.policy import Policy
from bot.memory.gate import TurnKey
from bot.memory.turn_reader import Reread
from bot.ports.writing import Address
from storage.outcomes import Outcome
from storage.tables import inbox, ledger
from storage.tables.approvals import Approval


class Remark(StrEnum):
    """Something to tell the asker after the answer. The inbox stores these codes too."""

    UNCHECKED = auto()
    DAMAGED = auto()
    COPY_UNCONFIRMED = auto()
    QUESTION_CUT = auto()
    ANSWER_CUT = auto()
    TOO_LONG = auto()
    CALL_NOT_REPEATED = auto()
    OLD_REPLY_STAYS = auto()


@dataclass(frozen=True)
class Result:
    outcome: Outcome
    remarks: Sequence[Remark] = ()
    facts: Mapping[str, Any] = field(default_factory=dict)  # the numbers, ids and codes for its sentence


@dataclass(frozen=True)
class Turn:
    """One run of a job, as things stood when it began."""

    job: inbox.Job
    key: TurnKey
    policy: Policy
    checkpoint: CheckpointTuple | None
    is_damaged: bool  # the checkpoint cannot be read, so it is left as it is
    is_checked: bool  # against Slack, since the last outage
    has_trimmed_turns: bool
    told_too_long: bool  # people know that part of the conversation is out of the model's view
    now: float  # by Slack's clock
    is_scheduled: bool  # a schedule put the question

    @property
    def address(self) -> Address:
        job = self.job
        return Address(job.channel, job.root, job.details["asker"], job.details["asker_team"], job.ts)

    @cached_property
    def units(self) -> Mapping[Unit, list[BaseMessage]]:
        return by_unit(messages_in(self.checkpoint))

    def stored(self, kind: ledger.Kind) -> list[BaseMessage]:
        """What the checkpoint holds of this question, or of its answer."""
        return list(self.units.get(Unit(self.job.ts, kind), ()))


@dataclass(frozen=True)
class Think:
    """Ask the model."""

    turn: Turn
    is_new: bool  # the question and its files are to be read, and not taken from the checkpoint
    erased_answers: Collection[str]  # by their questions' ts
    paused_answers: Collection[str]  # other people's, whose calls wait for approval
    call_made: bool = False  # an approved one, for an earlier answer to this question


@dataclass(frozen=True)
class Resume:
    """Go on with an answer whose calls were approved or denied."""

    turn: Turn
    approval: Approval
    erased_answers: Collection[str]
    paused_answers: Collection[str]


@dataclass(frozen=True)
class Card:
    """A request for approval that has yet to be posted."""

    approval: Approval
    answer: Sequence[BaseMessage]  # so far

    @property
    def calls(self) -> list[ToolCall]:
        return open_calls(self.answer)

    def preview_of(self, call: ToolCall) -> str:
        return str(self.answer[-1].response_metadata.get("previews", {}).get(call["id"], ""))


@dataclass(frozen=True)
class Deliver:
    """Tell Slack a result that is stored."""

    turn: Turn
    result: Result
    call_made: bool = False  # an approved call has run for this question, so nobody is told to ask again
    has_answer: bool = False  # the reply holds words of the model's, and not only a notice
    stored_text: str = ""  # what an earlier run wrote and did not deliver
    card: Card | None = None


@dataclass(frozen=True)
class Withdraw:
    """Take back whatever was posted, and say nothing."""

    turn: Turn


Plan = Think | Resume | Deliver | Withdraw


@dataclass(frozen=True)
class Thought:
    """What thinking has left to be stored."""

    result: Result
    checkpoint: CheckpointTuple | None
    has_answer: bool = False
    revision: str = ""  # of the question, as it was read
    rereads: Sequence[Reread] = ()  # the posts that it read, which an app may have edited meanwhile
