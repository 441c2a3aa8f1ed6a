"""Names many rows in few statements. Forgetting a channel touches every question that it ever had."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from sqlalchemy import Column, ColumnElement, and_

IDS_PER_STATEMENT = 500  # within the oldest SQLite's limit on parameters


def portions(ids: Iterable[str]) -> Iterator[list[str]]:
    unique = sorted(set(ids))
    for start in range(0, len(unique), IDS_PER_STATEMENT):
        yield unique[start : start + IDS_PER_STATEMENT]


def among(
    channel: Column[str], column: Column[str], keys: Iterable[tuple[str, str]]
) -> Iterator[ColumnElement[bool]]:
    """Conditions that together select the rows with these pairs of a channel and an id."""
    by_channel = defaultdict(list)
    for name, value in keys:
        by_channel[name].append(value)
    for name, ids in by_channel.items():
        for portion in portions(ids):
            yield and_(channel == name, column.in_(portion))
