"""Finds the tables in a grid: their headers, their rows, and what stands around them."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise, zip_longest
from statistics import median_high

from bot.documents.tables.columns import Kind, kind_of
from bot.documents.tables.dates import is_date
from bot.documents.tables.grid import BLANKS, MISSING, Grid, Row, Value, filled, text_of
from bot.documents.tables.numbers import is_number

_HEAD_ROWS = 40  # the header is among these
_SAMPLE_ROWS = 200
_LONGEST_HEADING = 80  # of a table with one column; a longer one begins a text
_REMARK = re.compile(
    r"#\s|//|\*|(?:source|note)s?[ \d]*:|(?:generated|exported|printed)(?::| (?:on|at|by|from|with|\d+)\b)"
    r"|\(?\d+ rows?\b",
    re.I,
)


@dataclass
class Block:
    """Rows are given by their indexes in the grid."""

    header: int | None
    body: list[int]
    outside: list[int]  # titles above it and remarks below
    repeated_headers: list[int]
    next_table: int | None


def find_blocks(grid: Grid) -> Iterator[Block]:
    indexes = [index for index, row in enumerate(grid.rows) if not BLANKS.issuperset(row)]
    while len(indexes) > 1:
        kinds = _kinds(grid, indexes)
        start, has_header = _start(grid, indexes, kinds)
        header, body = indexes[start] if has_header else None, indexes[start + has_header :]
        titles = grid.rows[indexes[start]]
        if len(filled(titles)) == 1 and len(text_of(filled(titles)[0])) > _LONGEST_HEADING:
            return
        repeated = {index for index in body if grid.rows[index] == titles} if has_header else set()
        end = _next_table(grid, body, kinds, repeated)
        outside, body, indexes = indexes[:start], [i for i in body[:end] if i not in repeated], body[end:]
        if len(filled(titles)) > 1:
            remarks = _remarks(grid, body, kinds)
            remarks.update(index for index in body[:1] if _gives_units(grid.rows[index], titles, kinds))
            outside, body = outside + sorted(remarks), [index for index in body if index not in remarks]
        if body:
            yield Block(header, body, outside, sorted(repeated), indexes[0] if indexes else None)


def _kinds(grid: Grid, indexes: Sequence[int]) -> dict[int, Kind]:
    """The columns of numbers or dates, judged by the longest run of rows near the top."""
    rows = [grid.rows[index] for index in indexes[:_SAMPLE_ROWS]]
    wide = [row for row in rows if len(filled(row)) > 1] or rows
    columns = zip_longest(*wide[1:], fillvalue="")
    return {place: kind for place, column in enumerate(columns) if (kind := kind_of(column)) != "text"}


def _is_word(value: Value) -> bool:
    text = text_of(value)
    return text.lower() not in MISSING and text[0] != "=" and not is_number(value) and not is_date(value)


def _typed_cells(row: Row, kinds: dict[int, Kind]) -> list[Value]:
    return filled([row[place] for place in kinds if place < len(row)])


def _is_heading(row: Row, kinds: dict[int, Kind]) -> bool:
    """Whether it has only words where the other rows have numbers or dates."""
    cells = _typed_cells(row, kinds)
    return bool(cells) and all(map(_is_word, cells))


def _start(grid: Grid, indexes: Sequence[int], kinds: dict[int, Kind]) -> tuple[int, bool]:
    """The position of the table's first row, and whether that is a header."""
    widths = [len(filled(grid.rows[index])) for index in indexes[:_SAMPLE_ROWS]]
    several = [width for width in widths if width > 1]
    usual = median_high(several) if len(several) > 1 or widths[0] > 1 else 1
    head = [grid.rows[index] for index in indexes[: min(_HEAD_ROWS, len(indexes) - 1)]]
    wide = [p for p, row in enumerate(head) if widths[p] * 2 > usual or _lacks_only_its_corner(row, usual)]
    start = wide[0] if wide else 0
    for position in wide[1:]:
        is_set_apart = indexes[position] > indexes[position - 1] + 1
        row, is_wider = head[position], widths[position] > widths[start]
        is_heading = _is_heading(row, kinds) if kinds else is_set_apart and all(map(_is_word, filled(row)))
        is_after_preamble = all(widths[earlier] < widths[position] for earlier in range(position)) or (
            position <= 8
            and all(_is_label(head[earlier]) or widths[earlier] == 1 for earlier in range(position))
        )
        ends_prose = indexes[position - 1] < grid.prose_lines <= indexes[position]
        is_after_title = ((position == 1 and is_set_apart) or ends_prose) and bool(kinds)
        if is_heading and (is_wider or widths[position] >= usual) and (is_after_preamble or is_after_title):
            start = position
    return start, not _is_data(head[start], kinds)


