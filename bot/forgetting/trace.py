"""Follows what came from a message: every answer in a conversation from the turn at which it first
read the message, and so on through whoever read those answers."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field

from bot.memory.gate import TurnKey, source_of_entry
from storage.tables import ledger, reads
from storage.tables.bans import Source
from storage.tables.conversations import Thread
from storage.tables.ledger import Entry
from storage.transaction import Tx


@dataclass
class Reach:
    first_turn: dict[Thread, int] = field(default_factory=dict)
    answers: set[Entry] = field(default_factory=set)  # trimmed and unfinished ones too


def readers_of(tx: Tx, sources: Collection[Source]) -> list[TurnKey]:
    """The other conversations that read them. A message's own has a row in the ledger instead."""
    return [TurnKey(read.reader, read.turn) for read in reads.of(tx, sources)]


def own_readers(entries: Iterable[Entry]) -> list[TurnKey]:
    return [TurnKey(entry.thread, entry.turn) for entry in entries if entry.turn is not None]


def follow(tx: Tx, readers: Iterable[TurnKey]) -> Reach:
    """In waves, so that a whole channel takes as few queries as one message."""
    reach = Reach()
    while wave := _earlier_than(reach.first_turn, readers):
        reach.first_turn |= wave
        answers = set(ledger.answers_since(tx, wave)) - reach.answers
        reach.answers |= answers
        readers = readers_of(tx, list(map(source_of_entry, answers)))
    return reach


def _earlier_than(known: Mapping[Thread, int], readers: Iterable[TurnKey]) -> dict[Thread, int]:
    earlier: dict[Thread, int] = {}
    for thread, turn in readers:
        if turn < earlier.get(thread, known.get(thread, turn + 1)):
            earlier[thread] = turn
    return earlier
