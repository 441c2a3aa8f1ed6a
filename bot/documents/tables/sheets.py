"""A workbook's sheets as grids.

calamine reads a million cells in about a second, but gives an error or a formula without a result as an empty
cell, and knows neither number formats nor hidden rows. Those are searched for in the sheet's XML.
`office/cells.py` finds the same by parsing each cell, which is too slow here. A test compares the two.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from html import unescape
from io import BytesIO
from typing import Any

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook

from bot.documents.content import DAMAGED
from bot.documents.office.number_formats import digits_of, units_of
from bot.documents.office.package import Package
from bot.documents.office.workbook import HIDDEN_ROW, SavedStyle, Workbook
from bot.documents.tables.grid import Grid, Value, text_of
from bot.documents.tables.numbers import CURRENCY, MEASURES
from bot.ports.failures import FileRefused

MAX_CELLS = 10_000_000  # empty ones too, which calamine also makes room for

_TOO_MANY_CELLS = f"a sheet spans more than {MAX_CELLS:,} cells; delete stray cells or split it"
_PREFIX = re.compile(rb"<(\w+:)worksheet\b")
_PLACE = re.compile(rb""" r=["']([A-Z]*)(\d+)""")
_FORMULA = rb"<f\b[^>]*?(?:/>|>([^<]*)</f>)(?!\s*<v(?: [^>/]*)?>%b[^<])"
_ERROR_OR_BOOLEAN = re.compile(rb' t="[eb]"[^>/]*>(?:\s*<f\b[^>]*?(?:/>|>[^<]*</f>))?\s*<v>([^<]+)')
_STYLED = rb'<c r="%b"(?: t="n")? s="(%b)"(?: t="n")?>'
_BUILT_IN_FORMATS = {9: "0%", 10: "0.00%"} | dict.fromkeys([5, 6, 7, 8, 42, 44], "$0")


def read_sheets(package: Package, data: bytes) -> Iterator[Grid]:
    book, values = Workbook(package), CalamineWorkbook.from_filelike(BytesIO(data))
    formats = {number.encode(): unit for number, style in book.styles.items() if (unit := _unit(style))}
    struck = "|".join(number for number, style in book.styles.items() if style.is_struck).encode()
    for sheet in book.sheets:
        with ThreadPoolExecutor(1) as thread:  # calamine releases the interpreter's lock, so both run at once
            reading = thread.submit(_sheet, values, sheet.name)
            grid, xml = Grid([], sheet.name, hidden_columns=sheet.hidden_columns), sheet.xml
            if prefix := _PREFIX.search(xml[:2000]):
                xml = xml.replace(b"<" + prefix[1], b"<").replace(b"</" + prefix[1], b"</")
            units = _units_by_column(xml, formats)
            lost = list(_lost_cells(xml, book.has_placeholders))
            grid.hidden = _rows_with(xml, b"<row ", HIDDEN_ROW)
            if struck:
                grid.struck = _rows_with(xml, b"<c ", rb' s="(?:%b)"[^>/]*>(?!</c>)' % struck)
        cells = reading.result()
        rows: list[Any] = cells.to_python(skip_empty_area=False)
        grid.rows = rows
        if sheet.is_hidden:
            grid.notes.append("Its sheet is hidden.")
        _apply_formats(grid, xml, formats, units)
        for position, value in lost:
            _put(grid, xml, position, value)
        if b"<mergeCell" in xml:
            _fill_merged(grid, cells.merged_cell_ranges or [])
        yield grid


def _sheet(book: CalamineWorkbook, name: str) -> CalamineSheet:
    try:
        sheet = book.get_sheet_by_name(name)
    except CalamineError as error:
        raise FileRefused(_TOO_MANY_CELLS if "Cell limit" in str(error) else DAMAGED) from None
    if sheet.end and (sheet.end[0] + 1) * (sheet.end[1] + 1) > MAX_CELLS:
        raise FileRefused(_TOO_MANY_CELLS)
    return sheet


