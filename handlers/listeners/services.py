"""What the Slack listeners work with."""

import asyncio
import logging
from collections.abc import Callable, Coroutine
from dataclasses import dataclass, field
from typing import Any

from slack_sdk.web.async_client import AsyncWebClient

from bot import metrics
from bot.memory.reconcile import Reconciler
from bot.permissions import Roles
from bot.settings import Settings
from bot.tools.toolbox import Toolbox
from handlers.slack.reader import WebApiReader
from storage.store import Store

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Desk:
    settings: Settings
    store: Store
    client: AsyncWebClient
    directory: WebApiReader
    bot_id: str
    roles: Roles
    toolbox: Toolbox
    downtime: Reconciler
    next_trim: Callable[[], float | None]  # when the scheduled job runs next, as a Unix time
    _tasks: set[asyncio.Task[None]] = field(default_factory=set)

    def after_ack(self, work: Coroutine[Any, Any, None]) -> None:
        """Slack gets its ack when the listener returns. This is for slow work that a crash may lose."""
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._finished)

    async def drain(self, seconds: float) -> None:
        if self._tasks:
            _, unfinished = await asyncio.wait(self._tasks, timeout=seconds)
            for task in unfinished:
                task.cancel()

    def _finished(self, task: asyncio.Task[None]) -> None:
        self._tasks.remove(task)
        if not task.cancelled() and (error := task.exception()):
            metrics.ERRORS.labels("listener").inc()
            log.error("a listener failed after its ack", exc_info=error)
