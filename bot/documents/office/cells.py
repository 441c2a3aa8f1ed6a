"""A sheet's rows and typed cells, in one pass.

openpyxl's streaming mode does not tell hidden rows, links, or a missing result from an empty one, and finds
styles only under `xl/`. So this walks the XML, and leaves dates and formulas to openpyxl.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, time, timedelta
from typing import NamedTuple, cast
from xml.etree.ElementTree import Element

from openpyxl.formula.translate import Translator
from openpyxl.styles.numbers import BUILTIN_FORMATS, is_date_format, is_timedelta_format
from openpyxl.utils import column_index_from_string, get_column_letter
from openpyxl.utils.datetime import MAC_EPOCH, WINDOWS_EPOCH, from_excel, from_ISO8601

from bot.documents.marks import SHIFTS, Mark, marked, written
from bot.documents.office.package import is_on, is_true, value, without_namespaces
from bot.documents.office.workbook import SavedStyle, Sheet, Workbook, is_hidden

Value = str | bool | int | float | date | time | timedelta | None

_ESCAPED = re.compile(r"_x(00[01][0-9A-F]|005F)_", re.I)  # how Excel writes a control character
# East Asian and Thai editions of Excel have built-in date formats that openpyxl does not list.
_BUILT_IN = dict.fromkeys([*range(27, 37), *range(50, 59), *range(71, 82)], "yyyy-mm-dd") | BUILTIN_FORMATS


class Style(NamedTuple):
    number_format: str = "General"
    is_date: bool = False
    is_duration: bool = False
    is_struck: bool = False

    @classmethod
    def of(cls, number_format: str, *, is_struck: bool = False) -> "Style":
        return cls(
            number_format, is_date_format(number_format), is_timedelta_format(number_format), is_struck
        )


class Cell(NamedTuple):
    value: Value = None
    style: Style = Style()
    formula: str = ""  # such as "=B2+B3"; a copy of another cell's formula is given only if it has no result
    lacks_result: bool = False  # a formula that was saved without one; the value is then None


class Row(NamedTuple):
    number: int
    cells: list[Cell]  # from column A; rows differ in length
    is_hidden: bool  # by hand, by a filter or in a folded group


_EMPTY = Cell()


class CellReader:
    def __init__(self, book: Workbook) -> None:
        self.book = book
        self.styles = {number: _style(saved) for number, saved in book.styles.items()}
        tables = book.package.related(book.package.main, "sharedStrings")
        self.strings = [_string(entry) for part in tables for entry in book.package.stream(part, "si")]

    def rows(self, sheet: Sheet) -> Iterator[Row]:
        """Rows that the file does not store are passed over."""
        number = 0
        shared: dict[str | None, tuple[str, str]] = {}  # formulas that other cells copy, and where they are
        for row in self.book.package.stream(sheet.part, "row"):
            number = int(float(row.get("r") or number + 1))
            space = row.tag.removesuffix("row")
            cells: list[Cell] = []
            for element in row.findall(f"{space}c"):
                letters = element.get("r", "").rstrip("0123456789")
                column = column_index_from_string(letters) if letters else len(cells) + 1
                if column > len(cells):
                    cells += [_EMPTY] * (column - len(cells))
                style = self.styles.get(element.get("s", "0"), _EMPTY.style)
                result = self._value(element, space, style)
                if (formula := element.find(f"{space}f")) is None:
                    cells[column - 1] = Cell(result, style)
                    continue
                place = f"{get_column_letter(column)}{number}"
                text = f"={formula.text}" if formula.text else ""
                if text and formula.get("t") == "shared":
                    shared[formula.get("si")] = text, place
                if result is None or (self.book.has_placeholders and element.findtext(f"{space}v") == "0"):
                    if not text and formula.get("si") in shared:
                        text = Translator(*shared[formula.get("si")]).translate_formula(place)
                    cells[column - 1] = Cell(None, style, text or "=?", lacks_result=True)
                else:
                    cells[column - 1] = Cell(result, style, text)
            yield Row(number, cells, is_hidden(row.attrib))

    def _value(self, cell: Element, space: str, style: Style) -> Value:
        kind, text = cell.get("t", "n"), cell.findtext(f"{space}v")
        if kind == "inlineStr" and (inline := cell.find(f"{space}is")) is not None:
            return _string(inline)
        if not text:
            return text if kind == "str" else None
        match kind:
            case "n":
                return number_in(text, style, self.book.is_1904)
            case "s":
                return self.strings[int(text)]
            case "b":
                return is_true(text)
            case "d":
                return cast(Value, from_ISO8601(text))
        return _unescaped(text)


def number_in(text: str, style: Style, is_1904: bool) -> Value:
    """Dates and times are stored as numbers too."""
    number = int(text) if text.lstrip("-").isdecimal() else float(text)
    if style.is_date:
        with suppress(OverflowError, ValueError):  # no date is that large, so it stays a number
            return cast(Value, from_excel(number, MAC_EPOCH if is_1904 else WINDOWS_EPOCH, style.is_duration))
    return number


def _style(saved: SavedStyle) -> Style:
    return Style.of(saved.code or _BUILT_IN.get(saved.built_in, "General"), is_struck=saved.is_struck)


def _string(entry: Element) -> str:
    if len(entry) == 1 and entry[0].tag.endswith("}t"):  # nearly all are, and this is much faster
        return _unescaped(entry[0].text or "")
    runs = (
        marked(
            run.findtext("t", ""),
            SHIFTS.get(value(run, "rPr/vertAlign") or ""),
            Mark.STRUCK if is_on(run, "rPr/strike") else None,
        )
        for run in [without_namespaces(entry), *entry.iterfind("r")]
    )
    return _unescaped(written("".join(runs)))


def _unescaped(text: str) -> str:
    if "_x" in text:
        text = _ESCAPED.sub(lambda code: chr(int(code[1], 16)), text)
    return text.replace("\r\n", "\n")
