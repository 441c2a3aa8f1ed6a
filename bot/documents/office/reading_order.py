"""The order in which a person reads the boxes on a slide. The file has only the order they were added in."""

from collections.abc import Callable
from typing import NamedTuple


class Placed(NamedTuple):
    lines: list[str]
    x: int
    y: int
    width: int
    height: int


def in_reading_order(boxes: list[Placed]) -> list[Placed]:
    """Cuts them into columns or rows, whichever are more: cards make columns, and a list makes rows."""
    rows = _bands(boxes, lambda box: (box.y, box.height))
    columns = _bands(boxes, lambda box: (box.x, box.width))
    if len(rows) < 2 and len(columns) < 2:
        return sorted(boxes, key=lambda box: (box.y, box.x))
    if len(columns) == 1 and any(len(row) > 1 for row in rows):
        # A wide line above or below hides the columns between, so cut once and look again.
        at = max(range(1, len(rows)), key=lambda at: _gap(rows[at - 1], rows[at]))
        rows = [[box for row in half for box in row] for half in (rows[:at], rows[at:])]
    bands = columns if len(columns) >= len(rows) else rows
    return [box for band in bands for box in in_reading_order(band)]


def _bands(boxes: list[Placed], extent: Callable[[Placed], tuple[int, int]]) -> list[list[Placed]]:
    bands: list[list[Placed]] = []
    reach = 0.0
    for box in sorted(boxes, key=extent):
        start, length = extent(box)
        margin = length / 10  # boxes are larger than their text, and often overlap a little
        if not bands or start + margin > reach:
            bands.append([])
            reach = start
        bands[-1].append(box)
        reach = max(reach, start + length - margin)
    return bands


def _gap(upper: list[Placed], lower: list[Placed]) -> int:
    return min(box.y for box in lower) - max(box.y + box.height for box in upper)
