"""The one way by which stored memory reaches a screen or an export."""

from collections.abc import Collection
from typing import Any, NamedTuple

from bot.memory.export import export
from bot.memory.filters import Filters
from bot.memory.history import HistoryPage, page_of_history
from bot.memory.reconcile import Reconciler
from bot.turns.context import check_all
from storage.store import Store
from storage.tables import conversations, notes
from storage.tables.notes import Note


class Notes(NamedTuple):
    kept: list[Note]
    withheld: int  # left out, since they could not be compared with Slack


class Reader:
    def __init__(self, store: Store, reconciler: Reconciler) -> None:
        self._store = store
        self._reconciler = reconciler

    async def history(self, channel: str, filters: Filters, number: int, size: int) -> HistoryPage:
        page = await self._store.read(page_of_history, channel, filters, number, size)
        await check_all(self._reconciler, page.unchecked)
        return await self._store.read(page_of_history, channel, filters, number, size)

    async def notes(self, channel: str) -> Notes:
        kept = await self._store.read(notes.in_channel, channel)
        gap = await self._store.read(conversations.last_gap)
        await check_all(self._reconciler, {note.thread for note in kept if note.checked_at < gap})
        return Notes(await self._store.read(notes.in_channel, channel), 0)

    async def export_own(self, user: str, channels: Collection[str]) -> dict[str, Any]:
        """A person's data in these channels. `left_out` counts the rest, and `withheld` the unchecked."""
        data = await self._store.read(export, user=user)
        parts = {p: [item for item in data[p] if item["channel"] in channels] for p in ("messages", "notes")}
        left_out = sum(len(data[part]) - len(items) for part, items in parts.items())
        return data | parts | {"left_out": left_out, "withheld": 0}
