"""Excel: every sheet as numbered rows of comma-separated cells."""

import csv
import re
from collections.abc import Collection
from datetime import datetime, time, timedelta
from io import StringIO

from openpyxl.utils import get_column_letter

from bot.documents.content import Extract
from bot.documents.marks import Mark, linked, marked, written
from bot.documents.office.cells import Cell, CellReader
from bot.documents.office.number_formats import digits_of, duration, units_of
from bot.documents.office.package import Package
from bot.documents.office.workbook import Sheet, Workbook

_HYPERLINK = re.compile(r'=HYPERLINK\("([^"]+)"\s*[,)]', re.I)
_MAX_RANGES = 30
_UNREAD = {
    "drawing": "Its charts, pictures and text boxes were not read.",
    "comments": "Its cell comments were not read.",
}


def read_workbook(package: Package, extract: Extract, *, skip: Collection[str] = ()) -> None:
    """`skip` names sheets whose cells are not wanted."""
    book = Workbook(package)
    reader = CellReader(book)
    sheets = [sheet for sheet in book.sheets if sheet.name not in skip]
    uncalculated = False
    for index, sheet in enumerate(sheets):
        lines, length, links = [], extract.length, sheet.links
        for row in reader.rows(sheet):
            uncalculated = uncalculated or any(cell.lacks_result for cell in row.cells)
            texts = [
                _decorated(cell, links.get(f"{get_column_letter(column)}{row.number}", ""))
                for column, cell in enumerate(row.cells, 1)
            ]
            if line := _line(texts):
                lines.append(f"{row.number}{' (hidden)' if row.is_hidden else ''}: {line}")
                length += len(lines[-1]) + 1
            if extract.limit is not None and length > extract.limit:
                break
        if lines:
            extract.add("\n".join([_heading(sheet), *lines]), f"sheet {sheet.name}")
        if extract.cut:
            if later := [other.name for other in sheets[index + 1 :]]:
                extract.notices.append(f"Sheets not read: {', '.join(later)}.")
            break
    if uncalculated:
        extract.notices.append("Formulas that were saved without a result are shown as formulas.")
    holders = [*(sheet.part for sheet in book.sheets), *package.related(package.main, "chartsheet")]
    for kind, notice in _UNREAD.items():
        # Google Sheets adds an empty drawing to every sheet.
        parts = (part for holder in holders for part in package.related(holder, kind))
        if any(re.search(rb"Anchor|<(\w+:)?comment ", package.read(part)) for part in parts):
            extract.notices.append(notice)


def _heading(sheet: Sheet) -> str:
    hidden = [
        "-".join(map(get_column_letter, sorted({columns[0], columns[-1]})))
        for columns in sheet.hidden_columns
    ]
    parts = [
        f"Sheet {sheet.name}{', hidden' if sheet.is_hidden else ''}",
        "each line is a row number, then its cells from column A",
    ]
    for label, ranges in (("hidden columns", hidden), ("merged cells", sheet.merged)):
        if ranges:
            more = f" and {len(ranges) - _MAX_RANGES:,} more" if len(ranges) > _MAX_RANGES else ""
            parts.append(f"{label}: {', '.join(ranges[:_MAX_RANGES])}{more}")
    return f"[{'; '.join(parts)}]"


def _line(cells: list[str]) -> str:
    while cells and not cells[-1].strip():
        cells.pop()
    line = StringIO()
    csv.writer(line).writerow(cells)
    return line.getvalue().removesuffix("\r\n")


def _decorated(cell: Cell, address: str) -> str:
    if cell.lacks_result:
        return cell.formula
    text = shown(cell)
    if cell.style.is_struck and "~~" not in text:
        text = written(marked(text, Mark.STRUCK))
    return linked(text, link[1] if (link := _HYPERLINK.match(cell.formula)) else address)


def shown(cell: Cell) -> str:
    match value := cell.value:
        case None:
            return ""
        case bool():
            return str(value).upper()
        case datetime():
            return str(value.date() if value.time() == time() else value)
        case timedelta():
            return duration(value)
        case int() | float():
            return _number(value, cell.style.number_format)
    return str(value)


def _number(value: float, number_format: str) -> str:
    """Writes the number at full precision, keeping its format's percent sign, unit or leading zeros."""
    style, *others = number_format.split(";")
    digits = digits_of(style)
    if "%" in digits:
        return f"{value * 100:.15g}%"
    text = str(value) if isinstance(value, int) else f"{value:.15g}"
    if re.fullmatch("0+(-0+)*", digits) and text.isdigit():
        if len(text) > digits.count("0"):
            digits = "0" * (len(text) - digits.count("0")) + digits
        text = digits.replace("0", "{}").format(*text.zfill(digits.count("0")))
    units = units_of(style)
    if value < 0 and others:  # "CR" for a credit is not the unit of a debit
        units = [unit for unit in units if unit in units_of(others[0])]
    return " ".join([text, *units])
