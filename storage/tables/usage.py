"""Answers and tokens by channel and UTC day."""

import time
from typing import NamedTuple

from sqlalchemy import func, select

from storage import rows
from storage.schema import usage
from storage.transaction import Tx

u = usage.c
DAY_SECONDS = 86_400


class Usage(NamedTuple):
    turns: int = 0
    input_tokens: int = 0
    output_tokens: int = 0

    @property
    def tokens(self) -> int:
        return self.input_tokens + self.output_tokens


def _day(at: float) -> str:
    return time.strftime("%Y-%m-%d", time.gmtime(at))


def add(tx: Tx, channel: str, spent: Usage) -> None:
    key = {"channel": channel, "day": _day(tx.now)}
    if found := rows.find(tx, usage, **key):
        rows.change(
            tx, usage, {name: getattr(found[0], name) + n for name, n in spent._asdict().items()}, **key
        )
    else:
        rows.add(tx, usage, (*key.values(), *spent))


def recent(tx: Tx, channel: str, days: int = 1) -> Usage:
    """Today and the `days - 1` days before it."""
    sums = select(*(func.coalesce(func.sum(u[name]), 0) for name in Usage._fields))
    since = _day(tx.now - (days - 1) * DAY_SECONDS)
    return Usage(*map(int, tx.connection.execute(sums.where(u.channel == channel, u.day >= since)).one()))
