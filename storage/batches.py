"""Names many rows in few statements. Forgetting a channel touches every question that it ever had."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

from sqlalchemy import Column, ColumnElement, Executable, and_, bindparam

from storage.transaction import Row, Tx

IDS_PER_STATEMENT = 500  # within the oldest SQLite's limit on parameters

Keys = Iterable[tuple[str, str]]  # pairs of a channel and an id


def among(channel: Column[str], column: Column[str]) -> ColumnElement[bool]:
    """The condition that `fetch` and `run` fill in with their keys."""
    return and_(channel == bindparam("in_channel"), column.in_(bindparam("ids", expanding=True)))


def fetch(tx: Tx, query: Executable, keys: Keys, /, **parameters: Any) -> list[Row]:
    return [row for some in _portions(keys) for row in tx.connection.execute(query, some | parameters)]


def run(tx: Tx, statement: Executable, keys: Keys, /, **parameters: Any) -> None:
    for some in _portions(keys):
        tx.connection.execute(statement, some | parameters)


def _portions(keys: Keys) -> Iterator[dict[str, Any]]:
    by_channel = defaultdict(list)
    for channel, value in sorted(set(keys)):
        by_channel[channel].append(value)
    for channel, ids in by_channel.items():
        for start in range(0, len(ids), IDS_PER_STATEMENT):
            yield {"in_channel": channel, "ids": ids[start : start + IDS_PER_STATEMENT]}
