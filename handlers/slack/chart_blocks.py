"""A chart as Slack's `data_visualization` block, or as a table. Neither reads markup in a label."""

import math
from collections.abc import Sequence
from decimal import Decimal

from bot.ports.charts import Chart, Value
from handlers.slack import blocks
from handlers.slack.blocks import Block
from handlers.slack.sanitize import defuse_line

MAX_POINTS, MAX_SERIES, MAX_SLICES = 20, 12, 12
TITLE_LENGTH, LABEL_LENGTH = 50, 20
TABLE_ROWS, TABLE_COLUMNS, TABLE_LENGTH = 100, 20, 10_000
CELL_LENGTH = 200
BLANK = "–"  # Slack refuses an empty label or cell


class DoesNotFit(Exception):
    """The message tells the model why, and quotes none of the data."""


def as_chart(chart: Chart) -> list[Block]:
    """Raises DoesNotFit."""
    is_pie, names = chart.kind == "pie", chart.columns[1:]
    most_points, most_series = (MAX_SLICES, 1) if is_pie else (MAX_POINTS, MAX_SERIES)
    if chart.total_rows > most_points:
        raise DoesNotFit(f"a {chart.kind} chart holds {most_points} rows, and there are {chart.total_rows:,}")
    if not 0 < len(names) <= most_series:
        raise DoesNotFit(
            f"a {chart.kind} chart needs a column of labels and at most {most_series} of numbers"
        )
    labels = _labels([str(row[0]) for row in chart.rows])
    series = [
        [
            {"label": label, "value": _number(row[column], is_pie)}
            for label, row in zip(labels, chart.rows, strict=True)
        ]
        for column in range(1, len(chart.columns))
    ]
    drawing: Block = {"type": chart.kind}
    if is_pie:
        drawing["segments"] = series[0]
    else:
        axes = {"x_label": chart.columns[0], "y_label": names[0] if len(names) == 1 else ""}
        named = {axis: _line(name, TITLE_LENGTH) for axis, name in axes.items() if name.strip()}
        drawing["series"] = [
            {"name": n, "data": data} for n, data in zip(_labels(names), series, strict=True)
        ]
        drawing["axis_config"] = {"categories": labels, **named}
    return [{"type": "data_visualization", "title": _line(chart.title, TITLE_LENGTH), "chart": drawing}]


def as_table(chart: Chart) -> tuple[list[Block], int]:
    """The blocks, and how many of the chart's rows they show."""
    shown: list[list[str]] = []
    room = TABLE_LENGTH
    for row in [chart.columns, *chart.rows[: TABLE_ROWS - 1]]:
        cells = [_line(_written(value), CELL_LENGTH) for value in row[:TABLE_COLUMNS]]
        if (room := room - _length("".join(cells))) < 0:
            break
        shown.append(cells)
    has_text = [any(isinstance(row[at], str) for row in chart.rows) for at in range(len(shown[0]))]
    table = {
        "type": "table",
        "rows": [[{"type": "raw_text", "text": cell} for cell in row] for row in shown],
        "column_settings": [{"align": "left" if is_text else "right"} for is_text in has_text],
    }
    sizes = (len(shown) - 1, chart.total_rows, "rows"), (len(shown[0]), len(chart.columns), "columns")
    cuts = [f"The first {some} of {whole:,} {what}." for some, whole, what in sizes if some < whole]
    heading = blocks.plain(_line(chart.title, CELL_LENGTH))
    return [heading, table, *([blocks.context(" ".join(cuts))] if cuts else [])], len(shown) - 1


def _number(value: Value, is_slice: bool) -> int | float:
    if value is None or isinstance(value, str) or not math.isfinite(value):
        raise DoesNotFit("a value is missing or is not a number")
    if is_slice and value <= 0:
        raise DoesNotFit("a slice of a pie must be above zero")
    return value if isinstance(value, int) else float(value)


def _written(value: Value) -> str:
    if isinstance(value, Decimal):
        return f"{value:f}"
    return f"{value:.15g}" if isinstance(value, float) else "" if value is None else str(value)


def _labels(texts: Sequence[str]) -> list[str]:
    """Cut at their ends, or in the middle if only their ends tell them apart."""
    for tail in (0, LABEL_LENGTH // 2):
        labels = [_line(text, LABEL_LENGTH, tail) for text in texts]
        if len(set(labels)) == len(labels):
            return labels
    raise DoesNotFit(f"labels must differ within {LABEL_LENGTH} characters, and two are alike")


def _line(text: str, limit: int, tail: int = 0) -> str:
    """One line within the limit. A cut keeps the last `tail` characters."""
    words = " ".join(text.encode(errors="replace").decode().split()) or BLANK
    line, head = defuse_line(words), limit - tail
    while _length(line) > limit:
        head, tail = (head - 1, tail) if head > tail else (head, tail - 1)
        line = defuse_line(f"{words[:head]}…{words[-tail:] if tail else ''}")
    return line


def _length(text: str) -> int:
    """Slack does not say how it counts, so an emoji counts as two."""
    return len(text.encode("utf-16-le")) // 2
