"""CSV and TSV. `csv.Sniffer` is misled by titles and decimal commas, so the delimiter is chosen here."""

import csv
import re
from collections import Counter
from collections.abc import Sequence
from io import StringIO
from itertools import dropwhile, islice
from typing import Any

from bot.documents.content import MAX_BYTES
from bot.documents.tables.grid import Grid, rows_quoted
from bot.documents.tables.numbers import is_number
from bot.ports.failures import FileRefused

_DELIMITERS = "\t;|,"  # a tie goes to the one that is rarer in ordinary text
_ONE_COLUMN = "\x1f"  # a delimiter that splits nothing
_SAMPLE_ROWS = 200
_DECLARED = re.compile(r'"?sep=(.)"?[,;]*$', re.I | re.M)  # Excel's own first line
_PROSE = re.compile(r"(?:(?:[^,\n]|, )*\n)+(?=.*,[^ ])")  # lines above the first with a bare comma


def read_delimited(text: str) -> Grid:
    """Raises FileRefused."""
    csv.field_size_limit(MAX_BYTES)
    if declared := _DECLARED.match(text):
        text = text[declared.end() :]
    delimiter = declared[1] if declared else _delimiter(text[:200_000])
    rows: list[Any] = []
    try:
        rows.extend(_reader(text, delimiter, strict=True))
    except csv.Error:
        # A stray quotation mark within a line is harmless. One that is never closed swallows rows.
        broken, rows = len(rows), list(_reader(text, delimiter))
        if any("\n" in cell for row in rows[broken:] for cell in row):
            raise FileRefused(
                f"row {broken + 1} has an unmatched quotation mark, so its rows cannot be told apart; "
                "remove the mark or export the file again"
            ) from None
    prose = _PROSE.match(text[:2000]) if delimiter == "," else None
    grid = Grid(rows, delimiter=delimiter, prose_lines=prose[0].count("\n") if prose else 0)
    if len(rows) <= text.count("\n", 0, -1) and (
        joined := [index for index, row in enumerate(rows) if _is_several_rows(row, delimiter)]
    ):
        grid.notes.append(
            "Quotation marks that were meant as text may have joined several rows as one: "
            f"{rows_quoted(grid, joined)}. Check, and tell the person."
        )
    return grid


def _is_several_rows(row: Sequence[str], delimiter: str) -> bool:
    """Whether it spans lines, each of which would be a whole row without the quotation marks."""
    lines = delimiter.join(row).split("\n")
    return len(lines) > 1 and all(line.count(delimiter) == len(row) - 1 > 0 for line in lines)


def _reader(text: str, delimiter: str, *, strict: bool = False) -> Any:
    return csv.reader(StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=strict)


def _delimiter(text: str) -> str:
    lines = [line for line in text.split("\n", _SAMPLE_ROWS)[:_SAMPLE_ROWS] if line.strip()]
    if lines and "," not in lines[0] and all(map(is_number, lines[1:])):
        return _ONE_COLUMN  # any commas belong to its numbers
    widths = {
        delimiter: [len(row) for row in islice(_reader(text, delimiter), _SAMPLE_ROWS) if row]
        for delimiter in _DELIMITERS
    }
    best = max(widths, key=lambda delimiter: _agreement(widths[delimiter]))
    below_titles = list(dropwhile(lambda width: width == 1, widths[best]))
    if _agreement(widths[best]) >= 0.5 or (len(below_titles) > 1 and _agreement(below_titles) > 0.7):
        return best
    if len(below_titles) < len(widths[best]) or not lines:
        return _ONE_COLUMN
    raise FileRefused("its lines do not have the same columns")


def _agreement(widths: Sequence[int]) -> float:
    """The share of rows that are split, where those of an unusual width count for less."""
    split = Counter(width for width in widths if width > 1)
    return (2 * split.total() + max(split.values())) / (3 * len(widths)) if split else 0
