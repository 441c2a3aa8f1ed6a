"""Usage added up by model, channel or day."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import TypeVar

from storage.tables.usage import Entry, Usage, total

Key = TypeVar("Key")


def grouped(entries: Iterable[Entry], key: Callable[[Entry], Key]) -> dict[Key, Usage]:
    """The dearest first, and then by tokens."""
    parts = defaultdict(list)
    for entry in entries:
        parts[key(entry)].append(entry.used)
    sums = {name: total(*used) for name, used in parts.items()}
    return dict(sorted(sums.items(), key=lambda item: (-item[1].dollars, -item[1].tokens)))


def has_no_price(used: Usage) -> bool:
    return 0 < used.unpriced_tokens == used.tokens
