"""Writes a page's rows as text. Rows that line up become a table, in which each value keeps its column."""

import unicodedata
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise

from bot.documents.marks import across, table_row
from bot.documents.pdf.drawing import Drawing, Glyph
from bot.documents.pdf.pieces import RIGHT_TO_LEFT, pieces
from bot.documents.pdf.rows import Cell, Row, rows

Span = tuple[float, float]  # left and right

_MAX_LABELS = 2  # lines of prose in a row that a table can go on after


class Layout:
    """Give it the pages in order, since a table may go on from the page before."""

    def __init__(self) -> None:
        self._earlier: list[Span] = []  # the columns of that page's last table

    def text(self, drawing: Drawing) -> str:
        by_angle: defaultdict[int, list[Glyph]] = defaultdict(list)
        for glyph in drawing.glyphs:
            by_angle[glyph.angle].append(glyph)
        earlier, self._earlier = self._earlier, []
        lines: list[str] = []
        for angle, glyphs in sorted(by_angle.items(), key=lambda entry: -len(entry[1])):
            if _is_vertical(glyphs):
                lines.append(_vertical_text(glyphs))
                continue
            for group in _groups(list(rows(pieces(glyphs, [rule.turned(angle) for rule in drawing.rules])))):
                table = [row for row in group if len(row) > 1]
                columns = _columns(table)
                if table and len(earlier) >= len(columns) and _all_fit(table, earlier):
                    columns = earlier
                elif len(table) < 2:
                    lines += ("  ".join(_in_order([cell.text for cell in row])) for row in group)
                    continue
                if len(table) > 1:  # a single row may be the page's running head
                    earlier, self._earlier = [], columns
                lines += _written(group, columns)
        return "\n".join(lines)


def _groups(page: list[Row]) -> Iterator[list[Row]]:
    """Each holds at most one table, with the single lines in and after it."""
    group: list[Row] = []
    table: list[Row] = []
    labels = 0
    for row in page:
        if len(row) > 1:
            is_next = bool(table) and not labels and _is_just_below(table[-1], row)
            if not is_next and not (table and labels <= _MAX_LABELS and _all_fit([row], _columns(table))):
                yield group
                group, table = [], []
            table.append(row)
        labels = 0 if len(row) > 1 else labels + 1
        group.append(row)
    yield group


def _is_just_below(upper: Row, lower: Row) -> bool:
    drop = min(cell.bottom for cell in upper) - max(cell.top for cell in lower)
    return 0 < drop < 4 * lower[0].lines[0].size


def _spans(row: Row) -> list[Span]:
    """A cell that is alone between two ruled lines is as wide as they are apart."""
    spans = []
    for cell in row:
        walls = cell.lines[0].walls
        if walls and not any(walls[0] < other.left < walls[1] for other in row if other is not cell):
            spans.append((walls[0] + 1.5, walls[1] - 1.5))
        else:
            spans.append((cell.left, cell.right))
    return spans


def _covered(span: Span, columns: list[Span]) -> list[int]:
    return [at for at, (left, right) in enumerate(columns) if left < span[1] and span[0] < right]


def _all_fit(table: list[Row], columns: list[Span]) -> bool:
    for row in table:
        covered = [_covered(span, columns) for span in _spans(row)]
        if any(len(each) != 1 for each in covered) or len({each[0] for each in covered}) < len(row):
            return False
    return True


def _columns(table: list[Row]) -> list[Span]:
    spans = [_spans(row) for row in table]
    gaps = sorted({(first[1], second[0]) for row in spans for first, second in pairwise(row)})
    columns: list[Span] = []
    for left, right in sorted({span for row in spans for span in row}):
        inside = gaps[bisect_left(gaps, (left,)) : bisect_left(gaps, (right,))]
        if any(end < right for _, end in inside):
            continue  # it reaches across two cells of another row
        if columns and left < columns[-1][1]:
            columns[-1] = columns[-1][0], max(columns[-1][1], right)
        else:
            columns.append((left, right))
    return _joined_to_headings(columns, spans)


def _joined_to_headings(columns: list[Span], table: list[list[Span]]) -> list[Span]:
    """A heading and its values need not overlap, as when one is set left and the others right."""
    users: list[set[int]] = [set() for _ in columns]  # the rows that have a cell in each
    for number, row in enumerate(table):
        for at in (at for span in row for at in _covered(span, columns)):
            users[at].add(number)
    at = 0
    while at < len(columns):
        free = [
            other
            for other in (at - 1, at + 1)
            if 0 <= other < len(columns) and 0 in users[other] and not users[other] & users[at]
        ]
        if 0 in users[at] or not free:
            at += 1
            continue
        if len(free) == 2:  # its heading is on the side where it is ragged; if neither is, it stays apart
            cells = [span for row in table for span in row if _covered(span, columns) == [at]]
            is_ragged = [max(edges) - min(edges) > 1 for edges in zip(*cells, strict=True)]
            # If the last heading's values lie to its right, so do the others'.
            is_set_right = 0 not in users[-1]
            if is_ragged == [False, True]:
                free = free[1:]
            elif is_ragged != [True, False] and not is_set_right:
                at += 1
                continue
        first, last = sorted((at, free[0]))
        columns[first : last + 1] = [(columns[first][0], columns[last][1])]
        users[first : last + 1] = [users[first] | users[last]]
        at = first + 1
    return columns


def _written(group: list[Row], columns: list[Span]) -> Iterator[str]:
    is_from_right = _is_from_right([cell.text for row in group if len(row) > 1 for cell in row])
    above: Row | None = None
    for row in group:
        if len(row) == 1 and not (above and _is_just_below(above, row) and _is_value(row[0], columns)):
            above = row if above and _is_just_below(above, row) and _all_fit([row], columns) else None
            yield row[0].text
            continue
        above, texts = row, [""] * len(columns)
        for cell, span in zip(row, _spans(row), strict=True):
            covered = _covered(span, columns) or [max(bisect_left(columns, span) - 1, 0)]
            at = next((at for at in covered if not texts[at]), covered[0])
            texts[at] = f"{texts[at]}  {across(cell.text, len(covered))}"
        yield table_row(texts[::-1] if is_from_right else texts)


def _is_value(cell: Cell, columns: list[Span]) -> bool:
    covered = _covered((cell.left, cell.right), columns)
    return len(covered) == 1 and covered[0] > 0


def _is_from_right(texts: list[str]) -> bool:
    text = "".join(texts)
    return len(RIGHT_TO_LEFT.findall(text)) > sum(map(str.isalpha, text)) / 2


def _in_order(texts: list[str]) -> list[str]:
    return texts[::-1] if len(texts) > 1 and _is_from_right(texts) else texts


def _is_under(upper: Glyph, lower: Glyph) -> bool:
    return (
        abs(upper.left - lower.left) < upper.size * 0.7 and upper.baseline - lower.baseline > upper.size / 3
    )


def _is_vertical(glyphs: list[Glyph]) -> bool:
    """Chinese or Japanese that runs down the page."""
    wide = (pair for pair in pairwise(glyphs) if unicodedata.east_asian_width(pair[0].text[0]) == "W")
    return sum(_is_under(*pair) for pair in wide) > len(glyphs) / 2


def _vertical_text(glyphs: list[Glyph]) -> str:
    return glyphs[0].text + "".join(
        ("" if abs(last.left - glyph.left) < 1.2 * last.size else "\n") + glyph.text
        for last, glyph in pairwise(glyphs)
    )
