"""Moves the rows of conversations that lead to no text into packs."""

from collections.abc import Collection, Iterator
from functools import cache

from sqlalchemy import ColumnElement, Select, Table, bindparam, delete, exists, func, or_, select

from storage import batches, rows, schema
from storage.schema import conversations, leftover_replies, messages, pack_keys, packs, reads, replies
from storage.tables import preferences
from storage.tables.packs import people
from storage.tables.packs.contents import TABLES, Contents, Record
from storage.transaction import Tx

PACK_MESSAGES = 64  # fewer compress badly, and more would make a look-up that unpacks them slow

c, m, r = conversations.c, messages.c, reads.c


def plan(tx: Tx, channel: str, most: int) -> list[list[str]]:
    """The conversations for up to so many full packs, oldest first."""
    planned: list[list[str]] = []
    filling: list[str] = []
    size = 0
    found = tx.connection.execute(_candidates(), {"channel": channel, "limit": most * PACK_MESSAGES})
    for conversation, count in found:
        filling.append(conversation)
        if (size := size + count) >= PACK_MESSAGES:
            planned.append(filling)
            filling, size = [], 0
    return planned[:most]


def pack(tx: Tx, planned: Collection[str]) -> None:
    """Those of them that are still dormant. An erasure under way may yet need any row."""
    still = [row.id for row in batches.fetch(tx, _still_dormant(), planned)]
    if not still or rows.find(tx, schema.inbox, kind="erasure"):
        return
    held: dict[str, list[Record]] = {}
    for table in TABLES:
        if table is replies:
            threads = [(row["channel"], row["thread"]) for row in held["threads"]]
            held[table.name] = _take(
                tx, table, batches.among(table.c.thread, channel=table.c.channel), threads
            )
        else:
            held[table.name] = _take(tx, table, batches.among(table.c.get("conversation", c.id)), still)
    readers = {row["person"] for row in held["preference_reads"]}
    contents = Contents(held, {person: preferences.saved_at(tx, person) or 0 for person in readers})
    newest = max(row["at"] for row in held["messages"])
    number = rows.add_numbered(tx, packs, {"newest": newest, "contents": contents.encoded(), "given_up": ""})
    rows.add_missing(tx, pack_keys, ((key, number) for key in contents.all_keys()))
    _note_people(tx, held)


def _take(tx: Tx, table: Table, condition: ColumnElement[bool], keys: batches.Keys) -> list[Record]:
    found = batches.fetch(tx, select(table).where(condition), keys)
    batches.run(tx, delete(table).where(condition), keys)
    return [row._asdict() for row in found]


def _note_people(tx: Tx, held: dict[str, list[Record]]) -> None:
    questions = [row for row in held["messages"] if row["kind"] == "question"]
    posts = [(row["author"], row["at"]) for row in questions if not row["traced"]]
    posts += [
        (row["source_author"], float(row["source_id"]))
        for row in held["reads"]
        if row["source_kind"] == "post"
    ]
    people.note(tx, asked=[(row["author"], row["at"]) for row in questions], posted=posts)


def _is_dormant() -> list[ColumnElement[bool]]:
    """It holds no text, no trace can run into it or on through it, and no other table names it."""
    own, source = messages.alias().c, messages.alias().c
    is_read = exists().where(
        r.source_channel == own.channel, r.source_id == own.ts, r.source_kind == "answer"
    )
    is_in_use = or_(own.state.in_(("waiting", "stored")), own.origin != "slack", is_read)
    # The model wrote a run's question, so a trace runs through that as through an answer.
    is_run = exists().where(
        source.channel == r.source_channel, source.ts == r.source_id, source.origin != "slack"
    )
    return [
        ~or_(c.running.is_not(None), c.dirty),  # in this form, SQLite picks neither column's index
        ~exists().where(own.conversation == c.id, is_in_use),
        ~exists().where(r.conversation == c.id, or_(r.source_kind == "answer", is_run)),
        *(c.id.not_in(ids.where(ids.selected_columns[0].is_not(None))) for ids in _named_elsewhere()),
    ]


def _named_elsewhere() -> Iterator[Select[str]]:
    """Whatever joins such a table with the ledger would miss a packed row."""
    for table in schema.metadata.sorted_tables:
        if table not in TABLES:
            yield from (select(table.c[name]) for name in ("conversation", "lane") if name in table.c)
    t, posted, left = schema.threads.c, replies.c, leftover_replies.c
    is_on_offer = (posted.channel == left.channel, posted.ts == left.ts)
    yield select(t.conversation).where(*is_on_offer, t.channel == posted.channel, t.thread == posted.thread)


@cache
def _candidates() -> Select[str, int]:
    given_up = (
        select(m.conversation, func.count().label("size"), func.min(m.at).label("began"))
        .where(m.channel == bindparam("channel"), m.state.in_(("trimmed", "erased")))
        .group_by(m.conversation)
        .subquery()
    )
    query = select(c.id, given_up.c.size).join(given_up, given_up.c.conversation == c.id)
    return query.where(*_is_dormant()).order_by(given_up.c.began).limit(bindparam("limit"))


@cache
def _still_dormant() -> Select[str]:
    return select(c.id).where(batches.among(c.id), *_is_dormant())
