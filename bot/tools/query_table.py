"""`query_table`: the model's SQL over the CSV files and workbooks that the conversation shows."""

import asyncio
import csv
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from decimal import Decimal
from io import StringIO

from langchain_core.tools import tool
from langgraph.prebuilt import ToolRuntime
from pydantic import BaseModel, Field

from bot.documents.tables import client
from bot.documents.tables.names import TableFile, quoted, table_files, tables_named
from bot.documents.tables.results import Cell, QueryFailure, QueryResult, UnknownTable
from bot.memory.shown_files import ShownFile
from bot.ports.failures import FileRefused, SlackFailure
from bot.tools.spec import ToolContext, ToolFailure, ToolSpec

MAX_ROWS = 200
MAX_FILES = 5  # in one query
MAX_SQL_CHARACTERS = 20_000

_ROWS_CHARACTERS = 8000
_NOTES_CHARACTERS = 3000
_CELL_CHARACTERS = 1000
_LISTS_TABLES = re.compile(
    r"\s*(show|describe)(\s+all)?(\s+tables)?[\s;]*$|.*\b(information_schema|sqlite_master)\b", re.I | re.S
)
_NO_FILES = "This conversation shows no CSV, TSV or xlsx file."
_LOOK_FURTHER = " One that lies elsewhere can be queried once `read_slack` has shown its message."


class _Arguments(BaseModel):
    sql: str = Field(description="One DuckDB SELECT, or SHOW TABLES")


def spec() -> ToolSpec:
    @tool(args_schema=_Arguments)
    async def query_table(sql: str, runtime: ToolRuntime[ToolContext]) -> str:
        """Run SQL over every row of the CSV and Excel files in this conversation, whoever posted them.
        A table is named after its file, and its sheet if there are several: Q1 Sales.csv is q1_sales.
        """
        if _LISTS_TABLES.match(sql):
            return await _listing(runtime.context, await table_files_shown(runtime.context))
        return _in_words(await run_query(runtime.context, sql, max_rows=MAX_ROWS))

    return ToolSpec(query_table, title="Querying a table")


async def run_query(context: ToolContext, sql: str, *, max_rows: int) -> QueryResult:
    """Downloads only the files whose tables the query names. Raises ToolFailure."""
    if len(sql) > MAX_SQL_CHARACTERS:
        raise ToolFailure(f"A query may have {MAX_SQL_CHARACTERS:,} characters.")
    names = set(tables_named(sql).values())
    files = await table_files_shown(context) if names else {}
    needed = {file: shown for file, shown in files.items() if any(map(file.may_hold, names))}
    if len(needed) > MAX_FILES:
        raise ToolFailure(f"One query may read {MAX_FILES} files. Split it up.")
    data, refusals = await _download(context, needed)
    try:
        result = await client.query(sql, data, max_rows=max_rows, timezone=context.timezone)
    except UnknownTable as failure:
        others = {file: shown for file, shown in files.items() if file not in needed}
        listing = _names_of(others) if needed else await _listing(context, others)
        raise ToolFailure("\n".join(filter(None, [*refusals, str(failure), listing]))) from None
    except QueryFailure as failure:
        raise ToolFailure(str(failure)) from None
    namesakes = [
        f"Another file has this name and was not read; its table is {quoted(file.stem)}."
        for file in files
        if file.name in result.files and file not in needed
    ]
    return replace(result, notes=[*namesakes, *result.notes])


async def table_files_shown(context: ToolContext) -> dict[TableFile, ShownFile]:
    shown = {each.id: each for each in await context.reader.files.all()}
    # Those with a preview in the prompt get their names first, as they did when it was written.
    named = table_files([*context.reader.files.with_questions(), *(each.file for each in shown.values())])
    return {named[key]: each for key, each in shown.items() if key in named}


async def _download(
    context: ToolContext, files: Mapping[TableFile, ShownFile]
) -> tuple[dict[TableFile, bytes], list[str]]:
    """The bytes of those that could be had, and a sentence on each of the others."""

    async def fetch(file: TableFile) -> bytes | str:
        try:
            return (await context.reader.files.download(files[file]))[1]
        except FileRefused as refusal:
            return f"{file.name} cannot be read: {refusal}."
        except SlackFailure as failure:
            return f"{file.name} cannot be read: Slack did not hand it over ({failure.code})."

    fetched = dict(zip(files, await asyncio.gather(*map(fetch, files)), strict=True))
    data = {file: found for file, found in fetched.items() if isinstance(found, bytes)}
    return data, [found for found in fetched.values() if isinstance(found, str)]


async def _listing(context: ToolContext, files: Mapping[TableFile, ShownFile]) -> str:
    if not files:
        return _NO_FILES + (_LOOK_FURTHER if "read_slack" in context.built_in_tools else "")
    every = list(files)
    data, refusals = await _download(context, {file: files[file] for file in every[-MAX_FILES:]})
    try:
        described = await client.describe(data) if data else ""
    except QueryFailure:
        return _names_of(every)
    return "\n".join(filter(None, [described, *refusals, _names_of(every[:-MAX_FILES])]))


def _names_of(files: Iterable[TableFile]) -> str:
    names = ", ".join(f"{quoted(file.stem)} ({file.name})" for file in files)
    return names and f"DESCRIBE gives the columns of: {names}."


def _in_words(result: QueryResult) -> str:
    lines, length = [_line([column.name for column in result.columns])[:_NOTES_CHARACTERS]], 0
    for row in result.rows:
        line = _line(row)
        if (length := length + len(line) + 1) + len(lines[0]) > _ROWS_CHARACTERS:
            break
        lines.append(line)
    source = f" from {', '.join(result.files)}" if result.files else ""
    heading = f"{result.total:,} row{'' if result.total == 1 else 's'}{source}"
    if (shown := len(lines) - 1) < result.total:
        heading += (
            f", of which only the first {shown} fit here. Aggregate, choose fewer columns, or use OFFSET"
        )
    notes = "\n".join(f"- {note}" for note in result.notes)
    if len(notes) > _NOTES_CHARACTERS:
        notes = f"{notes[:_NOTES_CHARACTERS]}… [Query fewer columns for the other notes.]"
    table = "\n".join([f"{heading}:", *lines])
    return (
        f"{table}\n\nHow the file was read; mention what bears on your answer:\n{notes}" if notes else table
    )


def _line(cells: Sequence[Cell]) -> str:
    text = StringIO()
    csv.writer(text).writerow(map(_written, cells))
    return text.getvalue().removesuffix("\r\n")


def _written(cell: Cell) -> str:
    match cell:
        case None:
            return "NULL"
        case Decimal():
            return f"{cell:f}"
        case float():
            return f"{cell:.15g}"
        case str() if len(cell) > _CELL_CHARACTERS:
            return f"{cell[:_CELL_CHARACTERS]}… [cut after {_CELL_CHARACTERS:,} characters]"
    return str(cell)