def _unit(style: SavedStyle) -> str:
    """Its currency, measure or percent sign, or the zeros that it pads with."""
    code = (style.code or _BUILT_IN_FORMATS.get(style.built_in, "")).partition(";")[0]
    if "%" in (digits := digits_of(code)):
        return "%"
    unit = re.search(f"{CURRENCY}|^(?:{MEASURES})$", "".join(units_of(code))) or re.search(CURRENCY, digits)
    return unit[0] if unit else digits if re.fullmatch("00+", digits) else ""


def _units_by_column(xml: bytes, formats: dict[bytes, str]) -> dict[bytes, set[str]]:
    by_column = defaultdict(set)
    if formats:
        for column, style in set(re.findall(_STYLED % (rb"([A-Z]+)\d+", b"|".join(formats)), xml)):
            by_column[column].add(formats[style])
    return by_column


def _apply_formats(
    grid: Grid, xml: bytes, formats: dict[bytes, str], by_column: dict[bytes, set[str]]
) -> None:
    for column, units in by_column.items():
        index = _index(column)
        if len(units) == 1 and not min(units).startswith("0"):
            grid.units[index] = min(units)
            continue
        for number, style in re.findall(_STYLED % (column + rb"(\d+)", b"|".join(formats)), xml):
            row = grid.rows[int(number) - 1] if int(number) <= len(grid.rows) else []
            if index < len(row) and isinstance(value := row[index], float):
                row[index] = _as_formatted(value, formats[style])


def _as_formatted(value: float, unit: str) -> str:
    if unit.startswith("0"):
        return text_of(value).zfill(len(unit))
    text = text_of(value * 100 if unit == "%" else value)
    is_like_thousands = len(text.partition(".")[2]) == 3
    return f"{text}{'0' if is_like_thousands else ''} {unit}"


def _lost_cells(xml: bytes, has_placeholders: bool) -> Iterator[tuple[int, str]]:
    """Those that calamine does not give as they are shown, by their positions in the XML."""
    for found in _ERROR_OR_BOOLEAN.finditer(xml):
        text = found[1].decode()
        yield found.start(), {"0": "FALSE", "1": "TRUE"}.get(text, text)
    for found in re.finditer(_FORMULA % (b"(?!0<)" if has_placeholders else b""), xml):
        tag = xml[xml.rfind(b"<c", 0, found.start()) : found.start()]
        if b't="str"' not in tag or not xml.startswith((b"<v></v>", b"<v/>", b"<v />"), found.end()):
            yield found.start(), f"={unescape((found[1] or b'?').decode())}"


def _put(grid: Grid, xml: bytes, position: int, value: Value) -> None:
    if not (at := _place(xml, position, b"<c ")):
        note = "Cells with an error or with a formula that has no saved result may be read as empty."
        grid.notes = list(dict.fromkeys([*grid.notes, note]))
        return
    row, column = at
    grid.rows += ([] for _ in range(row + 1 - len(grid.rows)))
    grid.rows[row] += [""] * (column + 1 - len(grid.rows[row]))
    grid.rows[row][column] = value


def _rows_with(xml: bytes, tag: bytes, attribute: bytes) -> set[int]:
    """The indexes of the rows in which such a tag has the attribute."""
    starts = (xml.rfind(b"<", 0, found.start()) for found in re.finditer(attribute, xml))
    places = (_place(xml, start + len(tag), tag) for start in starts if xml.startswith(tag, start))
    return {at[0] for at in places if at}


def _place(xml: bytes, position: int, tag: bytes) -> tuple[int, int] | None:
    """The indexes of the row and column whose element this position is in."""
    start = xml.rfind(tag, max(position - 1000, 0), position + 1)
    found = _PLACE.search(xml, start, xml.find(b">", start)) if start >= 0 else None
    return (int(found[2]) - 1, _index(found[1])) if found else None


def _index(letters: bytes) -> int:
    return sum((letter - 64) * 26**power for power, letter in enumerate(reversed(letters))) - 1


def _fill_merged(grid: Grid, ranges: list[tuple[tuple[int, int], tuple[int, int]]]) -> None:
    """A label that spans rows belongs to each. A number is not repeated, or it would be summed again."""
    for (top, left), (bottom, _) in ranges:
        rows = [row for row in grid.rows[top : bottom + 1] if left < len(row)]
        if len(rows) > 1 and not isinstance(rows[0][left], float):
            for row in rows[1:]:
                row[left] = rows[0][left]
