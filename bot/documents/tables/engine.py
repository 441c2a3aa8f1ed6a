"""Runs one read-only statement in a DuckDB that lives in memory and can reach nothing outside it."""

import re
import threading
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

import duckdb

from bot.documents.content import MEGABYTE
from bot.documents.tables.columns import Column
from bot.documents.tables.loading import Table
from bot.documents.tables.names import quoted
from bot.documents.tables.results import QueryFailure, UnknownTable

MAX_MEMORY_MB = 512
MAX_RESULT_CHARACTERS = 20 * MEGABYTE

_SETTINGS: dict[str, Any] = {
    # Each thread reserves address space, which the child's limit counts, and one thread keeps rows in order.
    "threads": 1,
    "async_threads": 0,
    "memory_limit": f"{MAX_MEMORY_MB}MB",
    "temp_directory": "",  # else a large sort would spill the table to the disk
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "allow_persistent_secrets": False,
    "python_enable_replacements": False,
}
_READING = (duckdb.StatementType.SELECT, duckdb.StatementType.MULTI)  # a PIVOT counts as MULTI
_ONLY_READING = "Give exactly one SELECT statement. The tables cannot be changed."
_ASK_LESS = "Check its joins, or ask for less."
_NEEDS_ALL = re.compile(r"\b(describe|show|summarize)\b|\*\s*from\b", re.I)
_BATCH = 2048


class _Unread(Exception):
    """The query needs a column that it does not name, or failed in a way that such a column may explain."""


def run(
    sql: str, tables: Mapping[str, Table], **limits: Any
) -> tuple[dict[str, Any], dict[str, list[Column]]]:
    """The result, and the columns that were loaded. Tables are by the names that the query uses.

    Typing columns takes most of the time, so the first try has only those that the query names. The others
    raise an error when they are used. Raises QueryFailure.
    """
    if not _NEEDS_ALL.search(sql):
        named = {
            name: table.columns([c.name for c in table.saved if quoted(c.name)[1:-1].lower() in sql.lower()])
            for name, table in tables.items()
        }
        with suppress(_Unread):
            return _run(sql, tables, named, **limits), named
    every = {name: table.columns() for name, table in tables.items()}
    return _run(sql, tables, every, **limits), every


def _run(
    sql: str,
    tables: Mapping[str, Table],
    columns: Mapping[str, Sequence[Column]],
    *,
    max_rows: int,
    seconds: float,
    timezone: str,
) -> dict[str, Any]:
    with duckdb.connect(":memory:", config=_SETTINGS) as database:
        with suppress(duckdb.Error):  # it is the asker's, if Slack gave one that DuckDB knows
            database.execute("SET TimeZone = ?", [timezone or "UTC"])
        database.execute("SET enable_external_access = false; SET lock_configuration = true")
        timer, is_partial = threading.Timer(seconds, database.interrupt), False
        try:
            if [statement.type in _READING for statement in database.extract_statements(sql)] != [True]:
                raise QueryFailure(_ONLY_READING)
            database.execute("CREATE SCHEMA loaded")
            for name, table in tables.items():
                is_partial |= _create(database, name, table, columns[name])
            database.execute("BEGIN TRANSACTION READ ONLY")
            timer.start()
            return _fetch(database.execute(sql), max_rows)
        except duckdb.Error as error:
            if timer.finished.is_set() or isinstance(error, duckdb.InterruptException):
                raise QueryFailure(f"The query was stopped after {seconds:g} seconds. {_ASK_LESS}") from None
            if isinstance(error, duckdb.OutOfMemoryException):
                raise QueryFailure(f"The query needs more than {MAX_MEMORY_MB} MB. {_ASK_LESS}") from None
            raise _Unread if is_partial else _failure(error) from None
        except (OverflowError, TypeError, ValueError):
            raise QueryFailure("The query or its result has a value that is out of range.") from None
        finally:
            timer.cancel()


def _create(database: duckdb.DuckDBPyConnection, name: str, table: Table, columns: Sequence[Column]) -> bool:
    """Each column goes in as one string, which needs no file and no data frame. Whether any was left out."""
    split = [f"unnest(string_split(?, chr(0))) AS c{place}" for place in range(len(columns))]
    cast = [f"CAST(nullif(c{place}, '') AS {c.sql_type}) AS c{place}" for place, c in enumerate(columns)]
    rows = (
        f"SELECT {', '.join(cast)} FROM (SELECT {', '.join(split)})"
        if columns
        else f"FROM range({table.row_count})"
    )
    values = ["\0".join(column.values) for column in columns]
    database.execute(f"CREATE OR REPLACE TABLE loaded.{quoted(name)} AS {rows}", values)
    loaded = {column.name: f"c{place}" for place, column in enumerate(columns)}
    shown = dict.fromkeys((cells.name for cells in table.saved), "error('unread')::VARCHAR") | loaded
    listed = ", ".join(f"{source} AS {quoted(column)}" for column, source in shown.items())
    database.execute(f"CREATE OR REPLACE VIEW {quoted(name)} AS SELECT {listed} FROM loaded.{quoted(name)}")
    return len(shown) > len(loaded)


def _fetch(cursor: duckdb.DuckDBPyConnection, max_rows: int) -> dict[str, Any]:
    columns = [(name, str(sql_type)) for name, sql_type, *_ in cursor.description]
    rows: list[Sequence[object]] = []
    total = characters = 0
    while batch := cursor.fetchmany(_BATCH):
        total += len(batch)
        for row in batch[: max_rows - len(rows)]:
            cells = [cell if cell is None or isinstance(cell, int | float) else _text(cell) for cell in row]
            characters += sum(len(cell) if isinstance(cell, str) else 8 for cell in cells)
            if characters > MAX_RESULT_CHARACTERS:
                max_rows = len(rows)
                break
            rows.append(cells)
    return {"columns": columns, "rows": rows, "total": total}


def _text(cell: object) -> str:
    """Without Python's spelling of what is inside a list or a struct."""
    if isinstance(cell, list | tuple):
        return f"[{', '.join(map(_text, cell))}]"
    if isinstance(cell, dict):
        return "{" + ", ".join(f"{key}: {_text(value)}" for key, value in cell.items()) + "}"
    return "NULL" if cell is None else str(cell)


def _failure(error: duckdb.Error) -> QueryFailure:
    if isinstance(error, duckdb.PermissionException):
        return UnknownTable("SQL cannot reach files or the network. Name a table after FROM.")
    if isinstance(error, duckdb.TransactionException):
        return QueryFailure(_ONLY_READING)
    if missing := re.match(r"Catalog Error: Table with name (.*) does not exist", str(error)):
        return UnknownTable(f"There is no table {missing[1]}.")
    # The list of a function's signatures would crowd out what helps.
    return QueryFailure(re.sub(r"(?s)\s*Candidate functions:.*?(?=\n\n|\Z)", "", str(error))[:1500].strip())
