"""Answers, tokens and dollars by channel, UTC day and model.

Dollars are decimal strings, added up here, since SQLite has no exact type for them.
"""

import time
from collections.abc import Mapping
from decimal import Decimal
from typing import NamedTuple

from storage import rows
from storage.schema import usage
from storage.transaction import Row, Tx

u = usage.c
DAY_SECONDS = 86_400
UNKNOWN_MODEL = ""  # of the rows from before schema 0004


class Usage(NamedTuple):
    turns: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cache_read_tokens: int = 0  # these two are parts of the input
    cache_write_tokens: int = 0
    estimated_tokens: int = 0  # the provider gave no figure for them
    unpriced_tokens: int = 0  # `dollars` leaves them out
    dollars: Decimal = Decimal()

    @property
    def tokens(self) -> int:
        return self.input_tokens + self.output_tokens


class Entry(NamedTuple):
    channel: str
    day: str
    model: str
    used: Usage


def total(*parts: Usage) -> Usage:
    return Usage._make(map(sum, zip(Usage(), *parts, strict=True)))


def with_answer(by_model: Mapping[str, Usage]) -> Mapping[str, Usage]:
    """A turn's answer counts for the last of its models, which gave it."""
    return {**by_model, **{model: used._replace(turns=1) for model, used in list(by_model.items())[-1:]}}


def first_day(now: float, days: int = 1) -> str:
    """Of the last `days` days, today included."""
    return time.strftime("%Y-%m-%d", time.gmtime(now - (days - 1) * DAY_SECONDS))


def add(tx: Tx, channel: str, by_model: Mapping[str, Usage]) -> None:
    for model, spent in by_model.items():
        key = {"channel": channel, "day": first_day(tx.now), "model": model}
        found = rows.find(tx, usage, **key)
        new = total(spent, *map(_used, found))
        values = new._asdict() | {"dollars": f"{new.dollars:f}"}
        if found:
            rows.change(tx, usage, values, **key)
        else:
            rows.add(tx, usage, (key | values).values())


def today(tx: Tx, channel: str) -> Usage:
    return total(*map(_used, rows.find(tx, usage, channel=channel, day=first_day(tx.now))))


def entries(tx: Tx, since: str, until: str | None = None, channel: str | None = None) -> list[Entry]:
    """Both days are included."""
    query = usage.select().where(u.day.between(since, until or "9999"), *rows.given(usage, channel=channel))
    return [Entry(row.channel, row.day, row.model, _used(row)) for row in tx.connection.execute(query)]


def _used(row: Row) -> Usage:
    return Usage._make((*row[3:-1], Decimal(row.dollars)))
