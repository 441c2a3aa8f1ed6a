"""How much memory holds, counted without reading any text."""

from collections import Counter, defaultdict

from bot.memory.places import PLACES
from storage.transaction import Tx


def count_held(
    tx: Tx, *, channel: str | None = None, author: str | None = None
) -> defaultdict[str, Counter[str]]:
    """Questions, answers and notes, by channel."""
    held = defaultdict[str, Counter[str]](Counter)
    for place in PLACES:
        for (where, what), amount in place.count(tx, channel, author).items():
            held[where][what] += amount
    return held
