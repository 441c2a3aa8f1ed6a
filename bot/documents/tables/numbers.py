"""Numbers as people write them: 1.234,50 €, (1,234.50), 12 %.

A column has many values and few shapes, so each shape is worked out once.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from functools import cache
from itertools import repeat
from typing import NamedTuple

from bot.documents.tables.grid import Value, text_of

_CODES = "USD EUR GBP CHF JPY CNY INR CAD AUD NZD SEK NOK DKK PLN CZK HUF RON BRL MXN ZAR SGD HKD KRW TRY AED"
CURRENCY = rf"(?:[A-Z]{{0,2}}\$|[€£¥￥₹₩₽₺₪₴₦₱₫฿円元]|{_CODES.replace(' ', '|')}|kr\.?|zł|Kč|Fr\.|Rs\.?)"
MEASURES = "kg|g|lbs?|km|mi|cm|mm|m|ml|l|kWh|kW|hrs?|h|min|ms|[KMGT]B|pcs"

_SAME_CURRENCY = {"USD": "$", "US$": "$", "EUR": "€", "GBP": "£", "INR": "₹"}
_SHAPE = str.maketrans("12345678−–‑\xa0\u202f\u2009’", "99999999---   '")
_MINUS = str.maketrans("−–‑", "---")
_NUMBER = re.compile(
    rf"""\s*(?:'|=")?(?P<before>[-+( ]*(?:(?P<prefix>{CURRENCY})[-+( ]*)?)"""
    r"(?P<body>[.,]?[09](?:[09.,' ]*[09])?)(?:[.,]-{1,2}|\.)?(?P<exponent>[eE][-+]?[09]{1,3})?"
    rf'(?P<after>[-) ]*(?:(?P<suffix>{CURRENCY}|%|{MEASURES})[-) ]*)?)"?\s*'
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
    ambiguous: str = ""  # an example such as 1.234, if no other value settles it
    identifier: str = ""  # an example


def is_number(value: Value) -> bool:
    return isinstance(value, float) or (isinstance(value, str) and bool(_analyzed(value.translate(_SHAPE))))


def same_unit(unit: str) -> str:
    """One spelling for EUR and €."""
    return _SAME_CURRENCY.get(unit, unit)


def read_numbers(values: Collection[Value], assumed_mark: str = "") -> Numbers:
    """The ambiguous values are read too if a mark is assumed."""
    numbers, unsettled = Numbers(), {}
    floats = [value for value in values if isinstance(value, float)]
    written = [f"{value:.15g}" for value in floats]
    numbers.plain.update(zip(floats, [f"{Decimal(t):f}" if "e" in t else t for t in written], strict=True))
    for shape, texts in _by_shape([value for value in values if isinstance(value, str)]):
        if shape.unit:
            numbers.units.update(zip(texts, repeat(shape.unit)))
        if shape.is_identifier:
            numbers.identifier = numbers.identifier or texts[0]
        if len(shape.marks) == 2:
            unsettled[texts[0]] = shape, texts
        else:
            numbers.marks.add(shape.marks)
            numbers.plain.update(_plain(texts, shape, shape.marks))
    numbers.marks.discard("")
    if len(numbers.marks) != 1:
        numbers.ambiguous = next(iter(unsettled), "")
    if len(mark := "".join(numbers.marks) or assumed_mark) == 1:
        for shape, texts in unsettled.values():
            numbers.plain.update(_plain(texts, shape, mark))
    return numbers


def _by_shape(texts: Sequence[str]) -> Iterator[tuple[_Shape, list[str]]]:
    """Those that are numbers."""
    groups = defaultdict(list)
    for shape, text in zip(_translated(texts, _SHAPE), texts, strict=True):
        groups[shape].append(text)
    return ((found, group) for shape, group in groups.items() if (found := _analyzed(shape)))


def _translated(texts: Sequence[str], table: Mapping[int, int | None]) -> list[str]:
    """One call for all is many times faster than one for each."""
    joined = "\0".join(texts)
    together = (joined.translate(table) if joined.isascii() else _replaced(joined, table)).split("\0")
    return together if len(together) == len(texts) else [text.translate(table) for text in texts]


def _replaced(text: str, table: Mapping[int, int | None]) -> str:
    """As `translate`, which is slow once a text has a € in it. The table may give only ASCII."""
    narrow = {old: new for old, new in table.items() if old < 128}
    mapping = bytes(narrow.get(byte) or byte for byte in range(256))
    dropped = bytes(old for old, new in narrow.items() if new is None)
    text = text.encode(errors="surrogatepass").translate(mapping, dropped).decode(errors="surrogatepass")
    for old in table.keys() - narrow.keys():
        text = text.replace(chr(old), "" if (new := table[old]) is None else chr(new))
    return text


@cache
def _analyzed(shape: str) -> _Shape | None:
    if len(shape) > 100 or not (found := _NUMBER.fullmatch(shape)):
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
        is_identifier=bool(_IDENTIFIER.fullmatch(text_of(shape))),
    )


def _plain(texts: Sequence[str], shape: _Shape, mark: str) -> Iterator[tuple[str, str]]:
    if shape.is_plain and mark != ",":
        return zip(texts, texts, strict=True)
    plain = _translated([shape.sign + text[shape.digits] for text in texts], _TO_PLAIN[mark])
    if shape.exponent or shape.unit == "%":
        powers = _translated([text[shape.exponent][1:] if shape.exponent else "0" for text in texts], _MINUS)
        shift = -2 if shape.unit == "%" else 0
        scaled = (
            Decimal(f"{digits}e{int(power) + shift}") for digits, power in zip(plain, powers, strict=True)
        )
        plain = [f"{number:f}" for number in scaled]
    return zip(texts, plain, strict=True)


def digits_needed(plain: Sequence[str]) -> tuple[int, int]:
    """The most that any of these has before its point, and after it."""
    parts = [shape.partition(".") for shape in set(_translated(plain, _SHAPE))]
    return max(len(whole) for whole, _, _ in parts), max(len(fraction) for _, _, fraction in parts)
