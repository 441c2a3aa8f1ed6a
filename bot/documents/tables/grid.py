"""A CSV file or a sheet as rows of cells, before anything is known about its layout."""

import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime, time, timedelta

from bot.documents.office.number_formats import duration

Value = str | float | date | time | timedelta  # an empty cell is ""
Row = list[Value]

BLANKS = frozenset({"", " ", "  ", "\xa0", "\t", "\n"})
# These stand for "no value" among numbers or dates. Among words they stay, since NA is also a region.
MISSING = frozenset({"", "-", "--", "–", "—", "n/a", "n.a.", "na", "#n/a", "nan", "null", "none", "\\n"})

_EXAMPLES = 5


@dataclass
class Grid:
    rows: list[Row]  # from row 1 and column A
    sheet: str = ""
    delimiter: str = ""  # empty for a sheet
    prose_lines: int = 0  # how many lines at the top of a CSV file have a space after each comma
    hidden: set[int] = field(default_factory=set)  # indexes of rows
    struck: set[int] = field(default_factory=set)  # indexes of rows with a struck-through cell
    hidden_columns: Sequence[range] = ()  # column A is 1
    units: dict[int, str] = field(default_factory=dict)  # by column, from its number format
    notes: list[str] = field(default_factory=list)
    credentials: set[str] = field(default_factory=set)  # the kinds that were masked in it


def filled(row: Sequence[Value]) -> list[Value]:
    return [value for value in row if value not in BLANKS]


def text_of(value: Value) -> str:
    match value:
        case str():
            text = value.strip().replace("\0", "\ufffd")
            if not text.isascii():  # what looks the same must group together
                text = unicodedata.normalize("NFC", text).replace("\xa0", " ")
            # Exports write ="007" to keep Excel from dropping the zeros.
            return text[2:-1] if text[:2] == '="' and text.find('"', 2) == len(text) - 1 else text
        case float():
            return f"{value:.15g}"  # as Excel, which hides the noise of binary fractions
        case datetime() if value.time() == time():
            return str(value.date())
        case timedelta():
            return duration(value)
    return str(value)


def letters(column: int) -> str:
    """A for 0, and AA for 26."""
    return (letters(column // 26 - 1) if column >= 26 else "") + chr(ord("A") + column % 26)


def excerpt(values: Iterable[Value], limit: int = 120) -> str:
    text = " ".join(", ".join(filter(None, map(text_of, values))).split())
    return f"“{text if len(text) <= limit else text[: limit - 1] + '…'}”"


def some(examples: Iterable[str], count: int) -> str:
    """The first few of `count` examples."""
    shown = [example for example, _ in zip(examples, range(_EXAMPLES), strict=False)]
    return ", ".join(shown) + (f" and {count - len(shown):,} more" if count > len(shown) else "")


def rows_quoted(grid: Grid, indexes: Sequence[int]) -> str:
    return some((f"row {index + 1} {excerpt(grid.rows[index])}" for index in indexes), len(indexes))
