"""Whether the bot can do its work."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass

from bot import metrics
from bot.backups import DailyBackups
from bot.memory.recheck_times import count_overdue
from bot.model.health import ModelHealth
from bot.settings import Settings
from handlers.transport.dispatcher import ACK_SECONDS, Dispatcher
from storage.errors import StorageFailure
from storage.store import Store
from storage.tables import inbox
from storage.transaction import Tx

ERASURE_SECONDS = 60.0


@dataclass
class Health:
    settings: Settings
    store: Store
    dispatcher: Dispatcher
    models: ModelHealth
    backups: DailyBackups | None
    listening: Callable[[], bool] = lambda: False
    overdue: int = 0

    async def problems(self) -> list[str]:
        """Empty when all is well. It also brings the gauges up to date."""
        found = [] if self.listening() else ["not connected to Slack"]
        try:
            async with asyncio.timeout(ACK_SECONDS):
                depth, stuck = await self.store.read(self._inspect_inbox)
                self.overdue = await self.store.read(count_overdue)
        except (StorageFailure, TimeoutError):
            return [*found, "storage is failing"]
        metrics.QUEUE_DEPTH.set(depth)
        metrics.RECHECK_OVERDUE.set(self.overdue)
        return found + stuck + (["storage is failing"] if self.dispatcher.storage_failing else [])

    def warnings(self) -> list[str]:
        """What is wrong, but would not be cured by a restart."""
        return (
            [f"the model {name} keeps failing ({last.kind})" for name, last in self.models.failing().items()]
            + (["the daily recheck is behind"] if self.overdue else [])
            + (["the journal cannot be written"] if self.store.journal.failures else [])
            + (self.backups.warnings() if self.backups else [])
        )

    def _inspect_inbox(self, tx: Tx) -> tuple[int, list[str]]:
        step = self.settings.model_timeout_seconds + self.settings.tool_timeout_seconds
        waits = {
            "a question is stuck": (inbox.oldest(tx, "question", "decision"), self.settings.max_steps * step),
            "an erasure is stuck": (inbox.oldest(tx, "erasure", "recount"), ERASURE_SECONDS),
        }
        stuck = [problem for problem, (since, limit) in waits.items() if since and tx.now - since > limit]
        return inbox.count_waiting(tx), stuck
