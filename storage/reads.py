"""At which turn each conversation first read something from outside itself."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

from sqlalchemy import ColumnElement, and_, delete, select, update

from storage.bans import Ban, Source
from storage.batches import among
from storage.conversations import Thread
from storage.schema import reads
from storage.transaction import Tx

r = reads.c


class Read(NamedTuple):
    reader: Thread
    source: Source
    turn: int


def _where(tx: Tx, *conditions: ColumnElement[bool]) -> list[Read]:
    rows = tx.connection.execute(select(reads).where(*conditions))
    return [Read(Thread(*row[:2]), Source(*row[2:8]), row.turn) for row in rows]


def _of(sources: Collection[Source]) -> Iterator[ColumnElement[bool]]:
    for kind in {source.kind for source in sources}:
        keys = ((source.channel, source.id) for source in sources if source.kind == kind)
        yield from (and_(some, r.source_kind == kind) for some in among(r.source_channel, r.source_id, keys))


def record(tx: Tx, reader: Thread, turn: int, sources: Collection[Source]) -> None:
    rows = [dict(zip(r.keys(), (*reader, *source, turn), strict=True)) for source in sources]
    if rows:
        tx.connection.execute(tx.insert(reads).on_conflict_do_nothing(), rows)


def of(tx: Tx, sources: Collection[Source]) -> list[Read]:
    return [read for some in _of(sources) for read in _where(tx, some)]


def by(tx: Tx, reader: Thread) -> list[Read]:
    return _where(tx, r.channel == reader.channel, r.thread == reader.root)


def from_thread(tx: Tx, thread: Thread) -> list[Read]:
    return _where(tx, r.source_channel == thread.channel, r.source_thread == thread.root)


def under(tx: Tx, ban: Ban) -> list[Read]:
    """The reads of the posts or the file that a ban names. Answers are reached through their questions."""
    conditions = ban.conditions(
        channel=r.source_channel, ts=r.source_id, thread=r.source_thread, author=r.source_author
    )
    return _where(tx, *conditions, r.source_kind == ("file" if ban.scope == "file" else "post"))


def drop(tx: Tx, sources: Collection[Source]) -> None:
    """For sources whose trace has been followed, so that forgetting them again reaches no newer answer."""
    for some in _of(sources):
        tx.connection.execute(delete(reads).where(some))


def revise(tx: Tx, source: Source, since: str) -> None:
    """A read of a revision before `since` stays as it is, for the next check against Slack to find."""
    current = update(reads).where(*_of([source]), r.source_revision >= since)
    tx.connection.execute(current, {"source_revision": source.revision})
