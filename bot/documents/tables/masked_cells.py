"""Masks a table as it is loaded, since SQL could otherwise hand out a key in pieces."""

from bisect import bisect
from collections.abc import Iterator
from itertools import accumulate, chain
from typing import Any

from bot.credentials import masking
from bot.credentials.by_name import is_credential_cell, kind_of_column
from bot.credentials.findings import MARKER, Finding
from bot.documents.tables.grid import Grid, Row, Value, text_of
from bot.documents.tables.layout import Block

_BETWEEN = ", "  # the rules take it for the end of a value, and for what joins a name to one
_ROWS_AT_ONCE = 5000


def mask_cells(grid: Grid) -> None:
    """The rules see whole rows, since one cell can give the next away."""
    for first in range(0, len(grid.rows) if masking.is_on() else 0, _ROWS_AT_ONCE):
        rows = grid.rows[first : first + _ROWS_AT_ONCE]
        cells: Iterator[Any] = chain.from_iterable(rows)  # all text, in a CSV file
        if not masking.may_hold_any(set(cells) if grid.delimiter else {v for v in cells if type(v) is str}):
            continue
        lines = [_BETWEEN.join(_texts(row)) for row in rows]
        findings = masking.findings_in("\n".join(lines))
        starts = [0, *accumulate(len(line) + 1 for line in lines)] if findings else []
        by_row: dict[int, list[Finding]] = {}
        for each in findings:
            grid.credentials.add(each.kind)
            for index in range(bisect(starts, each.start) - 1, bisect(starts, each.end - 1)):
                by_row.setdefault(index, []).append(each)
        for index, found in by_row.items():
            grid.rows[first + index] = list(_masked_row(rows[index], starts[index], found))


def mask_columns(grid: Grid, block: Block) -> None:
    """Those whose title says that they hold credentials."""
    header = grid.rows[block.header] if block.header is not None and masking.is_on() else []
    for place, title in enumerate(header):
        if kind := kind_of_column(text_of(title)):
            for row in (grid.rows[index] for index in block.body):
                value = text_of(row[place]) if place < len(row) else ""
                if is_credential_cell(value, kind) and not MARKER.search(value):
                    row[place] = Finding(0, 0, kind).marker
                    grid.credentials.add(kind)


def _texts(row: Row) -> list[str]:
    return [value if type(value) is str else "" for value in row]


def _masked_row(row: Row, start: int, found: list[Finding]) -> Iterator[Value]:
    for value, text in zip(row, _texts(row), strict=True):
        end = start + len(text)
        inside = [
            Finding(max(each.start - start, 0), each.end - start, each.kind)
            for each in found
            if text and each.start < end and each.end > start
        ]
        yield masking.replaced(text, inside) if inside else value
        start = end + len(_BETWEEN)
