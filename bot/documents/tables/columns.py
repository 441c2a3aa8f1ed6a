"""Gives each column its type. Where that is in doubt the column stays text, so that a sum over it fails."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, KeysView, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta
from functools import cached_property
from itertools import repeat
from math import isclose
from typing import Literal

from bot.documents.tables.dates import Dates, is_date, read_dates, year_may_lead
from bot.documents.tables.grid import BLANKS, MISSING, Value, excerpt, some, text_of
from bot.documents.tables.names import quoted
from bot.documents.tables.numbers import Numbers, digits_needed, is_number, read_numbers, same_unit

Kind = Literal["number", "date", "text"]

TEXT = "VARCHAR"
_SAMPLE = 200
_MAX_LABELS = 10_000
_DATE_TITLE = re.compile(r"(?!.*to.date).*(?<![a-z])(date|datum|fecha)(?![a-z])", re.I)
_DOTTED_TITLE = re.compile(r"(?<![a-z])(version|release|ip|ipv4|address)\W*$", re.I)
_PERIOD_TITLE = re.compile(r"(?<![a-z])(month|week|period)\W*$", re.I)
_PERIOD = re.compile(r"(19|20)\d\d\.[0-5]?\d")
_DAY_ZERO = datetime(1899, 12, 30)
_DAY_NUMBERS = (20_000, 60_000)  # 1954 to 2064
_MAX_SCALE = 18
_NO_RESULT = re.compile(r"=.|#[A-Z/0]+[!?]$")  # a formula, or an error such as #DIV/0!
_MARKS = {".": "point", ",": "comma"}


@dataclass
class Column:
    name: str
    sql_type: str
    values: list[str] = field(repr=False)  # as DuckDB casts them; empty for NULL
    notes: list[str] = field(default_factory=list)


@dataclass(repr=False)
class Cells:
    """A column as it was saved. It is read only as far as it is needed."""

    name: str
    values: Sequence[Value]
    row_indexes: Sequence[int]
    unit: str = ""  # of its number format
    is_hidden: bool = False

    @cached_property
    def distinct(self) -> KeysView[Value]:
        return dict.fromkeys(self.values).keys()

    @cached_property
    def kind(self) -> Kind:
        return kind_of(self.values)

    @cached_property
    def numbers(self) -> Numbers:
        return read_numbers(self.distinct if self.kind == "number" else ())

    @cached_property
    def dates(self) -> Dates:
        return read_dates(self.distinct if self.kind == "date" else ())

    def spelled(self, spellings: Mapping[Value, str]) -> list[str]:
        return list(map(spellings.get, self.values, repeat("")))

    def as_text(self, *notes: str) -> Column:
        texts = self.spelled({value: text_of(value) for value in self.distinct})
        return Column(self.name, TEXT, texts, [f"{quoted(self.name)} {note}" for note in notes])

    def examples(self, wanted: Collection[Value]) -> str:
        found = [pair for pair in zip(self.values, self.row_indexes, strict=True) if pair[0] in wanted]
        return some((f"{excerpt([value], 40)} in row {index + 1}" for value, index in found), len(found))


def kind_of(values: Sequence[Value]) -> Kind:
    """What at least half of the values are, judged by a sample."""
    present = [value for value in values if value not in BLANKS]
    sample = [v for v in present[:: len(present) // _SAMPLE + 1] if text_of(v).lower() not in MISSING]
    if sample and sum(map(is_date, sample)) * 2 >= len(sample):
        return "date"
    return "number" if sample and sum(map(is_number, sample)) * 2 >= len(sample) else "text"


def typed(cells: Cells, table: Sequence[Cells], delimiter: str) -> list[Column]:
    """The column, and if it is in doubt, others with what could be read of it."""
    columns = _by_kind(cells, table, delimiter)
    if cells is table[0] and _labels_groups(cells):
        columns[0].notes.append(
            f"{quoted(cells.name)} is empty in many rows. If a label also stands for the rows below it, "
            f"repeat it with last_value({quoted(cells.name)} IGNORE NULLS) OVER (ROWS UNBOUNDED PRECEDING)."
        )
    if cells.is_hidden:
        columns[0].notes.append(
            f"{quoted(cells.name)} is hidden in the sheet, so the person may not know of it."
        )
    return columns


def _labels_groups(cells: Cells) -> bool:
    """As in a pivot table, which writes a label only in the first row of its group."""
    return cells.values[0] not in BLANKS and cells.values.count("") * 4 > len(cells.values)


def _by_kind(cells: Cells, table: Sequence[Cells], delimiter: str) -> list[Column]:
    if cells.kind == "number":
        return [cells.as_text()] if _is_dotted_label(cells) else _numbers(cells, table, delimiter)
    return _dates(cells, table) if cells.kind == "date" else [_text(cells)]


def _is_dotted_label(cells: Cells) -> bool:
    """Version 3.10 is not 3.1, and the month 2024.10 is not 2024.1."""
    texts = map(text_of, cells.distinct)
    if _PERIOD_TITLE.search(cells.name):
        return all(map(_PERIOD.fullmatch, texts))
    return bool(_DOTTED_TITLE.search(cells.name)) and any("." in text for text in texts)


def _usual_mark(numbers: Numbers, table: Sequence[Cells], delimiter: str) -> str:
    if marks := {mark for cells in table for mark in cells.numbers.marks}:
        return min(marks) if len(marks) == 1 else ""
    units = set(numbers.units.values())
    return "." if units <= {"$", "£"} and (units or delimiter == ",") else ""


def _numbers(cells: Cells, table: Sequence[Cells], delimiter: str) -> list[Column]:
    name, numbers, notes = quoted(cells.name), cells.numbers, []
    if numbers.identifier:
        return [cells.as_text(f"is text, since {excerpt([numbers.identifier])} looks like an identifier.")]
    if numbers.ambiguous and not numbers.marks:
        example = numbers.ambiguous
        if not (usual_mark := _usual_mark(numbers, table, delimiter)):
            mark = "," if "," in example else "."
            return [
                cells.as_text(
                    f"is text, since the {_MARKS[mark]} in {excerpt([example])} may mark decimals or "
                    "thousands. Ask the person, or say which you assume; then cast it with replace()."
                )
            ]
        numbers = read_numbers(cells.distinct, usual_mark)
        notes.append(f"In {name}, {excerpt([example])} is assumed to mean {numbers.plain[example]}.")
    if len(numbers.marks) > 1:
        notes.append(f"{name} has both decimal points and decimal commas.")
    if _DATE_TITLE.match(cells.name) and (days := _from_day_numbers(numbers)):
        notes.append(f"{name} holds a spreadsheet's day numbers, which were read as dates.")
        return _checked(cells, table, _date_column(cells, days, notes), days)
    values = cells.spelled(numbers.plain)
    column = Column(cells.name, _number_type(values), values, notes)
    amounts = list(filter(None, map(float, filter(None, values))))
    total = sum(amounts)
    for end, others in ((0, "below"), (-1, "above")):
        number = float(values[end] or 0)
        if len(amounts) > 3 and number and isclose(total, 2 * number, rel_tol=1e-12):
            row = cells.row_indexes[end] + 1
            notes.append(f"In {name}, row {row} is the sum of those {others}. If it is a total, exclude it.")
    if column.sql_type == "DOUBLE":
        notes.append(f"{name} has too many digits for exact sums.")
    written_units = set(numbers.units.values())
    units = {*written_units, *filter(None, [same_unit(cells.unit)])}
    is_partly_percent = "%" in written_units and any(
        value not in numbers.units and float(plain) for value, plain in numbers.plain.items()
    )
    if len(units) > 1 or is_partly_percent:
        unit_column = Column(_added_name(cells, "unit", table), TEXT, cells.spelled(numbers.units))
        doubt = (
            f"mixes units ({', '.join(sorted(units))}{' and none' if is_partly_percent else ''}), which must "
            f"not be added up: group by {quoted(unit_column.name)}"
        )
        return [*_checked(cells, table, column, numbers.plain, doubt), unit_column]
    if units:
        meaning = "holds percentages as fractions: 0.15 is 15%" if "%" in units else f"is in {min(units)}"
        notes.append(f"{name} {meaning}.")
    return _checked(cells, table, column, numbers.plain)


def _number_type(values: Sequence[str]) -> str:
    whole, scale = digits_needed(values)
    if scale > _MAX_SCALE or whole + scale > 32:  # a sum needs some of DECIMAL's 38 digits
        return "DOUBLE"
    return "BIGINT" if scale == 0 and whole <= 18 else f"DECIMAL(38,{scale})"


def _dates(cells: Cells, table: Sequence[Cells]) -> list[Column]:
    name, dates, notes = quoted(cells.name), cells.dates, []
    if dates.orders == {"day"} and (example := year_may_lead(cells.distinct)):
        return [_in_unknown_order(cells, example, "the year or the day")]
    if dates.ambiguous and not dates.orders:
        example = min(dates.ambiguous)
        orders = {order for other in table for order in other.dates.orders}
        if len(orders) != 1:
            return [_in_unknown_order(cells, example, "the day or the month")]
        dates = read_dates(cells.distinct, min(orders))
        notes.append(f"In {name}, {excerpt([example])} is assumed to mean {dates.plain[example]}.")
    if len(dates.orders) > 1:
        notes.append(f"{name} has dates with the day first and dates with the month first.")
    days = {value.day for value in dates.plain if isinstance(value, date)}
    if dates.orders and days and max(days) <= 12:
        notes.append(f"{name} is partly text, so Excel may have swapped day and month in its other dates.")
    if dates.has_offsets:
        notes.append(f"The times in {name} were converted to UTC.")
    return _checked(cells, table, _date_column(cells, dates.plain, notes), dates.plain)


def _in_unknown_order(cells: Cells, example: str, choices: str) -> Column:
    return cells.as_text(
        f"is text, since {excerpt([example])} may have {choices} first. Ask the person, or say which you "
        "assume; then read it with strptime()."
    )


def _date_column(cells: Cells, plain: Mapping[Value, str], notes: list[str]) -> Column:
    has_times = any(len(text) > len("2024-01-31") for text in plain.values())
    return Column(cells.name, "TIMESTAMP" if has_times else "DATE", cells.spelled(plain), notes)


def _from_day_numbers(numbers: Numbers) -> dict[Value, str]:
    """Dates that have lost their format. Empty if any number is no such date."""
    days = {value: float(plain) for value, plain in numbers.plain.items()}
    if numbers.units or not all(_DAY_NUMBERS[0] < day < _DAY_NUMBERS[1] for day in days.values()):
        return {}
    return {value: text_of(_DAY_ZERO + timedelta(seconds=round(day * 86400))) for value, day in days.items()}


def _added_name(cells: Cells, ending: str, table: Sequence[Cells]) -> str:
    name = f"{cells.name}_{ending}"
    while any(other.name.lower() == name.lower() for other in table):
        name += "_"
    return name


def _checked(
    cells: Cells, table: Sequence[Cells], column: Column, read: Mapping[Value, str], *doubts: str
) -> list[Column]:
    kind = "date" if column.sql_type in ("DATE", "TIMESTAMP") else "number"
    is_all_read = len(read) == len(cells.distinct)
    unread = set() if is_all_read else {v for v in cells.distinct if v not in read and text_of(v)}
    if missing := {value for value in unread if text_of(value).lower() in MISSING}:
        column.notes.append(f"In {quoted(cells.name)}, these are NULL: {cells.examples(missing)}.")
    if unread := unread - missing:
        doubts += (f"has values that are not clearly {kind}s: {cells.examples(unread)}{_remedy(unread)}",)
    if not doubts:
        return [column]
    column.name = _added_name(cells, kind, table)
    as_text = cells.as_text(
        f"is text, since it {', and '.join(doubts)}. {quoted(column.name)} holds its {kind}s. "
        "If you use that, tell the person what it leaves out."
    )
    as_text.notes += column.notes
    column.notes = []
    return [as_text, column]


def _text(cells: Cells) -> Column:
    distinct = cells.distinct - BLANKS
    if 0 < len(distinct) <= 6 and {text_of(value).lower() for value in distinct} <= {"true", "false"}:
        return Column(cells.name, "BOOLEAN", cells.as_text().values)
    if failed := {v for v in distinct if isinstance(v, str) and _NO_RESULT.match(text_of(v))}:
        return cells.as_text(f"has cells without a result: {cells.examples(failed)}{_remedy(failed)}.")
    spellings = defaultdict(set)
    for text in map(text_of, distinct if len(distinct) <= _MAX_LABELS else ()):
        spellings[" ".join(unicodedata.normalize("NFKC", text).casefold().split()).rstrip(".")].add(text)
    if alike := sorted(
        " and ".join(sorted(excerpt([t], 40) for t in ts)) for ts in spellings.values() if len(ts) > 1
    ):
        return cells.as_text(f"has spellings that SQL tells apart: {some(alike, len(alike))}.")
    return cells.as_text()


def _remedy(unread: Collection[Value]) -> str:
    if any(text_of(value).startswith("=") for value in unread):
        return " (formulas get their results when the file is opened and saved in a spreadsheet program)"
    return ""
