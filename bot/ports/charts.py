"""A chart, as a tool describes it."""

from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Literal

Kind = Literal["bar", "line", "area", "pie"]
Value = int | float | Decimal | str | None  # with text or a gap among the values, it can only be a table


@dataclass(frozen=True)
class Chart:
    title: str
    kind: Kind
    columns: Sequence[str]  # what the labels are, and then the name of each series
    rows: Sequence[Sequence[Value]]  # a label as text, and then a value for each series
    total_rows: int  # more than it has, if they were cut


@dataclass(frozen=True)
class ShownChart:
    ts: str
    rows: int  # how many of them it shows
    why_a_table: str = ""  # empty if it was drawn
