"""Work that a listener leaves until after its ack."""

import asyncio
import logging
from collections.abc import Coroutine
from typing import Any

from bot import metrics

log = logging.getLogger(__name__)


class Background:
    """Slack gets its ack when the listener returns, so slow work runs here. A crash loses that work."""

    def __init__(self) -> None:
        self._tasks: set[asyncio.Task[None]] = set()

    def start(self, work: Coroutine[Any, Any, None]) -> None:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._finished)

    async def drain(self, seconds: float) -> None:
        """Waits that long for the running work, then cancels what is left."""
        if self._tasks:
            _, unfinished = await asyncio.wait(self._tasks, timeout=seconds)
            for task in unfinished:
                task.cancel()

    def _finished(self, task: asyncio.Task[None]) -> None:
        self._tasks.remove(task)
        if not task.cancelled() and (error := task.exception()):
            metrics.ERRORS.labels("listener").inc()
            log.error("a listener failed after its ack", exc_info=error)
