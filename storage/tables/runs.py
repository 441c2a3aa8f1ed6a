"""A schedule's runs, as they lie in the ledger and the tables beside it.

A run's conversation begins with turn 0. In it, the conversation reads the answer that made the schedule and
gets the schedule's prompt as its question. So whatever reaches that answer reaches the question too.
"""

from collections.abc import Collection

from sqlalchemy import delete, exists, or_, select

from storage import batches
from storage.schema import conversations, inbox, messages, metadata, notes, reads
from storage.sources import Source
from storage.tables import reads as reads_table
from storage.tables.ledger import Entry
from storage.transaction import Tx

FIRST_TURN = 0

m = messages.c
_IS_RUN = (m.origin == "schedule", m.kind == "question")


def made_by(tx: Tx, answers: Collection[Source]) -> list[Entry]:
    """The questions of the runs of these answers' schedules."""
    query = select(messages).where(batches.among(m.conversation), *_IS_RUN)
    return [Entry(*row) for row in batches.fetch(tx, query, _conversations(tx, answers))]


def drop_old(tx: Tx, answer: Source, kept: int) -> None:
    """Drops all rows of the runs that lead to no text and that nobody followed up, but for the newest."""
    c, r, other = conversations.c, reads.c, messages.alias()
    is_in_use = or_(other.c.origin == "slack", other.c.state.in_(("waiting", "stored")))
    query = select(m.at, m.conversation, m.thread).where(
        batches.among(m.conversation),
        *_IS_RUN,
        ~exists().where(other.c.conversation == m.conversation, is_in_use),
        ~exists().where(r.source_channel == m.channel, r.source_thread == m.thread),
        ~exists().where(inbox.c.lane == m.conversation),
        ~exists().where(notes.c.conversation == m.conversation),
        ~exists().where(c.id == m.conversation, c.dirty),
    )
    old = sorted(batches.fetch(tx, query, _conversations(tx, [answer])))[:-kept]
    ids, threads = [run.conversation for run in old], [(answer.channel, run.thread) for run in old]
    batches.run(tx, delete(conversations).where(batches.among(c.id)), ids)
    for table in metadata.sorted_tables if old else ():
        if "conversation" in table.c:
            batches.run(tx, delete(table).where(batches.among(table.c.conversation)), ids)
        elif "question" in table.c:  # what was posted for one
            in_threads = batches.among(table.c.thread, channel=table.c.channel)
            batches.run(tx, delete(table).where(in_threads), threads)


def _conversations(tx: Tx, answers: Collection[Source]) -> set[str]:
    return {read.conversation for read in reads_table.of(tx, answers) if read.turn == FIRST_TURN}
