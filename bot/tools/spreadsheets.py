"""Rows as CSV or as a workbook, made in memory. No cell of either can become a formula."""

import csv
import io
import math
import re
from collections.abc import Iterable, Sequence
from datetime import date, datetime
from decimal import Decimal
from typing import Any

from bot.documents.tables.results import Cell
from bot.tools.spec import ToolFailure

MAX_WORKBOOK_CELLS = 200_000
EXCEL_COLUMNS, EXCEL_CELL_LENGTH, EXCEL_DIGITS = 16_384, 32_767, 15
WIDEST_COLUMN = 60

Rows = Sequence[Sequence[Cell]]

_SIGNS = "=+\\-@＝＋－＠"
_FORMULA = re.compile(rf"[\t\r]|[\s\0\u200b\ufeff\"]*+[{_SIGNS}]")
_HARMLESS = re.compile(r" *(?:[+-][$€£¥]?[.,]?\d[\d.,]*+(?:[eE][+-]?\d+)? ?[%€]?|-+) *")
# A spreadsheet set to another delimiter splits a cell at these. What follows them is guarded only if it
# could call something, so that "hi,@ben" and the lines of a list stay as they are.
_FORMULA_WITHIN = re.compile(rf"(?<=[,;\t\r\n])(?=\"*+(?:[=＝]|[{_SIGNS}][^,;\t\r\n(|!]*+[(|!]))")
_PLAIN_NUMBER = re.compile(r"-?(?:0|[1-9]\d*)(?:\.\d+)?", re.ASCII)
_DECLARED_DELIMITER = re.compile(r'"?sep=([^"\r\n])"?\r?\n', re.IGNORECASE)


def read_text(text: str, delimiters: str) -> tuple[list[list[str]], str]:
    """The rows and their delimiter. Unless the text names it, that gives the first row the most cells."""
    text = text.removeprefix("\ufeff")
    if declared := _DECLARED_DELIMITER.match(text):
        text, delimiters = text[declared.end() :], declared[1]

    def rows(delimiter: str, *, strict: bool = False) -> Iterable[list[str]]:
        return csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, strict=strict)

    try:
        delimiter = max(delimiters, key=lambda each: len(next(filter(None, rows(each)), [])))
        return list(rows(delimiter, strict=True)), delimiter  # else an open quote swallows the later rows
    except csv.Error:
        raise ToolFailure(
            "Not sent: the text is not valid CSV. Is a quote left open, or not doubled inside a quoted cell?"
        ) from None


def with_numbers(rows: Iterable[Sequence[str]]) -> Rows:
    """A code such as 007 stays text."""
    return [[Decimal(cell) if _PLAIN_NUMBER.fullmatch(cell) else cell for cell in row] for row in rows]


def as_csv(rows: Rows, delimiter: str) -> bytes:
    """With the byte order mark, without which Excel does not read UTF-8."""
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows(map(_guarded, row) for row in rows)
    return text.getvalue().encode("utf-8-sig", errors="replace")


def as_text(cell: Cell) -> str:
    if isinstance(cell, bool):
        return str(cell).upper()
    return "" if cell is None else f"{cell:f}" if isinstance(cell, Decimal) else str(cell)


def _guarded(cell: Cell) -> str:
    text = as_text(cell)
    if isinstance(cell, int | Decimal | date) or _HARMLESS.fullmatch(text):
        return text
    text = _FORMULA_WITHIN.sub("'", text)
    return f"'{text}" if _FORMULA.match(text) else text


def as_workbook(rows: Rows) -> bytes:
    """The first row is the header."""
    import xlsxwriter  # openpyxl would write each sheet to a temporary file first

    columns = max(map(len, rows))
    if len(rows) * columns > MAX_WORKBOOK_CELLS or columns > EXCEL_COLUMNS:
        raise ToolFailure(f"Not sent: an .xlsx may have {MAX_WORKBOOK_CELLS:,} cells. Send it as .csv.")
    data = io.BytesIO()
    book = xlsxwriter.Workbook(data, {"in_memory": True})
    sheet, bold = book.add_worksheet(), book.add_format({"bold": True})
    formats: dict[type, object] = {
        date: book.add_format({"num_format": "yyyy-mm-dd"}),
        datetime: book.add_format({"num_format": "yyyy-mm-dd hh:mm:ss"}),
    }
    widths = [0] * columns
    for down, row in enumerate(rows):
        for across, cell in enumerate(row):
            if text := as_text(cell):
                _write(sheet, (down, across), cell, text, formats.get(type(cell)) if down else bold)
                widths[across] = max(widths[across], len(text))
    for across, width in enumerate(widths):
        sheet.set_column(across, across, min(width, WIDEST_COLUMN) + 2)
    sheet.freeze_panes(1, 0)
    book.close()
    return data.getvalue()


def _write(sheet: Any, at: tuple[int, int], cell: Cell, text: str, style: object) -> None:
    """What Excel would round or cannot hold is written as text."""
    if isinstance(cell, bool):
        sheet.write_boolean(*at, cell, style)
    elif isinstance(cell, int | Decimal | float) and _fits_excel(cell):
        sheet.write_number(*at, float(cell), style)
    elif isinstance(cell, date) and cell.year > 1900 and not getattr(cell, "tzinfo", None):
        sheet.write_datetime(*at, cell, style)
    elif len(text) > EXCEL_CELL_LENGTH:
        raise ToolFailure(
            f"Not sent: Excel holds {EXCEL_CELL_LENGTH:,} characters in a cell. Send it as .csv."
        )
    else:
        text = text.encode(errors="replace").decode()
        if text.startswith("<r>") and text.endswith("</r>"):  # the library would copy this in as XML
            sheet.write_rich_string(*at, text[0], text[1], text[2:])
        else:
            sheet.write_string(*at, text, style)


def _fits_excel(number: int | Decimal | float) -> bool:
    return math.isfinite(number) if isinstance(number, float) else abs(number) < 10**EXCEL_DIGITS
