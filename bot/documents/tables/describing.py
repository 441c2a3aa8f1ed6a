"""Tables in words, for the model."""

import csv
from collections.abc import Iterable, Sequence
from io import StringIO

from bot.documents.tables.columns import Column
from bot.documents.tables.loading import Table
from bot.documents.tables.names import quoted

FIRST_ROWS = 5
_MAX_CELL = 200
_MAX_COLUMNS = 100


def heading(table: Table) -> str:
    sheet = f" (sheet {table.sheet})" if table.sheet else ""
    columns = [f"{quoted(column.name)} {column.sql_type}" for column in table.columns()]
    if (more := len(columns) - _MAX_COLUMNS) > 0:
        columns[_MAX_COLUMNS:] = [f"and {more} more, which DESCRIBE lists"]
    rows = f"{table.row_count:,} row{'' if table.row_count == 1 else 's'}"
    return f"Table {quoted(table.name)}{sheet}, {rows}: {', '.join(columns)}"


def notes(table: Table, columns: Iterable[Column]) -> list[str]:
    return [*table.notes, *(note for column in columns for note in column.notes)]


def summary(table: Table) -> str:
    return "\n".join([heading(table), *(f"- {note}" for note in notes(table, table.columns()))])


def first_rows(table: Table) -> str:
    columns = table.columns()[:_MAX_COLUMNS]
    rows = zip(*([column.name, *column.values[:FIRST_ROWS]] for column in columns), strict=True)
    return _as_csv(
        [cell if len(cell) <= _MAX_CELL else f"{cell[:_MAX_CELL]}…" for cell in row] for row in rows
    )


def _as_csv(rows: Iterable[Sequence[str]]) -> str:
    text = StringIO()
    csv.writer(text, lineterminator="\n").writerows(rows)
    return text.getvalue().rstrip("\n")
