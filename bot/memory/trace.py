"""Follows what came from a message: every answer in a conversation from the turn at which it first
read the message, and so on through whoever read those answers."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from bot.memory.gate import Reader, source_of_entry
from storage import ledger, reads
from storage.bans import Source
from storage.conversations import Thread
from storage.ledger import Entry
from storage.transaction import Tx


@dataclass
class Reach:
    first_turn: dict[Thread, int] = field(default_factory=dict)
    answers: set[Entry] = field(default_factory=set)  # trimmed and unfinished ones too


def readers_of(tx: Tx, source: Source) -> list[Reader]:
    """The other conversations that read it. Its own has a row in the ledger instead."""
    return [Reader(read.reader, read.turn) for read in reads.of(tx, source)]


def own_readers(entries: Iterable[Entry]) -> list[Reader]:
    return [Reader(entry.thread, entry.turn) for entry in entries if entry.turn is not None]


def follow(tx: Tx, readers: Iterable[Reader]) -> Reach:
    reach = Reach()
    pending = sorted(readers, key=lambda reader: -reader.turn)
    while pending:
        thread, turn = pending.pop()
        if turn >= reach.first_turn.get(thread, turn + 1):
            continue
        reach.first_turn[thread] = turn
        for answer in set(ledger.answers_since(tx, thread, turn)) - reach.answers:
            reach.answers.add(answer)
            pending += readers_of(tx, source_of_entry(answer))
    return reach
