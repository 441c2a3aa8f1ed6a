"""What people did in one workspace, and what the servers around the bot saw. The checks read this."""

import time
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Literal

from playground.slack import Message

Kind = Literal["plain", "deploy", "remind", "repeat"]


class Fault(StrEnum):
    UNANSWERED = "questions or runs with neither an answer nor a sentence"
    ANSWERED_TWICE = "questions or runs with more than one"
    HALF_WRITTEN = "half-written or stray replies"
    OUT_OF_ORDER = "answers that overtook an earlier question's"
    STILL_BUSY = "threads that still show the bot at work"
    RUN_TWICE = "schedule runs that happened twice"
    RUN_MISSED = "schedule runs that never happened"
    CALL_TWICE = "approved calls that were made twice"
    CALL_UNAPPROVED = "calls without an approval that Slack still shows"
    IN_FILE = "deleted markers in a file"
    IN_PROMPT = "deleted markers in a later prompt"
    IN_LOG = "markers in the log"


@dataclass(eq=False)
class Question:
    id: str  # as in "#12"
    kind: Kind
    marker: str  # the model repeats it in disguise
    detail: str  # a marker that an edit replaces. The model quotes it, since an edit erases only quotations.
    message: Message = field(init=False)
    asked_at: float = field(default_factory=time.time)
    acked_at: float | None = None
    is_edited: bool = False
    is_approved: bool = False
    is_scheduled: bool = False  # the model was told that its schedule is stored
    read: set[str] = field(default_factory=set)  # the markers in the prompt that led to its call
    written: set[str] = field(default_factory=set)  # every answer that the model began for it or its runs

    @property
    def text(self) -> str:
        return f"{self.id} {self.kind} about {self.marker} and {self.detail}"


@dataclass
class Records:
    """Times are by the wall clock, as the bot's inbox has them."""

    questions: dict[str, Question] = field(default_factory=dict)
    details: set[str] = field(default_factory=set)
    gone_at: dict[str, float] = field(default_factory=dict)  # when a marker's deletion or edit was acked
    calls: Counter[str] = field(default_factory=Counter)  # at the tool server, by question
    repeats_due: list[tuple[Question, int]] = field(default_factory=list)  # the runs that must happen
    started_at: float = 0  # the newest process
    faults: dict[Fault, set[str]] = field(default_factory=lambda: defaultdict(set))
    counts: Counter[tuple[str, str]] = field(default_factory=Counter)  # by heading and name
    timeline: list[tuple[float, str]] = field(default_factory=list)

    def has_lost_a_source(self, question: Question) -> bool:
        """Whether someone has deleted it or what its call came from, which erases a schedule and its runs."""
        sources = (
            each for each in self.questions.values() if each is question or each.marker in question.read
        )
        return any(each.message.deleted for each in sources)

    def note(self, what: str) -> None:
        self.timeline.append((time.time(), what))

    def fault(self, kind: Fault, which: str) -> None:
        if which not in self.faults[kind]:
            self.faults[kind].add(which)
            self.note(f"FAULT {kind}: {which}")
