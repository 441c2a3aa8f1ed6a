"""Who erased or changed something, when, where, why and how much. Never what."""

import json
from collections.abc import Mapping
from typing import NamedTuple

from sqlalchemy import insert, select

from storage.schema import audit
from storage.transaction import Tx


class Record(NamedTuple):
    id: int
    at: float
    actor: str
    channel: str
    reason: str
    counts: Mapping[str, int]


def add(tx: Tx, actor: str, channel: str, reason: str, counts: Mapping[str, int]) -> None:
    row = {"at": tx.now, "actor": actor, "channel": channel, "reason": reason, "counts": json.dumps(counts)}
    tx.connection.execute(insert(audit), row)


def newest(tx: Tx, channel: str, limit: int, *, skip: int = 0) -> list[Record]:
    query = select(audit).where(audit.c.channel == channel).order_by(audit.c.id.desc())
    rows = tx.connection.execute(query.limit(limit).offset(skip))
    return [Record(*row)._replace(counts=json.loads(row.counts)) for row in rows]


def last_actor(tx: Tx, channel: str, reason: str) -> str | None:
    query = select(audit.c.actor).where(audit.c.channel == channel, audit.c.reason == reason)
    actor: str | None = tx.connection.scalar(query.order_by(audit.c.id.desc()).limit(1))
    return actor


def reasons_since(tx: Tx, channel: str, at: float) -> set[str]:
    return set(
        tx.connection.scalars(select(audit.c.reason).where(audit.c.channel == channel, audit.c.at > at))
    )
