"""Rows that sum up other rows, and would be counted twice."""

import re
from collections.abc import Sequence
from math import isclose

from bot.documents.tables.columns import Cells
from bot.documents.tables.dates import is_date
from bot.documents.tables.grid import BLANKS, Value, filled, text_of
from bot.documents.tables.numbers import is_number, read_numbers

_STEMS = ("tota", "sum", "gesamt", "итог", "всего", "razem", "合計", "合计", "总计", "小計", "小计", "합계")
_TOTAL = (
    r"(?:(?:grand|sub|sous)[- ]?)?tota(?:ls?|le|al|lt|ux)|suma?|summa|(?:zwischen|gesamt|end)?summe"
    rf"|(?:ins)?gesamt(?:ergebnis|betrag)?|итого|{'|'.join(_STEMS[4:])}"
)
_MENTIONS_TOTAL = re.compile(rf"(?:{_TOTAL})\b.{{0,40}}|.{{0,40}}\b(?:{_TOTAL})\W*", re.I)
_IS_SUMMARY = re.compile(rf"\W*(?:{_TOTAL}|average|avg|mean|median|durchschnitt)\W*", re.I)
_LAST_ROWS = 5


def find_totals(columns: Sequence[Cells]) -> tuple[list[int], list[int]]:
    """The positions of rows that are totals, and of those that only look like it."""
    count = len(columns[0].values)

    def row(position: int) -> list[Value]:
        return [column.values[position] for column in columns]

    labelled = _labelled(columns)
    totals = set()
    for position in range(count - 1, max(count - 1 - _LAST_ROWS, 0), -1):
        words = _words(row(position))
        if len(words) != 1 or not _IS_SUMMARY.fullmatch(text_of(words[0])):
            break
        totals.add(position)
    # A row with all its cells may be about a company called Total.
    candidates = {p for p in labelled - totals if _has_gaps(row(p)) or len(_words(row(p))) <= 1}
    if _is_nameless_last_row(columns):
        candidates.add(count - 1)
    if candidates := candidates - totals:
        totals |= _adding_up(columns, candidates, totals)
    return sorted(totals), sorted((candidates & labelled) - totals)


def _is_nameless_last_row(columns: Sequence[Cells]) -> bool:
    """Whether it has gaps, and no name or date in a column of those."""
    ends = [column for column in columns if len(column.values) > 2]
    if not any(column.values[-1] in BLANKS and column.values[-2] not in BLANKS for column in ends):
        return False
    last = [column for column in ends if column.values[-1] not in BLANKS]
    return not any(column.kind == "text" or is_date(column.values[-1]) for column in last)


def _words(row: Sequence[Value]) -> list[Value]:
    """And dates: all that is no amount."""
    return [v for v in filled(row) if is_date(v) or not (is_number(v) or text_of(v).startswith("="))]


def _has_gaps(row: Sequence[Value]) -> bool:
    return not BLANKS.isdisjoint(row)


def _labelled(columns: Sequence[Cells]) -> set[int]:
    found: set[int] = set()
    for column in columns:
        texts = [value for value in column.values if isinstance(value, str)]
        joined = "\n".join(texts).lower()
        if any(stem in joined for stem in _STEMS):
            labels = {text for text in set(texts) if _MENTIONS_TOTAL.fullmatch(text.strip())}
            found.update(position for position, value in enumerate(column.values) if value in labels)
    return found


def _adding_up(columns: Sequence[Cells], candidates: set[int], totals: set[int]) -> set[int]:
    """The candidates with a number that is the sum of all other rows, or of those since the last total."""
    found, others = set(), candidates | totals
    for column in columns:
        if column.kind != "number":
            continue
        numbers = [float(plain or 0) for plain in column.spelled(read_numbers(column.distinct, ".").plain)]
        whole = sum(n for position, n in enumerate(numbers) if position not in others)
        running = 0.0
        for position, number in enumerate(numbers):
            if position not in candidates:
                running += number
            elif number and any(isclose(number, s, rel_tol=1e-12, abs_tol=0.005) for s in (running, whole)):
                found.add(position)
                running = 0.0
    return found
