"""The prices that an operator states, as in `llama=free, ours=0.50/1.50, behind-a-gateway=openai:gpt-5.6`."""

import re
from decimal import Decimal
from typing import NamedTuple

_HOW = (
    "must list MODEL=INPUT/OUTPUT in dollars for a million tokens, such as my-model=0.50/1.50, "
    "or MODEL=free, or MODEL=PROVIDER for that provider's list price"
)


class Rates(NamedTuple):
    """Dollars for a million tokens."""

    input: Decimal
    output: Decimal
    cache_read: Decimal
    cache_write: Decimal


class SameAs(NamedTuple):
    provider: str
    model: str  # empty if the provider has the same name for it


def checked_prices(value: object) -> object:
    """Splits the setting into its entries. Raises ValueError."""
    if not isinstance(value, str):
        return value
    entries = re.findall(r"""[^\s,;"'\[\]]+""", re.sub(r"\s*([=/])\s*", r"\1", value))
    if len(dict(map(parse_price, entries))) < len(entries):
        raise ValueError("names a model twice")
    return entries


def parse_price(entry: str) -> tuple[str, Rates | SameAs]:
    """The model's name in lower case, and its price. Raises ValueError."""
    name, _, price = entry.lower().rpartition("=")
    rates = [rate.strip("$") for rate in ("0/0" if price in ("free", "0") else price).split("/")]
    if name and 2 <= len(rates) <= 4 and all(re.fullmatch(r"\d{1,6}(\.\d{1,9})?", rate) for rate in rates):
        return name, Rates(*map(Decimal, [*rates, rates[0], rates[0]][:4]))
    if name and (listed := re.fullmatch(r"([a-z][a-z_-]*)(?::(.+))?", price)):
        return name, SameAs(listed[1], listed[2] or "")
    raise ValueError(_HOW)
