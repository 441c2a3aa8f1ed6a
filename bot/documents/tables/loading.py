"""From a file's bytes to its named, typed tables."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import count, zip_longest

from bot.documents.formats import PDF, decode, refuse_old_formats
from bot.documents.office.package import ZIP, Package
from bot.documents.tables.columns import Cells, Column, typed
from bot.documents.tables.delimited import read_delimited
from bot.documents.tables.grid import BLANKS, Grid, letters, rows_quoted, some, text_of
from bot.documents.tables.layout import Block, find_blocks, ragged_rows
from bot.documents.tables.masked_cells import mask_cells, mask_columns
from bot.documents.tables.names import TableFile, quoted, slug
from bot.documents.tables.totals import find_totals
from bot.ports.failures import FileRefused

MAX_COLUMNS = 1000
MAX_TABLES = 100  # in one file


@dataclass(repr=False)
class Table:
    file: TableFile
    sheet: str  # empty for a CSV file
    saved: list[Cells]
    delimiter: str
    notes: list[str]  # on rows; a column has its own
    is_regular: bool  # it has a header, and every row has the header's cells
    credentials: set[str]  # the kinds that were masked in its sheet
    suffix: str = ""  # what follows the file's stem in its name
    is_main: bool = True  # the stem alone names it
    _typed: dict[str, list[Column]] = field(default_factory=dict)

    def columns(self, names: Collection[str] | None = None) -> list[Column]:
        """All, or those with these names. What is added for a column in doubt comes last."""
        wanted = [cells for cells in self.saved if names is None or cells.name in names]
        for cells in wanted:
            if cells.name not in self._typed:
                self._typed[cells.name] = typed(cells, self.saved, self.delimiter)
        groups = [self._typed[cells.name] for cells in wanted]
        return [first for first, *_ in groups] + [column for _, *added in groups for column in added]

    @property
    def name(self) -> str:
        return self.file.stem + self.suffix

    @property
    def row_count(self) -> int:
        return len(self.saved[0].values)

    def answers_to(self, name: str) -> bool:
        suffixes = {self.suffix, "", f"_{slug(self.sheet)}"} if self.is_main else {self.suffix}
        return any(name == stem + end for stem in (self.file.stem, self.file.own_stem) for end in suffixes)


def load_tables(file: TableFile, data: bytes) -> list[Table]:
    """Raises FileRefused."""
    tables = []
    for grid in _grids(data):
        mask_cells(grid)
        for block in find_blocks(grid):
            mask_columns(grid, block)
            tables.append(_table(file, grid, block))
            if len(tables) > MAX_TABLES:
                raise FileRefused(f"it has more than {MAX_TABLES} tables")
    if len(tables) > 1:
        suffixes = _distinct(f"_{slug(table.sheet) or 'sheet'}" if table.sheet else "" for table in tables)
        wide = [table for table in tables if len(table.saved) > 1]  # a sheet of notes has one column
        for table, suffix in zip(tables, suffixes, strict=True):
            table.suffix, table.is_main = suffix, len(wide) == 1 and table is wide[0]
    return tables


def _grids(data: bytes) -> Iterable[Grid]:
    if data.startswith(PDF):
        raise FileRefused("it is a PDF, whatever its name says")
    if not data.startswith(ZIP):
        refuse_old_formats(data)
        text, notice = decode(data)
        grid = read_delimited(text)
        grid.notes += filter(None, [notice])
        return [grid]
    if (package := Package(data)).kind != "workbook":
        raise FileRefused(f"it is a {package.kind}, whatever its name says")
    from bot.documents.tables.sheets import read_sheets

    return read_sheets(package, data)


def _table(file: TableFile, grid: Grid, block: Block) -> Table:
    saved = _saved_columns(grid, block)
    totals, unmatched, like_totals = ([block.body[p] for p in found] for found in find_totals(saved))
    if totals and len(totals) < len(block.body):
        block = replace(block, body=sorted(set(block.body).difference(totals)))
        saved = _saved_columns(grid, block)
    notes, ragged = list(grid.notes), ragged_rows(grid, block)
    following = [index for index in block.body if index > totals[-1] > block.body[0]] if totals else []
    if block.header is None:
        notes.append("It seems to have no header, so its first row is data.")
    for rows, remark in (
        (totals, "Left out as totals of other rows"),
        (following, "These follow the last total, and count as rows"),
        (block.repeated_headers, "Left out as repeats of the header"),
        (
            like_totals,
            "These may be totals, but do not add up, so they count as rows unless you exclude them",
        ),
        (
            ragged,
            "These have more or fewer cells than the header, so values may be in the wrong columns; "
            "tell the person to check them",
        ),
        (block.outside, "Not part of the table"),
    ):
        if rows:
            notes.append(f"{remark}: {rows_quoted(grid, rows)}.")
    if unmatched:
        notes.append(
            f"The rows do not add up to {rows_quoted(grid, unmatched)}. They may include subtotals, or it "
            "may be out of date or no total; check, and tell the person."
        )
    if block.next_table is not None:
        notes.append(
            f"Another table seems to begin at {rows_quoted(grid, [block.next_table])}, so the rows from "
            "there on are not in this one."
        )
    for marked, title, which in (
        (grid.hidden, "hidden_row", "are hidden or filtered out in the sheet"),
        (grid.struck, "struck_row", "have struck-through cells"),
    ):
        if rows := [index for index in block.body if index in marked]:
            name = _distinct([*(cells.name for cells in saved), title])[-1]
            saved.append(Cells(name, [str(index in marked) for index in block.body], block.body))
            notes.append(
                f"Rows that {which} are included, and have {quoted(name)} set: "
                f"{some((f'row {index + 1}' for index in rows), len(rows))}."
            )
    is_regular = block.header is not None and not ragged
    return Table(file, grid.sheet, saved, grid.delimiter, notes, is_regular, grid.credentials)


def _saved_columns(grid: Grid, block: Block) -> list[Cells]:
    header = [] if block.header is None else grid.rows[block.header]
    rows = [grid.rows[index] for index in block.body]
    if max(len(header), max(map(len, rows))) > MAX_COLUMNS:
        raise FileRefused(f"it has more than {MAX_COLUMNS:,} columns")
    found = {
        place: (" ".join(text_of(column[0]).split()), column[1:])
        for place, column in enumerate(zip_longest(header, *rows, fillvalue=""))
        if not BLANKS.issuperset(column)
    }
    names = _distinct(title or f"column_{letters(place)}" for place, (title, _) in found.items())
    hidden = {place for place in found for columns in grid.hidden_columns if place + 1 in columns}
    return [
        Cells(name, values, block.body, grid.units.get(place, ""), is_hidden=place in hidden)
        for name, (place, (_, values)) in zip(names, found.items(), strict=True)
    ]


def _distinct(names: Iterable[str]) -> Sequence[str]:
    """A repeated name gets a number that no other has. SQL ignores case."""
    wanted = list(names)
    reserved, taken, result = {name.lower() for name in wanted}, set[str](), []
    for name in wanted:
        if name.lower() in taken:
            name = next(new for n in count(2) if (new := f"{name}_{n}").lower() not in reserved | taken)
        taken.add(name.lower())
        result.append(name)
    return result
