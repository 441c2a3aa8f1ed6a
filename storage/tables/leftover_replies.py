"""The replies of erased answers that a deletion's notice offers to delete from Slack."""

from collections.abc import Iterable
from typing import NamedTuple

from sqlalchemy import and_, delete, exists, literal, select

from storage import rows
from storage.schema import bans, leftover_replies, replies
from storage.tables.bans import Ban
from storage.transaction import Tx

KEPT_DAYS = 7

o = leftover_replies.c


class Leftover(NamedTuple):
    channel: str
    ts: str
    quotes: bool  # it repeats what was deleted, or may do so


def add(tx: Tx, notice: str, person: str, found: Iterable[Leftover]) -> None:
    each = ((notice, reply.channel, reply.ts, person, tx.now, reply.quotes) for reply in found)
    rows.add_missing(tx, leftover_replies, each)


def in_slack(tx: Tx, notice: str, person: str) -> list[Leftover]:
    """Without those that the bot or a person has deleted since."""
    deleted = exists().where(
        bans.c.channel == o.channel, bans.c.name == literal(Ban("message", "").name) + o.ts
    )
    query = (
        select(o.channel, o.ts, o.quotes)
        .join(replies, and_(replies.c.channel == o.channel, replies.c.ts == o.ts))
        .where(o.notice == notice, o.person == person, ~replies.c.withdrawn, ~deleted)
    )
    return sorted(Leftover(*row) for row in tx.connection.execute(query))


def was_offered(tx: Tx, person: str, channel: str, ts: str) -> bool:
    return bool(rows.find(tx, leftover_replies, channel=channel, ts=ts, person=person))


def remove(tx: Tx, notice: str, person: str) -> bool:
    """Whether that person had such a notice."""
    return rows.remove(tx, leftover_replies, notice=notice, person=person)


def expire(tx: Tx) -> None:
    tx.connection.execute(delete(leftover_replies).where(o.at < tx.now - KEPT_DAYS * 86_400))
