"""`send_file`: uploads a text, or a query's whole result, into the answer's thread."""

import asyncio
import re

from langchain_core.tools import tool
from langgraph.prebuilt import ToolRuntime
from pydantic import BaseModel, Field

from bot.documents.tables.results import MAX_RESULT_ROWS, QueryResult
from bot.tools import spreadsheets
from bot.tools.query_table import run_query
from bot.tools.safe_names import safe_name, split
from bot.tools.spec import ToolContext, ToolFailure, ToolSpec

MAX_ROWS = MAX_RESULT_ROWS
TIMEOUT_SECONDS = 150  # for the query, the upload and Slack's scan

TABLES = (".csv", ".tsv", ".xlsx")
# Any other name gets ".txt", since a double click might run the file or open it in a spreadsheet.
_TEXT = re.compile(
    r"\.(c|cfg|conf|cpp|cs|css|diff|go|h|html|ics|ini|java|js|jsonl?|kt|log|md|patch|php|py|r|rb|rs|rst|sh"
    r"|sql|srt|swift|tex|tf|toml|tsx?|txt|xml|ya?ml)"
)
_NOT_TEXT = re.compile(r"\.(docx?|gif|jpe?g|od[st]|pdf|png|pptx?|xlsm?|zip)")


class _Arguments(BaseModel):
    name: str = Field(description="With its ending: .csv, .xlsx, .md, .txt, .json, .py and the like")
    text: str | None = Field(None, description="The whole content; CSV for .csv or .xlsx")
    sql: str | None = Field(
        None, description="Instead of text: a query as for query_table. All rows are sent"
    )


def spec() -> ToolSpec:
    @tool(args_schema=_Arguments)
    async def send_file(
        name: str, runtime: ToolRuntime[ToolContext], text: str | None = None, sql: str | None = None
    ) -> str:
        """Upload a file into this thread, if one is asked for or a result is too long for a message."""
        if bool(text and text.strip()) == bool(sql and sql.strip()):
            raise ToolFailure("Not sent: give either `text` or `sql`.")
        name = safe_name(name)
        if sql and sql.strip():
            return await _send_result(runtime.context, name, sql)
        return await _send_text(runtime.context, name, text or "")

    return ToolSpec(send_file, title="Sending a file", timeout_seconds=TIMEOUT_SECONDS)


async def result_to_send(context: ToolContext, sql: str, max_rows: int) -> QueryResult:
    if "query_table" not in context.built_in_tools:
        raise ToolFailure("Not sent: queries are turned off here, so give the content itself.")
    result = await run_query(context, sql, max_rows=max_rows)
    if not result.total:
        raise ToolFailure("Not sent: the query gave no rows.")
    return result


async def _send_text(context: ToolContext, name: str, text: str) -> str:
    suffix = split(name)[1]
    if _NOT_TEXT.fullmatch(suffix):
        raise ToolFailure(f"Not sent: a {suffix} file cannot be made. Send text (.md, .txt), .csv or .xlsx.")
    if not (suffix in TABLES or _TEXT.fullmatch(suffix)):
        name = safe_name(f"{name}.txt")
    data = await asyncio.to_thread(_from_text, text, suffix)
    await context.send_file(name, data)
    return _sent(name, f"{len(data):,} bytes")


def _from_text(text: str, suffix: str) -> bytes:
    if suffix not in TABLES:
        return text.encode(errors="replace")
    rows, delimiter = spreadsheets.read_text(text, "\t,;" if suffix == ".tsv" else ",;\t")
    if not any(map(any, rows)):
        raise ToolFailure("Not sent: the text has no cells.")
    if suffix == ".xlsx":
        return spreadsheets.as_workbook(spreadsheets.with_numbers(rows))
    # Semicolons stay, since Excel expects them where numbers have a decimal comma.
    return spreadsheets.as_csv(rows, "\t" if suffix == ".tsv" else ";" if delimiter == ";" else ",")


async def _send_result(context: ToolContext, name: str, sql: str) -> str:
    if not (suffix := split(name)[1]):
        name, suffix = f"{name}.csv", ".csv"
    if suffix not in TABLES:
        raise ToolFailure("Not sent: a query's result can be sent as .csv, .tsv or .xlsx.")
    result = await result_to_send(context, sql, MAX_ROWS)
    if result.total > len(result.rows):
        raise ToolFailure(
            f"Not sent: the result has {result.total:,} rows, and only {len(result.rows):,} fit in a file. "
            "Select fewer rows or columns, or send it in parts."
        )
    header = [column.name for column in result.columns]
    rows: spreadsheets.Rows = [header, *result.rows]
    if suffix == ".xlsx":
        data = await asyncio.to_thread(spreadsheets.as_workbook, rows)
    else:
        data = await asyncio.to_thread(spreadsheets.as_csv, rows, "\t" if suffix == ".tsv" else ",")
    await context.send_file(name, data)
    source = f"; from {', '.join(result.files)}" if result.files else ""
    sent = _sent(name, f"rows: {result.total:,}; columns: {', '.join(header)}{source}")
    return "\n".join([sent, *result.notes])


def _sent(name: str, facts: str) -> str:
    return f"Sent {name} ({facts}). It is in this thread, below the answer, and needs no link."
