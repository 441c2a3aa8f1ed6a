"""`chart`: draws a query's result, or a few given values, in the answer's thread."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, time
from decimal import Decimal

from langchain_core.tools import tool
from langgraph.prebuilt import ToolRuntime
from pydantic import BaseModel, ConfigDict, Field

from bot.documents.tables.results import Cell, QueryResult
from bot.ports.charts import Chart, Kind, ShownChart, Value
from bot.tools.send_file import result_to_send
from bot.tools.spec import ToolContext, ToolFailure, ToolSpec
from bot.tools.spreadsheets import as_text

MAX_ROWS = 1000  # more than any chart or table shows, even with a row for each point of each series
ROWS_TOLD = 20
TIMEOUT_SECONDS = 90
NO_LABEL = "(empty)"


class _Arguments(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)  # years as labels

    title: str = Field(description="Up to 50 characters")
    kind: Kind = "bar"
    sql: str | None = Field(
        None,
        description="A query as for query_table: a column of labels, then one of numbers for each series",
    )
    labels: list[str] | None = Field(None, description="Instead of sql, with values")
    values: list[float] | None = None


def spec() -> ToolSpec:
    @tool(args_schema=_Arguments)
    async def chart(
        title: str,
        runtime: ToolRuntime[ToolContext],
        kind: Kind = "bar",
        sql: str | None = None,
        labels: list[str] | None = None,
        values: list[float] | None = None,
    ) -> str:
        """Draw a chart in this thread: up to 20 rows (a pie: 12) and 12 series, or it becomes a table."""
        title, notes = title.strip() or "Chart", list[str]()
        if sql and not (labels or values):
            result = await result_to_send(runtime.context, sql, MAX_ROWS)
            wanted = _of_result(title, kind, result)
            notes = [*([f"From {', '.join(result.files)}."] if result.files else []), *result.notes]
        elif labels and values and len(labels) == len(values) and not sql:
            rows = [(_label(label), value) for label, value in zip(labels, values, strict=True)]
            wanted = Chart(title, kind, ["", "Value"], rows, len(rows))
        else:
            raise ToolFailure("Not shown: give either `sql`, or `labels` with as many `values`.")
        shown = await runtime.context.send_chart(wanted)
        return "\n".join([_report(wanted, shown), *notes, *(_figures(wanted, shown) if sql else [])])

    return ToolSpec(chart, title="Drawing a chart", timeout_seconds=TIMEOUT_SECONDS)


def _of_result(title: str, kind: Kind, result: QueryResult) -> Chart:
    kinds = [column.kind for column in result.columns]
    names = [column.name for column in result.columns]
    rows: Sequence[Sequence[Cell]] = result.rows
    if len(rows) == 1 and set(kinds) == {"number"}:  # a row of totals, which its columns name
        names, rows = ["", "Value"], list(zip(names, rows[0], strict=True))
        return Chart(title, kind, names, [(str(name), _value(cell)) for name, cell in rows], len(rows))
    if _is_grouped_by_a_number(kinds, rows):
        kinds = ["text", "text", "number"]
    others = [place for place, each in enumerate(kinds) if each != "number"]
    first = others[0] if len(others) == 1 else 0  # labels that were not selected first
    order = [first, *(place for place in range(len(names)) if place != first)]
    values = [(_label(row[first]), *(_value(row[place]) for place in order[1:])) for row in rows]
    chart = Chart(title, kind, [names[place] for place in order], values, result.total)
    is_grouped_twice = len(order) == 3 and kinds[order[1]] != "number" and kinds[order[2]] == "number"
    return _pivoted(chart) if is_grouped_twice and result.total == len(rows) else chart


def _is_grouped_by_a_number(kinds: Sequence[str], rows: Sequence[Sequence[Cell]]) -> bool:
    """As by `year(day), region`. The year is then a label, which shows in that both of them repeat."""
    if len(kinds) != 3 or kinds[2] != "number" or kinds[:2].count("number") != 1:
        return False
    keys = {(row[0], row[1]) for row in rows}
    is_whole = all(isinstance(key[kinds.index("number")], int) for key in keys)
    return is_whole and all(len({key[side] for key in keys}) < len(keys) for side in (0, 1))


def _pivoted(chart: Chart) -> Chart:
    """Rows of a label, a series and a value, as `GROUP BY month, region` gives them."""
    points = {(str(label), _label(name)): value for label, name, value in chart.rows}
    if len(points) < len(chart.rows):
        return chart
    labels, names = (list(dict.fromkeys(key[side] for key in points)) for side in (0, 1))
    absent = 0 if chart.kind == "bar" else None  # no bar looks like 0, but a line would seem to fall
    rows = [(label, *(points.get((label, name), absent) for name in names)) for label in labels]
    return replace(chart, columns=[chart.columns[0], *names], rows=rows, total_rows=len(rows))


def _label(cell: Cell) -> str:
    is_a_day = isinstance(cell, datetime) and cell.time() == time()  # as `date_trunc` gives it
    return (f"{cell:%Y-%m-%d}" if is_a_day else as_text(cell)).strip() or NO_LABEL


def _value(cell: Cell) -> Value:
    is_number = isinstance(cell, int | float | Decimal) and not isinstance(cell, bool)
    return cell if cell is None or is_number else as_text(cell)  # type: ignore[return-value]


def _report(chart: Chart, shown: ShownChart) -> str:
    if not shown.why_a_table:
        return f"The {chart.kind} chart is in this thread, below the answer."
    return (
        f"No chart could be drawn: {shown.why_a_table}. A table of {shown.rows} of the {chart.total_rows:,} "
        "rows is in this thread instead, below the answer."
    )


def _figures(chart: Chart, shown: ShownChart) -> list[str]:
    """The model has not seen the result, and is about to comment on it."""
    rows = [chart.columns, *chart.rows[: min(shown.rows, ROWS_TOLD)]]
    heading = "Its figures:" if len(rows) > chart.total_rows else f"Its first {len(rows) - 1} rows:"
    return [heading, *(" | ".join(map(as_text, row)) for row in rows)]
