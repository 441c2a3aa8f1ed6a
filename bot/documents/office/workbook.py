"""All of a workbook but its cells, for the readers of both its text and its tables.

It does without openpyxl, whose import would slow every query.
"""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple
from xml.etree.ElementTree import Element

from bot.documents.office.package import Package, is_on, is_true, tree

_ROWS = re.compile(rb"<((?:\w+:)?sheetData)>.*</\1>", re.S)


class SavedStyle(NamedTuple):
    code: str  # its number format; empty if the file only gives the number of a built-in one
    built_in: int
    is_struck: bool


class Workbook:
    def __init__(self, package: Package) -> None:
        self.package = package
        settings, parts = package.load(package.main), package.parts(package.main)
        worksheets = package.related(package.main, "worksheet")
        self.sheets = [
            Sheet(package, parts[key], entry.get("name", ""), entry.get("state", "visible") != "visible")
            for entry in settings.iterfind("sheets/sheet")
            if parts.get(key := entry.get("r:id", "")) in worksheets
        ]
        self.is_1904 = any(is_true(entry.get("date1904")) for entry in settings.iter("workbookPr"))
        # Some programs write 0 for every formula and ask Excel to calculate on opening.
        self.has_placeholders = any(is_true(entry.get("fullCalcOnLoad")) for entry in settings.iter("calcPr"))
        self.styles = dict(_styles(package.optional(package.main, "styles")))


@dataclass
class Sheet:
    package: Package
    part: str
    name: str
    is_hidden: bool

    @property
    def hidden_columns(self) -> list[range]:
        """Column A is 1."""
        return [
            range(int(columns.attrib["min"]), int(columns.attrib["max"]) + 1)
            for columns in self._frame.iterfind("cols/col")
            if is_hidden(columns.attrib)
        ]

    @property
    def merged(self) -> list[str]:
        """Ranges such as "A2:A4", whose value is in their first cell."""
        return [cells.attrib["ref"] for cells in self._frame.iterfind("mergeCells/mergeCell")]

    @property
    def links(self) -> dict[str, str]:
        """Addresses by cell, such as "A2"."""
        addresses = self.package.addresses(self.part)
        return {
            link.attrib["ref"].partition(":")[0]: "#".join(filter(None, [address, link.get("location")]))
            for link in self._frame.iterfind("hyperlinks/hyperlink")
            if (address := addresses.get(link.get("r:id", "")))
        }

    @cached_property
    def xml(self) -> bytes:
        return self.package.read(self.part)

    @cached_property
    def _frame(self) -> Element:
        """The sheet without its rows."""
        return tree(_ROWS.sub(b"", self.xml))


# For `tables/sheets.py`, which has no time to parse each row. It must match what `is_hidden` accepts.
HIDDEN_ROW = rb' h(?:idden="(?:1|true)|t="0)"'


def is_hidden(attributes: Mapping[str, str]) -> bool:
    """For a row or a range of columns."""
    return is_true(attributes.get("hidden")) or "0" in (attributes.get("ht"), attributes.get("width"))


def _styles(sheet: Element) -> Iterator[tuple[str, SavedStyle]]:
    own = {int(entry.attrib["numFmtId"]): entry.get("formatCode") for entry in sheet.iterfind("numFmts/*")}
    struck = {str(index) for index, font in enumerate(sheet.iterfind("fonts/font")) if is_on(font, "strike")}
    for index, entry in enumerate(sheet.iterfind("cellXfs/xf")):
        number = int(entry.get("numFmtId", 0))
        yield str(index), SavedStyle(own.get(number) or "", number, entry.get("fontId") in struck)
