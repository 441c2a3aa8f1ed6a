"""What a query yields, and its way through the pipe."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from decimal import Decimal
from typing import Any, Literal, NamedTuple

MAX_RESULT_ROWS = 250_000

Cell = bool | int | Decimal | float | date | datetime | str | None
Kind = Literal["number", "date", "boolean", "text"]

# By DuckDB's name for the type. A value of any other type stays text.
_TYPES: dict[str, tuple[Kind, Callable[[Any], Cell]]] = {
    **{
        f"{sign}{size}": ("number", int)
        for sign in ("", "U")
        for size in ("TINYINT", "SMALLINT", "INTEGER", "BIGINT", "HUGEINT")
    },
    "DECIMAL": ("number", Decimal),
    "FLOAT": ("number", float),
    "DOUBLE": ("number", float),
    "BOOLEAN": ("boolean", bool),
    "DATE": ("date", date.fromisoformat),
    "TIMESTAMP": ("date", datetime.fromisoformat),
    "TIMESTAMP WITH TIME ZONE": ("date", datetime.fromisoformat),
}


class QueryFailure(Exception):
    """The message is for the model. It may quote a table, so it is never logged."""


class UnknownTable(QueryFailure):
    pass


class Column(NamedTuple):
    name: str
    kind: Kind


@dataclass(frozen=True, repr=False)
class QueryResult:
    columns: Sequence[Column]
    rows: Sequence[Sequence[Cell]]
    total: int  # how many rows the query gave, of which `rows` are the first
    files: Sequence[str] = ()  # the names of those whose tables it read
    notes: Sequence[str] = ()  # sentences on how those tables were read


def result_from(reply: dict[str, Any]) -> QueryResult:
    types = [_TYPES.get(re.sub(r"\(.*\)$", "", sql_type), ("text", str)) for _, sql_type in reply["columns"]]
    columns = [Column(name, kind) for (name, _), (kind, _) in zip(reply["columns"], types, strict=True)]
    readers = [read for _, read in types]
    rows = [tuple(map(_typed, row, readers)) for row in reply["rows"]]
    return QueryResult(columns, rows, reply["total"], reply["files"], reply["notes"])


def _typed(value: object, read: Callable[[Any], Cell]) -> Cell:
    try:
        return None if value is None else read(value)
    except ValueError:  # DuckDB has dates that Python has not
        return str(value)
