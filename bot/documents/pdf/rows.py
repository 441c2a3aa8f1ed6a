"""Finds the pieces that stand side by side. The order of drawing is kept, since it is the order of reading
in all but tables, and it keeps the lines of a wrapped cell together."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise

from bot.documents.pdf.pieces import Piece

_SHORT = 25  # characters; a longer line is likely to be prose


@dataclass
class Cell:
    lines: list[Piece]  # from the top

    @property
    def text(self) -> str:
        return "\n".join(line.text for line in self.lines)

    @property
    def left(self) -> float:
        return min(line.left for line in self.lines)

    @property
    def right(self) -> float:
        return max(line.right for line in self.lines)

    @property
    def top(self) -> float:
        return self.lines[0].baseline

    @property
    def bottom(self) -> float:
        return self.lines[-1].baseline


Row = list[Cell]  # from the left; a line of prose is a row of one cell


def rows(pieces: Iterable[Piece]) -> Iterator[Row]:
    row: Row = []
    above: list[Piece] = []  # lines over the row's first cell, which a later cell may show to be part of it
    for piece in pieces:
        if row and _continues(row, piece):
            row[-1].lines.append(piece)
        elif len(row) == 1 and (start := _first_line_beside(row[0], piece)) is not None:
            above = row[0].lines[:start]
            row = [Cell(row[0].lines[start:]), Cell([piece])]
        elif (
            len(piece.text) <= _SHORT
            and (start := _level_line(above, piece)) is not None
            and not any(_overlaps(cell, piece) for cell in row)
        ):
            above, row[0].lines = above[:start], above[start:] + row[0].lines
            row.append(Cell([piece]))
        elif len(row) > 1 and _is_beside(row, piece):
            row.append(Cell([piece]))
        else:
            yield from _finished(above, row)
            above, row = [], [Cell([piece])]
    yield from _finished(above, row)


def _overlaps(cell: Cell | Piece, piece: Piece) -> bool:
    return min(cell.right, piece.right) - max(cell.left, piece.left) > 0


def _continues(row: Row, piece: Piece) -> bool:
    last, others = row[-1].lines[-1], row[:-1]
    drop = (last.baseline - piece.baseline) / piece.size
    if drop < 0.5 or not _overlaps(last if not others else row[-1], piece):
        return False
    if not others:
        return True
    if any(_overlaps(cell, piece) for cell in others):
        return False
    is_within = piece.baseline > min(cell.bottom for cell in others) - piece.size / 4
    return is_within or (drop < 1.6 and any(map(str.isalpha, last.text + piece.text)))


def _first_line_beside(stack: Cell, piece: Piece) -> int | None:
    """Of lines drawn one under the other, the first that belongs to the same row as the piece."""
    lines = stack.lines
    if piece.baseline < stack.bottom - piece.size * 2.5 or piece.baseline > stack.top + piece.size * 4:
        return None
    # A cell that is centred in its row reaches as far above its neighbour's first line as below.
    below = max(piece.baseline - stack.bottom, 0)
    start = len(lines) - 1
    while start and lines[start - 1].baseline < piece.baseline + below + piece.size / 4:
        is_level = lines[start - 1].baseline < piece.baseline + piece.size / 4
        is_wrapped = lines[start - 1].baseline - lines[start].baseline < piece.size * 1.6
        if not is_level and (not is_wrapped or _overlaps(lines[start - 1], piece)):
            break
        start -= 1
    return start if _is_beside([Cell(lines[start:])], piece) else None


def _is_beside(row: Row, piece: Piece) -> bool:
    top, bottom = max(cell.top for cell in row), min(cell.bottom for cell in row)
    is_level = bottom - piece.size * 0.7 < piece.baseline < top + piece.size * 4
    return is_level and not any(_overlaps(cell, piece) for cell in row)


def _level_line(lines: list[Piece], value: Piece) -> int | None:
    level = (at for at, line in enumerate(lines) if abs(line.baseline - value.baseline) < value.size / 4)
    return next(level, None)


def _finished(above: list[Piece], row: Row) -> Iterator[Row]:
    yield from ([Cell([line])] for line in above)
    tall = [cell for cell in row if len(cell.lines) > 1]
    if len(row) > 1 and (by_line := _drawn_by_column(row)):
        yield from by_line
    elif len(row) > 1 and (len(tall) < len(row) or max(len(cell.lines) for cell in row) < 3):
        yield sorted(row, key=lambda cell: cell.left)
    else:  # prose, perhaps in columns
        yield from ([Cell([line])] for cell in row for line in cell.lines)


def _drawn_by_column(row: Row) -> list[Row]:
    """The rows of a table, if these cells are really its whole columns."""
    first, *others = row
    values = [line for cell in others for line in cell.lines]
    is_spaced = any(
        upper.baseline - lower.baseline > lower.size * 1.6 for upper, lower in pairwise(first.lines)
    )
    if len(values) == len(others) and not is_spaced:
        return []
    if len(first.lines) < 2 or sorted(len(line.text) for line in values)[len(values) // 2] > _SHORT:
        return []
    found = [[Cell([line])] for line in first.lines]
    for line in values:
        if (at := _level_line(first.lines, line)) is None:
            return []
        found[at].append(Cell([line]))
    return [sorted(cells, key=lambda cell: cell.left) for cells in found]