def _lacks_only_its_corner(row: Row, usual: int) -> bool:
    return usual == len(row) == 2 and row[0] in BLANKS


def _is_label(row: Row) -> bool:
    """As in "Account:, 123" above a table."""
    first = text_of(filled(row)[0])
    return first.endswith(":") or first.startswith("# ")


def _is_data(row: Row, kinds: dict[int, Kind]) -> bool:
    """Years, months and 1, 2, 3 above columns of numbers are headings."""
    cells = _typed_cells(row, kinds)
    if not cells or any(map(_is_word, cells)):
        return False
    if any(kind == "number" and is_date(row[place]) for place, kind in kinds.items() if place < len(row)):
        return False
    texts = list(map(text_of, cells))
    is_counting = len(texts) > 2 and texts == [str(number + 1) for number in range(len(texts))]
    return not is_counting and not all(re.fullmatch(r"(19|20)\d\d", text) for text in texts)


def _next_table(grid: Grid, body: Sequence[int], kinds: dict[int, Kind], repeated: set[int]) -> int:
    """The position at which a gap, perhaps a title, and another header follow."""
    for position, (above, index) in enumerate(pairwise(body), 1):
        if index == above + 1 or any(map(is_number, grid.rows[index][::-1])):
            continue
        following = [i for i in body[position : position + 4] if len(filled(grid.rows[i])) > 1]
        if len(following) > 1 and following[0] not in repeated:
            first, second = grid.rows[following[0]], grid.rows[following[1]]
            is_header = _is_heading(first, kinds) and all(map(_is_word, filled(first)))
            if is_header and _is_a_row(second):
                near = body[max(position - _HEAD_ROWS, 0) : position + _HEAD_ROWS]
                if not any(_shares_a_cell(first, grid.rows[i]) for i in near if _is_a_row(grid.rows[i])):
                    return position
    return len(body)


def _is_a_row(row: Row) -> bool:
    return not all(map(_is_word, filled(row)))


def _shares_a_cell(one: Row, other: Row) -> bool:
    return any(a == b and a not in BLANKS for a, b in zip(one, other, strict=False))


def _gives_units(row: Row, titles: Row, kinds: dict[int, Kind]) -> bool:
    """Such as "kg" and "$" under the header. A row of data has a name or a number somewhere."""
    row = ["" if text_of(value) == "-" else value for value in row]
    return _is_heading(row, kinds) and len(_typed_cells(row, kinds)) == len(filled(row)) < len(filled(titles))


def _remarks(grid: Grid, body: Sequence[int], kinds: dict[int, Kind]) -> set[int]:
    """Rows with one cell of words that cannot be data, or that end the table after a gap."""
    alone = [i for i in body if len(grid.rows[i]) - grid.rows[i].count("") == 1]
    remarks = set()
    for index in alone:
        [value] = filled(row := grid.rows[index])
        if _is_word(value) and (
            _REMARK.match(text_of(value)) or (row.index(value) == min(kinds, default=-1) == 0)
        ):
            remarks.add(index)
    lone, ending = set(alone), []
    for above, index in zip(body[-2::-1], body[::-1], strict=False):
        if index not in lone or not _is_word(filled(grid.rows[index])[0]):
            break
        ending.append(index)
        if index > above + 1:
            remarks.update(ending)
    return remarks


def ragged_rows(grid: Grid, block: Block) -> list[int]:
    """In a CSV file, those with more or fewer cells than the header, whose values may have slipped."""
    if not grid.delimiter:
        return []
    lengths = Counter([len(grid.rows[index]) for index in block.body])
    header = grid.rows[block.header] if block.header is not None else [""] * lengths.most_common(1)[0][0]
    least = max((place + 1 for place, value in enumerate(header) if value not in BLANKS), default=len(header))
    if lengths.keys() == {len(header)}:
        return []
    rows = ((index, grid.rows[index]) for index in block.body)
    return [index for index, row in rows if len(row) < least or filled(row[len(header) :])]
