"""Follows what came from a message: every answer in a conversation from the turn at which it first
read the message, and so on through whoever read those answers."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field

from bot.memory.gate import TurnKey
from storage.sources import Source
from storage.tables import ledger, reads
from storage.tables.ledger import Entry
from storage.transaction import Tx


@dataclass
class Reach:
    first_turn: dict[str, int] = field(default_factory=dict)  # by conversation
    answers: set[Entry] = field(default_factory=set)  # trimmed and unfinished ones too


def readers_of(tx: Tx, sources: Collection[Source]) -> list[TurnKey]:
    """The turns at which other conversations first read them. For an erasure, or its rehearsal."""
    reads.before_narrow_rule(tx, sources)
    return [TurnKey(read.conversation, read.turn) for read in reads.of(tx, sources)]


def own_turns(questions: Iterable[Entry]) -> list[TurnKey]:
    """The turns at which their own conversations first read them."""
    return [TurnKey(entry.conversation, entry.turn) for entry in questions if entry.turn is not None]


def follow(tx: Tx, readers: Iterable[TurnKey], *, with_traced: bool = False) -> Reach:
    """In waves, so that a whole channel takes as few queries as one message.

    `with_traced` includes the answers that an earlier erasure took, whose replies may still be in Slack.
    """
    reach = Reach()
    while wave := earlier_than(reach.first_turn, readers):
        reach.first_turn |= wave
        answers = set(ledger.answers_since(tx, wave, with_traced=with_traced)) - reach.answers
        reach.answers |= answers
        readers = readers_of(tx, [answer.source for answer in answers])
    return reach


def earlier_than(known: Mapping[str, int], readers: Iterable[tuple[str, int]]) -> dict[str, int]:
    """The first turn of each conversation that is not known to have read as early."""
    earlier: dict[str, int] = {}
    for conversation, turn in readers:
        if turn < earlier.get(conversation, known.get(conversation, turn + 1)):
            earlier[conversation] = turn
    return earlier
