"""Rows that sum up other rows, and would be counted twice."""

import re
from collections.abc import Iterator, Sequence
from math import isclose
from statistics import fmean, median
from typing import Any, Literal, NamedTuple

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


class Totals(NamedTuple):
    """Positions of rows."""

    left_out: list[int]
    unmatched: list[int]  # those left out that the other rows do not add up to
    doubtful: list[int]  # they only look like totals, and stay


def find_totals(columns: Sequence[Cells]) -> Totals:
    count = len(columns[0].values)

    def row(position: int) -> list[Value]:
        return [column.values[position] for column in columns]

    labelled, ending = _labelled(columns), set()
    for position in range(count - 1, max(count - 1 - _LAST_ROWS, 0), -1):
        words = _words(row(position))
        if (
            len(words) != 1
            or not _IS_SUMMARY.fullmatch(text_of(words[0]))
            or _is_beside_a_row(columns, position)
        ):
            break
        ending.add(position)
    labelled = {position for position in labelled - ending if not _is_beside_a_row(columns, position)}
    # A row with all its cells may be about a company called Total.
    complete = {p for p in labelled if not _has_gaps(row(p)) and len(_words(row(p))) > 1}
    candidates = labelled - complete
    if _is_nameless_last_row(columns) and not _is_numbered(columns, count - 1):
        candidates |= {count - 1} - ending
    totals = _adding_up(columns, candidates, complete, ending) if candidates or complete else set()
    doubtful = {p for p in labelled if p not in complete or p == count - 1} - totals
    unmatched = set()
    for position in ending:
        fit = _fit(columns, position, totals | ending)
        if fit == "within" and not _has_gaps(row(position)):
            doubtful.add(position)
        elif fit != "matches":
            unmatched.add(position)
    return Totals(sorted(totals | (ending - doubtful)), sorted(unmatched), sorted(doubtful))


def _is_numbered(columns: Sequence[Cells], position: int) -> bool:
    """Whether the first column counts up to this row, as in 7, 8, 9."""
    texts = list(map(text_of, columns[0].values[max(position - 2, 0) : position + 1]))
    if len(texts) < 3 or not all(text.isdecimal() and len(text) < 20 for text in texts):
        return False
    return int(texts[0]) + 2 == int(texts[1]) + 1 == int(texts[2])


def _is_beside_a_row(columns: Sequence[Cells], position: int) -> bool:
    """Whether the row is numbered, and its words stand in columns that are otherwise empty."""
    worded = (column for column in columns if _words([column.values[position]]))
    return _is_numbered(columns, position) and all(len(filled(column.values)) == 1 for column in worded)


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
        texts: Sequence[Any] = column.values
        try:
            joined = "\n".join(texts).lower()  # without a pass in Python, where all are text
        except TypeError:
            texts = [value for value in texts if isinstance(value, str)]
            joined = "\n".join(texts).lower()
        if stems := [stem for stem in _STEMS if stem in joined]:
            near = {text for stem in stems for text in texts if stem in text.lower()}  # the pattern is slow
            labels = {text for text in near if _MENTIONS_TOTAL.fullmatch(text.strip())}
            found.update(position for position, value in enumerate(column.values) if value in labels)
    return found


def _amounts(columns: Sequence[Cells]) -> Iterator[tuple[Cells, list[str]]]:
    """The columns of numbers with their plain values, which are empty where there is none."""
    for column in columns:
        if column.kind == "number":
            numbers = read_numbers(column.distinct, ".") if column.numbers.ambiguous else column.numbers
            yield column, column.spelled(numbers.plain)


def _fit(columns: Sequence[Cells], position: int, totals: set[int]) -> Literal["matches", "within", "beyond"]:
    """Whether a last row has the others' sum, mean or median, and else whether it is of their size."""
    beyond = []
    for _, values in _amounts([column for column in columns if is_number(column.values[position])]):
        others = [float(plain) for p, plain in enumerate(values) if plain and p not in totals]
        if others and values[position]:
            number = float(values[position])
            rounding = 10 ** -len(values[position].partition(".")[2]) * 0.51
            if any(
                isclose(number, of(others), rel_tol=1e-4, abs_tol=rounding) for of in (sum, fmean, median)
            ):
                return "matches"
            beyond.append(min(others) < 0 or number > max(others))
    return "beyond" if any(beyond) else "within" if beyond else "matches"


def _adding_up(
    columns: Sequence[Cells], candidates: set[int], complete: set[int], ending: set[int]
) -> set[int]:
    """Those with a number that is the sum of all other rows, of all above, or of those since the last total.

    A complete row that only repeats one row counts if another complete row is a total.
    """
    found: set[int] = set()
    repeating: set[int] = set()
    for column, values in _amounts(columns):
        numbers = [float(plain or 0) for plain in values]
        whole = sum(n for p, n in enumerate(numbers) if not (p in candidates or p in complete or p in ending))
        running, above, rows = 0.0, 0.0, 0
        for position, number in enumerate(numbers):
            is_sum = (
                (position in candidates or position in complete)
                and number
                and any(isclose(number, s, rel_tol=1e-12, abs_tol=0.005) for s in (running, above, whole))
                and not (column is columns[0] and _is_numbered(columns, position))
            )
            if is_sum:
                (repeating if position in complete and rows == 1 else found).add(position)
                running, rows = 0.0, 0
            elif number and position not in candidates:
                running, above, rows = running + number, above + number, rows + 1
    return found | repeating if found & complete else found
