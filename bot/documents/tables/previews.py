"""What a prompt shows of a file that has tables."""

from typing import Any

from bot.documents.content import MAX_CHARACTERS, Extract
from bot.documents.formats import decode, parse
from bot.documents.office.package import ZIP, Package
from bot.documents.tables import describing
from bot.documents.tables.loading import Table, load_tables
from bot.documents.tables.names import TableFile

SMALL_CHARACTERS = 8000  # a file with no more text than this is shown whole
SMALL_CELLS = 300  # and so is a sheet of a larger workbook


def preview(file: TableFile, data: bytes) -> dict[str, Any]:
    """The tables come first, since an old file is cut down to its beginning. Raises FileRefused."""
    tables = load_tables(file, data)
    if not tables or (file.is_txt and not all(map(_is_from_a_spreadsheet, tables))):
        return {"text": ""}
    is_small = sum(map(_cells, tables)) <= SMALL_CHARACTERS / 2
    if is_small:
        parse(file.name, "", data, rest := Extract(SMALL_CHARACTERS))
        is_small = not rest.cut
    is_workbook = data.startswith(ZIP)
    large = set() if is_small else {t.sheet for t in tables if not is_workbook or not _is_small(t)}
    shown = Extract(MAX_CHARACTERS)
    for table in tables:
        first = f"\nOnly its first rows:\n{describing.first_rows(table)}" if table.sheet in large else ""
        shown.add(describing.summary(table) + first)
    if not is_small:
        rest = _rest(data, large, MAX_CHARACTERS - min(shown.length, MAX_CHARACTERS))
    if text := rest.document().text:
        shown.sections.append(("", f"{'Its other sheets' if large else 'Its text'}:\n{text}"))
    notice = " ".join(shown.notices + rest.notices)
    credentials = set(rest.credentials).union(*(table.credentials for table in tables))
    return {"text": shown.document().text, "notice": notice, "credentials": sorted(credentials)}


def _is_from_a_spreadsheet(table: Table) -> bool:
    has_figures = any(cells.kind != "text" for cells in table.saved)
    return table.delimiter == "\t" and table.is_regular and has_figures


def _cells(table: Table) -> int:
    return table.row_count * len(table.saved)


def _is_small(table: Table) -> bool:
    lengths = (len(value) for column in table.columns() for value in column.values)
    return _cells(table) <= SMALL_CELLS and sum(lengths) <= SMALL_CHARACTERS


def _rest(data: bytes, large_sheets: set[str], limit: int) -> Extract:
    """The notices, and the text of the sheets that are small or no tables."""
    rest = Extract(limit)
    if data.startswith(ZIP):
        from bot.documents.office.excel import read_workbook

        read_workbook(Package(data), rest, skip=large_sheets)
    else:
        rest.notices += filter(None, [decode(data)[1]])
    return rest
