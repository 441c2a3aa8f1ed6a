"""Runs a read again once the conversations that it had to leave out have been compared with Slack."""

from collections.abc import Awaitable, Callable, Collection
from typing import Any, TypeVar

from storage.tables import conversations, gaps
from storage.transaction import Tx

T = TypeVar("T")
Compare = Callable[[Collection[str]], Awaitable[Collection[str]]]  # returns the conversations that agree


class Trust:
    """Tells a read which conversations it may use, and notes those that it was refused."""

    def __init__(self, usable: Collection[str] = ()) -> None:
        self._usable = usable
        self.refused: set[str] = set()

    def among(self, tx: Tx, wanted: Collection[str]) -> set[str]:
        if not wanted:
            return set()
        gap = gaps.state(tx).last
        unchecked = {c.id for c in conversations.among(tx, wanted) if c.checked < gap} - set(self._usable)
        self.refused |= unchecked
        return set(wanted) - unchecked


async def read_checked(
    run: Callable[[Callable[[Tx], Any]], Awaitable[Any]],
    compare: Compare,
    read: Callable[[Tx, Trust], T],
) -> T:
    """`run` is the store's `read` or `write`. With nothing unchecked this is one transaction."""
    trust = Trust()
    result: T = await run(lambda tx: read(tx, trust))
    if trust.refused:
        trust = Trust(await compare(trust.refused))
        result = await run(lambda tx: read(tx, trust))
    return result
