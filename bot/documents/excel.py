"""Excel: every sheet as numbered rows of comma-separated cells."""

import csv
import re
from collections.abc import Iterator
from datetime import datetime, time, timedelta
from io import BytesIO, StringIO
from typing import Any
from zipfile import ZipFile

from openpyxl import load_workbook

from bot.documents.content import Extract
from bot.ports.failures import FileRefused

_LITERALS = re.compile(r'"[^"]*"|[\\_*].|\[[^]]*]')  # the parts of a number format that do not scale it
_UNIT = re.compile(r'"([^"]+)"|\[\$([^]-]*)[^]]*]|[_*].|([$€£¥₹₩%])')
_ESCAPED = re.compile(r"_x(00[01][0-9A-Fa-f])_")  # how Excel writes a control character
_UNREAD = {
    "xl/drawings/drawing": "Its charts, pictures and text boxes were not read.",
    "xl/comments": "Its cell comments were not read.",
}


def read_workbook(data: bytes, archive: ZipFile, extract: Extract) -> None:
    settings = archive.read("xl/workbook.xml")
    if b"purl.oclc.org/ooxml" in settings:
        raise FileRefused("it is a Strict Open XML workbook; save it as an ordinary Excel workbook")
    # Some programs write 0 for every formula and ask Excel to calculate on opening.
    placeholders = bool(re.search(rb'fullCalcOnLoad="(1|true)"', settings))
    # openpyxl gives either a cell's last result or its formula, so the file is read both ways in step.
    results = load_workbook(BytesIO(data), read_only=True, data_only=True, keep_links=False)
    formulas = load_workbook(BytesIO(data), read_only=True, keep_links=False)
    uncalculated = False
    for index, sheet in enumerate(results.worksheets):
        lines, length = [], extract.length
        for number, cells in _rows(sheet, formulas.worksheets[index]):
            texts = []
            for result, source in cells:
                missing = result.value is None and result.data_type != "str"
                if source.data_type == "f" and (missing or (placeholders and result.value == 0)):
                    texts.append(str(getattr(source.value, "text", source.value)))
                    uncalculated = True
                else:
                    texts.append(_shown(result))
            if line := _line(texts):
                lines.append(f"{number}: {line}")
                length += len(lines[-1]) + 1
            if extract.limit is not None and length > extract.limit:
                break
        if lines:
            hidden = "" if sheet.sheet_state == "visible" else ", hidden"
            heading = (
                f"[Sheet {sheet.title}{hidden}; each line is a row number, then its cells from column A]"
            )
            extract.add("\n".join([heading, *lines]), f"sheet {sheet.title}")
        if extract.cut:
            if later := [other.title for other in results.worksheets[index + 1 :]]:
                extract.notices.append(f"Sheets not read: {', '.join(later)}.")
            break
    if uncalculated:
        extract.notices.append("Formulas that were saved without a result are shown as formulas.")
    for part, notice in _UNREAD.items():
        # Google Sheets adds an empty drawing to every sheet.
        members = (name for name in archive.namelist() if name.startswith(part))
        if any(re.search(rb"Anchor|<(\w+:)?comment ", archive.read(name)) for name in members):
            extract.notices.append(notice)


def _rows(results: Any, formulas: Any) -> Iterator[tuple[int, Iterator[tuple[Any, Any]]]]:
    # Many programs declare too small a size for a sheet, and openpyxl would drop the cells beyond it.
    results.reset_dimensions()
    formulas.reset_dimensions()
    for number, (left, right) in enumerate(zip(results.rows, formulas.rows, strict=True), 1):
        yield number, zip(left, right, strict=True)


def _line(cells: list[str]) -> str:
    while cells and not cells[-1].strip():
        cells.pop()
    line = StringIO()
    csv.writer(line).writerow(cells)
    return line.getvalue().removesuffix("\r\n")


def _shown(cell: Any) -> str:
    match value := cell.value:
        case None:
            return ""
        case bool():
            return str(value).upper()
        case datetime():
            return str(value.date() if value.time() == time() else value)
        case timedelta():
            minutes, seconds = divmod(round(abs(value.total_seconds())), 60)
            return f"{'-' if value.days < 0 else ''}{minutes // 60}:{minutes % 60:02}:{seconds:02}"
        case int() | float():
            return _number(value, cell.number_format.split(";")[0])
    return _ESCAPED.sub(lambda code: chr(int(code[1], 16)), str(value)).replace("\r\n", "\n")


def _number(value: float, style: str) -> str:
    """Writes the number at full precision, keeping its format's percent sign, unit or leading zeros."""
    digits = _LITERALS.sub("", style)
    if "%" in digits:
        return f"{value * 100:.15g}%"
    text = str(value) if isinstance(value, int) else f"{value:.15g}"
    if re.fullmatch("0+", digits) and text.isdigit():
        text = text.zfill(len(digits))
    units = " ".join(filter(None, ("".join(groups).strip() for groups in _UNIT.findall(style))))
    return f"{text} {units}".rstrip()
