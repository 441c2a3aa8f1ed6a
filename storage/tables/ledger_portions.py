"""The ledger for an erasure that is too large to load: in portions of limited size, or as plain tuples."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from typing import Any

from sqlalchemy import ColumnElement, and_, bindparam, case, delete, func, or_, select

from storage import batches, rows
from storage.schema import conversations, messages, reads
from storage.sources import Source
from storage.tables.bans import Ban
from storage.tables.ledger import Entry
from storage.tables.reads import Read, reads_in
from storage.transaction import Tx

c, m, r = conversations.c, messages.c, reads.c

_IS_WRITTEN = or_(m.kind == "answer", m.origin == "schedule")  # as in `ledger.answers_since`
_SINCE = (batches.among(m.conversation), m.turn >= bindparam("turn"), _IS_WRITTEN, ~m.traced)
_ANSWERS = select(messages).where(*_SINCE).limit(bindparam("limit"))
_READS_IT = and_(
    r.source_channel == m.channel,
    r.source_id == m.ts,
    r.source_kind == case((m.kind == "answer", "answer"), else_="post"),
)
_READERS = select(r.conversation, r.turn).select_from(messages).join(reads, _READS_IT).where(*_SINCE)
_HOLDING_TEXT = select(m.conversation).where(batches.among(m.conversation), m.state == "stored").distinct()
_POSTED_AT = case((r.source_kind == "post", r.source_id.cast(m.at.type)))  # a file's id is no number


def _unindexed(column: ColumnElement[str]) -> ColumnElement[str]:
    """Through that column's index, each portion would go through all of a person's or a channel's rows."""
    return column + ""


def _rows(ban: Ban) -> list[ColumnElement[bool]]:
    return ban.conditions(channel=m.channel, ts=m.ts, thread=m.thread, author=m.author)


def _questions(ban: Ban, until: float) -> list[ColumnElement[bool]]:
    return [*_rows(ban), m.kind == "question", ~m.traced, m.at <= until]


def _posts(ban: Ban) -> list[ColumnElement[bool]]:
    named = ban.conditions(
        channel=r.source_channel, ts=r.source_id, thread=r.source_thread, author=r.source_author
    )
    return [*named, r.source_kind == "post"]


def _posts_until(ban: Ban, until: float) -> list[ColumnElement[bool]]:
    return [*_posts(ban), until >= _POSTED_AT]


def newest_question(tx: Tx, ban: Ban) -> float:
    return tx.connection.scalar(select(func.max(m.at)).where(*_rows(ban))) or 0.0


def newest_post_read(tx: Tx, ban: Ban) -> float:
    return float(tx.connection.scalar(select(func.max(r.source_id)).where(*_posts(ban))) or 0)


def channels_under(tx: Tx, ban: Ban) -> list[str]:
    return list(tx.connection.scalars(select(m.channel).where(*_rows(ban)).distinct()))


def any_questions(tx: Tx, ban: Ban, until: float, limit: int) -> list[Entry]:
    query = select(messages).where(*_questions(ban, until)).limit(limit)
    return [Entry(*row) for row in tx.connection.execute(query)]


def newest_questions(tx: Tx, ban: Ban, until: float, before: str | None, limit: int) -> list[Entry]:
    """Newest first, for a ban that names one channel. `before` is a ts."""
    named = ban.conditions(channel=m.channel, ts=m.ts, thread=m.thread, author=_unindexed(m.author))
    query = select(messages).where(*named, m.kind == "question", ~m.traced, m.at <= until)
    query = query if before is None else query.where(m.ts < before)
    return [Entry(*row) for row in tx.connection.execute(query.order_by(m.ts.desc()).limit(limit))]


def any_reads(tx: Tx, ban: Ban, until: float, limit: int) -> list[Read]:
    """Of the posts that the ban names."""
    return reads_in(tx.connection.execute(select(reads).where(*_posts_until(ban, until)).limit(limit)))


def any_answers(tx: Tx, ids: Collection[str], turn: int, limit: int) -> list[Entry]:
    """From that turn on, and not traced yet."""
    return [Entry(*row) for row in batches.fetch(tx, _ANSWERS, ids, turn=turn, limit=limit)]


def live_among(tx: Tx, ids: Collection[str]) -> set[str]:
    """The conversations that hold text, or in which a turn has begun and not ended."""
    running = set(tx.connection.scalars(select(c.id).where(c.running > 0)))
    return {row.conversation for row in batches.fetch(tx, _HOLDING_TEXT, ids)} | running.intersection(ids)


def drop_reads_since(tx: Tx, ids: Collection[str], turn: int, ban: Ban, until: float) -> set[str]:
    """These conversations' reads, from that turn on, of the banned posts. Returns the posts' authors."""
    named = ban.conditions(
        channel=_unindexed(r.source_channel),
        ts=r.source_id,
        thread=r.source_thread,
        author=_unindexed(r.source_author),
    )
    these = (
        batches.among(r.conversation),
        r.turn >= turn,
        r.source_kind == "post",
        *named,
        until >= _POSTED_AT,
    )
    query = select(r.source_author).where(*these).distinct()
    authors = {ban.id} if ban.scope == "author" else {author for (author,) in batches.fetch(tx, query, ids)}
    batches.run(tx, delete(reads).where(*these), ids if authors else ())
    return authors


def first_readers(tx: Tx, ban: Ban, until: float, reads_until: float) -> Iterator[tuple[str, int]]:
    """Each conversation and turn that first read a post which the ban names."""
    asked = select(m.conversation, m.turn).where(*_questions(ban, until), m.turn.is_not(None))
    yield from tx.connection.execute(asked)
    yield from tx.connection.execute(select(r.conversation, r.turn).where(*_posts_until(ban, reads_until)))


def next_readers(tx: Tx, turns: Mapping[str, int]) -> Iterator[tuple[str, int]]:
    """Each conversation and turn that first read an answer of these conversations, from their turns on."""
    by_turn = defaultdict(list)
    for conversation, turn in turns.items():
        by_turn[turn].append(conversation)
    for turn, ids in by_turn.items():
        yield from batches.stream(tx, _READERS, ids, turn=turn)


def count_held_questions(tx: Tx, ban: Ban, until: float) -> dict[str, int]:
    """By channel."""
    held = (*_questions(ban, until), m.state.in_(("stored", "waiting")))
    found: Any = tx.connection.execute(select(m.channel, func.count()).where(*held).group_by(m.channel))
    return dict(found.all())


def entry_for(tx: Tx, source: Source) -> Entry | None:
    """It leaves packs alone: no trace runs through what they hold."""
    kind = "answer" if source.kind == "answer" else "question"
    return next(
        (Entry(*row) for row in rows.find(tx, messages, channel=source.channel, ts=source.id, kind=kind)),
        None,
    )


def held_in(tx: Tx, ids: Collection[str]) -> Iterator[Entry]:
    """The conversations' stored and waiting messages."""
    query = select(messages).where(batches.among(m.conversation), m.state.in_(("stored", "waiting")))
    return (Entry(*row) for row in batches.stream(tx, query, ids))


def channels_of(tx: Tx, ids: Collection[str]) -> set[str]:
    return {
        row.channel
        for row in batches.stream(tx, select(c.channel).where(batches.among(c.id)).distinct(), ids)
    }
