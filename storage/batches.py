"""Names many rows in few statements. Forgetting a channel touches every question that it ever had."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

from sqlalchemy import Column, ColumnElement, Executable, and_, bindparam

from storage.transaction import Row, Tx

IDS_PER_STATEMENT = 500  # within the oldest SQLite's limit on parameters

Keys = Iterable[str] | Iterable[tuple[str, str]]  # ids, or pairs of a channel and an id


def among(column: Column[str], *, channel: Column[str] | None = None) -> ColumnElement[bool]:
    """The condition that `fetch` and `run` fill in with their keys, which are pairs if it has a `channel`."""
    listed = column.in_(bindparam("ids", expanding=True))
    return listed if channel is None else and_(channel == bindparam("in_channel"), listed)


def fetch(tx: Tx, query: Executable, keys: Keys, /, **parameters: Any) -> list[Row]:
    return list(stream(tx, query, keys, **parameters))


def stream(tx: Tx, query: Executable, keys: Keys, /, **parameters: Any) -> Iterator[Row]:
    for some in _portions(keys):
        yield from tx.connection.execute(query, some | parameters).all()


def run(tx: Tx, statement: Executable, keys: Keys, /, **parameters: Any) -> None:
    for some in _portions(keys):
        tx.connection.execute(statement, some | parameters)


def _portions(keys: Keys) -> Iterator[dict[str, Any]]:
    by_channel = defaultdict[str | None, set[str]](set)
    for key in keys:
        channel, value = (None, key) if isinstance(key, str) else key
        by_channel[channel].add(value)
    for channel, values in by_channel.items():
        ids, place = sorted(values), {} if channel is None else {"in_channel": channel}
        for start in range(0, len(ids), IDS_PER_STATEMENT):
            yield {"ids": ids[start : start + IDS_PER_STATEMENT], **place}
