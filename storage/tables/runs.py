"""A schedule's runs, as they lie in the ledger and the tables beside it.

A run's conversation begins with turn 0. In it, the conversation reads the answer that made the schedule and
gets the schedule's prompt as its question. So whatever reaches that answer reaches the question too.
"""

from collections.abc import Collection

from sqlalchemy import delete, exists, or_, select

from storage import batches
from storage.schema import conversations, inbox, messages, notes, reads, replies, threads
from storage.sources import Source
from storage.tables import reads as reads_table
from storage.tables.ledger import Entry
from storage.transaction import Tx

FIRST_TURN = 0

m = messages.c
_IS_RUN = (m.origin == "schedule", m.kind == "question")


def made_by(tx: Tx, answers: Collection[Source]) -> list[Entry]:
    """The questions of the runs of these answers' schedules."""
    readers = {read.conversation for read in reads_table.of(tx, answers) if read.turn == FIRST_TURN}
    query = select(messages).where(batches.among(m.conversation), *_IS_RUN)
    return [Entry(*row) for row in batches.fetch(tx, query, readers)]


def drop_old(tx: Tx, channel: str, kept: int) -> None:
    """Drops all rows of the runs that lead to no text and that nobody followed up, but for the newest."""
    c, r, other = conversations.c, reads.c, messages.alias()
    is_in_use = or_(other.c.origin == "slack", other.c.state.in_(("waiting", "stored")))
    unused = select(m.conversation, m.thread).where(
        m.channel == channel,
        *_IS_RUN,
        ~exists().where(other.c.conversation == m.conversation, is_in_use),
        ~exists().where(r.source_channel == m.channel, r.source_thread == m.thread),
        ~exists().where(inbox.c.lane == m.conversation),
        ~exists().where(notes.c.conversation == m.conversation),
        ~exists().where(c.id == m.conversation, c.dirty),
    )
    old = tx.connection.execute(unused.order_by(m.at.desc()).offset(kept)).all()
    for column in (m.conversation, r.conversation, threads.c.conversation, c.id):
        batches.run(tx, delete(column.table).where(batches.among(column)), [row.conversation for row in old])
    in_threads = batches.among(replies.c.thread, channel=replies.c.channel)
    batches.run(tx, delete(replies).where(in_threads), [(channel, row.thread) for row in old])
