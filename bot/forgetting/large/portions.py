"""Finds the next portion of an erasure, by the rule of `trace.py`. It changes nothing in the store."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import islice

from bot.forgetting import trace
from bot.forgetting.large.plan import Plan
from storage.tables import ledger_portions, reads
from storage.tables.bans import FOREVER, Ban
from storage.tables.ledger import Entry
from storage.tables.reads import Read
from storage.transaction import Tx

ROWS_PER_COMMIT = 800
ROWS_PER_QUERY = 10  # what a query costs even if it finds nothing, in rows
CONVERSATIONS_PER_QUERY = 400


@dataclass
class Portion:
    unfollowed: dict[str, int]  # the first turn, by conversation
    questions: set[Entry] = field(default_factory=set)
    answers: set[Entry] = field(default_factory=set)
    reads: set[Read] = field(default_factory=set)  # of those answers, and of the posts that are named
    conversations: set[str] = field(default_factory=set)  # all that it reaches
    live: set[str] = field(default_factory=set)  # those of them that hold text or have a turn running
    waves: list[tuple[list[str], int]] = field(default_factory=list)  # followed to the end, from that turn
    queries: int = 0
    is_last: bool = False

    @property
    def room(self) -> int:
        found = len(self.questions) + len(self.answers) + len(self.reads) // 4
        return ROWS_PER_COMMIT - found - self.queries * ROWS_PER_QUERY

    def add_questions(self, questions: Sequence[Entry]) -> None:
        self.questions.update(questions)
        self._reach(trace.own_turns(questions))

    def add_reads(self, found: Sequence[Read]) -> None:
        new = set(found) - self.reads
        self.reads |= new
        self._reach((read.conversation, read.turn) for read in new)

    def follow(self, tx: Tx) -> bool:
        """Whether it has come to the end of the trace before it ran out of room."""
        while self.unfollowed and (room := self.room) > 0:
            turn = next(iter(self.unfollowed.values()))
            alike = (conversation for conversation, first in self.unfollowed.items() if first == turn)
            wave = list(islice(alike, CONVERSATIONS_PER_QUERY))
            answers = ledger_portions.any_answers(tx, wave, turn, room)
            self.conversations.update(wave)
            if len(answers) < room:
                self.waves.append((wave, turn))
                for conversation in wave:
                    del self.unfollowed[conversation]
            new = set(answers) - self.answers
            self.answers |= new
            self.add_reads(reads.of(tx, [answer.source for answer in new]))
            self.queries += 1
            if len(answers) == room:  # the rest can be told from these only once these are marked
                return False
        return not self.unfollowed

    def _reach(self, readers: Iterable[tuple[str, int]]) -> None:
        for conversation, turn in readers:
            self.conversations.add(conversation)
            self.unfollowed[conversation] = min(turn, self.unfollowed.get(conversation, turn))


def fits_one_commit(tx: Tx, bans: Sequence[Ban], lost_at: float | None) -> bool:
    portion, until = Portion({}), lost_at or FOREVER
    for ban in bans:
        questions = ledger_portions.any_questions(tx, ban, until, ROWS_PER_COMMIT)
        found = ledger_portions.any_reads(tx, ban, until, ROWS_PER_COMMIT)
        if ROWS_PER_COMMIT in (len(questions), len(found)):
            return False
        portion.add_questions(questions)
        portion.add_reads(found)
    return portion.follow(tx)


def next_portion(tx: Tx, plan: Plan) -> Portion:
    """Moves the plan past it. The trace comes before further questions, so that little is left unfollowed."""
    portion = Portion(plan.unfollowed)
    while portion.follow(tx) and portion.room > 0:
        if not plan.unsearched:
            _add_other_reads(tx, plan, portion)
            break
        limit = portion.room // 3 + 1  # their answers and readers need room too
        questions = ledger_portions.newest_questions(tx, plan.unsearched[-1], plan.until, plan.before, limit)
        portion.add_questions(questions)
        portion.queries += 1
        plan.before = questions[-1].ts if len(questions) == limit else None
        if plan.before is None:
            plan.unsearched.pop()
    portion.live = ledger_portions.live_among(tx, portion.conversations)
    # Cleaning a checkpoint removes its copies of banned posts, so these must be counted now.
    portion.add_reads([r for r in reads.by_any(tx, portion.live) if plan.names(r.source, plan.reads_until)])
    return portion


def _add_other_reads(tx: Tx, plan: Plan, portion: Portion) -> None:
    """Those by conversations that nothing else has reached."""
    found = [
        r for ban in plan.bans for r in ledger_portions.any_reads(tx, ban, plan.reads_until, portion.room)
    ]
    portion.add_reads(found)
    portion.is_last = not found
