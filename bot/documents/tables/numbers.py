"""Numbers as people write them: 1.234,50 €, (1,234.50), 12 %.

A column has many values and few shapes, so each shape is worked out once.
"""

import re
from collections.abc import Collection
from dataclasses import dataclass, field
from decimal import Decimal
from functools import cache
from typing import NamedTuple

from bot.documents.tables.grid import Value, text_of

_CODES = "USD EUR GBP CHF JPY CNY INR CAD AUD NZD SEK NOK DKK PLN CZK HUF RON BRL MXN ZAR SGD HKD KRW TRY AED"
CURRENCY = rf"(?:[A-Z]{{0,2}}\$|[€£¥￥₹₩₽₺₪₴₦₱₫฿円元]|{_CODES.replace(' ', '|')}|kr\.?|zł|Kč|Fr\.|Rs\.?)"

_SAME_CURRENCY = {"USD": "$", "US$": "$", "EUR": "€", "GBP": "£", "INR": "₹"}
_SHAPE = str.maketrans("12345678−–‑\xa0\u202f\u2009’", "99999999---   '")
_NUMBER = re.compile(
    rf"'?(?P<before>[-+( ]*(?:(?P<prefix>{CURRENCY})[-+( ]*)?)"
    r"(?P<body>[.,]?[09](?:[09.,' ]*[09])?)(?:[.,]-{1,2}|\.)?(?P<exponent>[eE][-+]?[09]{1,3})?"
    rf"(?P<after>[-) ]*(?:(?P<suffix>{CURRENCY}|%)[-) ]*)?)"
)
_BODIES = {
    mark: re.compile(rf"(?:[09]*|9[09]{{0,2}}([{other} '])(?:[09]{{2,3}}\1)*[09]{{3}})(?:[{mark}][09]+)?")
    for mark, other in (".,", ",.")
}
_TO_PLAIN = {
    mark: str.maketrans(mark or ".", ".", f"{other} '’\xa0\u202f\u2009")
    for mark, other in ((".", ","), (",", "."), ("", ""))
}
_IDENTIFIER = re.compile(r"'?0[09]+|[09]{19,}|\+[09 ]{9,}")  # a postcode, an account, a telephone


class _Shape(NamedTuple):
    marks: str  # the decimal marks that it can be read with; empty if it needs none
    unit: str
    sign: str
    digits: slice
    exponent: slice | None
    is_plain: bool
    is_identifier: bool


@dataclass
class Numbers:
    """The distinct values of a column."""

    plain: dict[Value, str] = field(default_factory=dict)  # those that were read, as in -1234.5
    units: dict[Value, str] = field(default_factory=dict)
    marks: set[str] = field(default_factory=set)  # the decimal marks that some value proves
    ambiguous: list[str] = field(default_factory=list)  # such as 1.234, if no other value settles it
    identifier: str = ""  # an example


def is_number(value: Value) -> bool:
    return isinstance(value, float) or (isinstance(value, str) and bool(_shape_of(text_of(value))))


def same_unit(unit: str) -> str:
    """One spelling for EUR and €."""
    return _SAME_CURRENCY.get(unit, unit)


def read_numbers(values: Collection[Value], assumed_mark: str = "") -> Numbers:
    """The ambiguous values are read too if a mark is assumed."""
    numbers, unsettled = Numbers(), []
    for value in values:
        if isinstance(value, float):
            text = f"{value:.15g}"
            numbers.plain[value] = f"{Decimal(text):f}" if "e" in text else text
        elif isinstance(value, str) and (shape := _shape_of(text := text_of(value))):
            if shape.unit:
                numbers.units[value] = shape.unit
            if shape.is_identifier:
                numbers.identifier = min(numbers.identifier or text, text)
            if len(shape.marks) == 2:
                unsettled.append((value, text, shape))
            else:
                numbers.marks.add(shape.marks)
                numbers.plain[value] = text if shape.is_plain else _plain(text, shape, shape.marks)
    numbers.marks.discard("")
    if len(numbers.marks) != 1:
        numbers.ambiguous = [value for value, _, _ in unsettled]
    if len(mark := "".join(numbers.marks) or assumed_mark) == 1:
        numbers.plain |= {value: _plain(text, shape, mark) for value, text, shape in unsettled}
    return numbers


def _shape_of(text: str) -> _Shape | None:
    return _analyzed(text.translate(_SHAPE)) if len(text) < 60 else None


@cache
def _analyzed(shape: str) -> _Shape | None:
    if not (found := _NUMBER.fullmatch(shape)):
        return None
    body, signs = found["body"], re.sub("[^-+()]", "", f"{found['before']}{found['after']}")
    marks = "".join(mark for mark, pattern in _BODIES.items() if pattern.fullmatch(body))
    if not marks or signs not in ("", "+", "-", "()") or (found["prefix"] and found["suffix"]):
        return None
    unit = found["prefix"] or found["suffix"] or ""
    return _Shape(
        marks if re.search("[.,]", body) else "",
        same_unit(unit),
        "-" if signs in ("-", "()") else "",
        slice(*found.span("body")),
        slice(*found.span("exponent")) if found["exponent"] else None,
        is_plain=bool(re.fullmatch(r"[09]+(\.[09]+)?", shape)),
        is_identifier=bool(_IDENTIFIER.fullmatch(shape)),
    )


def _plain(text: str, shape: _Shape, mark: str) -> str:
    plain = shape.sign + text[shape.digits].translate(_TO_PLAIN[mark])
    if shape.exponent or shape.unit == "%":
        power = int(re.sub("[−–‑]", "-", text[shape.exponent][1:])) if shape.exponent else 0
        power -= 2 if shape.unit == "%" else 0
        return format(Decimal(f"{plain}e{power}"), "f")
    return plain
