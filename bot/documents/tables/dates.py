"""Dates as people write them. Whether the day or the month comes first is settled for a whole column."""

import re
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, date, datetime
from typing import Literal

from bot.documents.tables.grid import Value, text_of

Order = Literal["day", "month", ""]  # which comes first; empty where the spelling leaves no choice

_MONTHS = {
    name[:length]: number
    for number, names in enumerate(
        (
            "january januar janvier enero",
            "february februar février febrero",
            "march märz mars marzo mrz",
            "april avril abril",
            "may mai mayo",
            "june juni juin junio",
            "july juli juillet julio",
            "august août agosto",
            "september septembre septiembre",
            "october oktober octobre octubre",
            "november novembre noviembre",
            "december dezember décembre diciembre",
        ),
        1,
    )
    for name in names.split()
    for length in (3, 4, len(name))
    if name[:length] != "jui"
}
_YEAR, _DAY, _NAME = r"(?P<year>\d{4}|\d\d)", r"(?P<day>\d\d?)(?:st|nd|rd|th)?", r"(?P<name>[^\W\d_]{3,})"
_TIME = (
    r"(?:(?:T|,? +|,? at )(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d)(?:[.,](?P<fraction>\d+))?)?"
    r"\s*(?P<half>[ap]m)?\s*(?:Z|UTC|GMT)?(?P<offset>[-+]\d\d(?::?\d\d)?)?)?"
)
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
_SPELLINGS = [
    re.compile(f"'?{_WEEKDAY}{spelling}{_TIME}", re.I)
    for spelling in (
        r"(?P<year>\d{4})[-/.年] ?(?P<month>\d\d?)[-/.月] ?(?P<day>\d\d?)[.日]?",
        # With points, a short year needs padded numbers, or version 1.2.10 would be a date.
        rf"(?!(?:\d\.\d\d?|\d\d\.\d)\.\d\d(?!\d))"
        rf"(?P<one>\d\d?)(?P<mark>[-/.]) ?(?P<two>\d\d?)(?P=mark) ?{_YEAR}",
        rf"{_DAY}[-/. ]*{_NAME}[-/., ]*{_YEAR}",
        rf"{_NAME}[-/. ]+{_DAY}[-/, ]+{_YEAR}",
    )
]
_THREE_PAIRS = re.compile(r"(\d\d)[-/]\d\d[-/]([0-2]\d|3[01])(?!\d)")
_ISO = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?Z?)?")


@dataclass
class Dates:
    """The distinct values of a column."""

    plain: dict[Value, str] = field(default_factory=dict)  # those that were read, in ISO 8601
    orders: set[Order] = field(default_factory=set)  # those that some value proves
    ambiguous: list[str] = field(default_factory=list)  # such as 01/02/2024, if no other value settles it
    has_offsets: bool = False


def is_date(value: Value) -> bool:
    return isinstance(value, date) or (isinstance(value, str) and bool(_readings(text_of(value))))


def read_dates(values: Collection[Value], assumed_order: Order = "") -> Dates:
    """The ambiguous values are read too if an order is assumed."""
    dates, unsettled = Dates(), {}
    for value in values:
        if isinstance(value, date):
            dates.plain[value] = text_of(value)
        elif isinstance(value, str) and (readings := _readings(text_of(value))):
            if len(readings) == 2:
                unsettled[value] = readings
            else:
                [(order, moment)] = readings.items()
                dates.orders.add(order)
                dates.plain[value] = _in_utc(moment)
            dates.has_offsets = dates.has_offsets or any(moment.tzinfo for moment in readings.values())
    dates.orders.discard("")
    if not dates.orders and unsettled and all("." in value[:3] for value in unsettled):
        dates.orders.add("day")  # where dates are written with points, the day comes first
    if len(dates.orders) != 1:
        dates.ambiguous = list(unsettled)
    if len(dates.orders) < 2 and (order := next(iter(dates.orders), assumed_order)):
        dates.plain |= {value: _in_utc(readings[order]) for value, readings in unsettled.items()}
    return dates


def year_may_lead(values: Collection[Value]) -> str:
    """An example, if all are like 24-01-15 and their last number varies more than their first."""
    found = []
    for text in map(text_of, values):
        if pairs := _THREE_PAIRS.match(text):
            found.append(pairs)
        elif is_date(text):
            return ""
    return found[0].string if len({pairs[1] for pairs in found}) < len({pairs[2] for pairs in found}) else ""


def _in_utc(moment: datetime) -> str:
    return text_of(moment.astimezone(UTC).replace(tzinfo=None) if moment.tzinfo else moment)


def _readings(text: str) -> dict[Order, datetime]:
    if _ISO.fullmatch(text):  # most are, and this is much faster
        with suppress(ValueError):
            return {"": datetime.fromisoformat(text.removesuffix("Z"))}
    found = next(filter(None, (spelling.fullmatch(text) for spelling in _SPELLINGS)), None)
    if not found:
        return {}
    parts = found.groupdict()
    choices: dict[Order, tuple[int, int]]  # the month and the day
    if "one" not in parts:
        month = _MONTHS.get(parts["name"].lower(), 0) if "name" in parts else int(parts["month"])
        choices = {"": (month, int(parts["day"]))}
    elif (one := int(parts["one"])) == (two := int(parts["two"])):
        choices = {"": (one, two)}
    else:
        choices = {"day": (two, one), "month": (one, two)}
    year = int(parts["year"])
    if len(parts["year"]) == 2:
        year += 2000 if year < 50 else 1900  # as Excel
    readings, clock = {}, _clock(parts)
    for order, (month, day) in choices.items():
        with suppress(ValueError):
            readings[order] = datetime.fromisoformat(f"{year:04}-{month:02}-{day:02}{clock}")
    return readings


def _clock(parts: dict[str, str]) -> str:
    if not parts["hour"]:
        return ""
    hour = int(parts["hour"])
    if parts["half"]:
        hour = hour % 12 + (12 if parts["half"].lower() == "pm" else 0)
    seconds = f"{parts['second'] or '00'}.{parts['fraction'] or 0}"
    return f"T{hour:02}:{parts['minute']}:{seconds}{parts['offset'] or ''}"
