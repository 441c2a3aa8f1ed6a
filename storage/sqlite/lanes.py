"""Lanes for the single process that owns a SQLite folder."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from contextlib import suppress

from storage.errors import StorageFailure
from storage.store import RESCAN_SECONDS, Serve, Store
from storage.tables import inbox

log = logging.getLogger(__name__)


class LocalLanes:
    """One task for each lane that has work."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._serve: Serve | None = None
        self._tasks: dict[str, asyncio.Task[None]] = {}
        self._woken: set[str] = set()  # a job may arrive just as its lane finds itself empty
        self._rescan: asyncio.Task[None] | None = None

    async def start(self, serve: Serve) -> None:
        self._serve = serve
        self._rescan = asyncio.create_task(self._keep_rescanning())

    def wake(self, lane: str) -> None:
        self._woken.add(lane)
        if self._serve and lane not in self._tasks:
            self._tasks[lane] = asyncio.create_task(self._run(lane))

    async def lead(self, chore: Callable[[], Awaitable[object]]) -> None:
        await chore()

    async def stop(self, drain_seconds: float) -> None:
        self._serve = None
        tasks = list(self._tasks.values())
        if tasks:
            await asyncio.wait(tasks, timeout=drain_seconds)
        if self._rescan:
            tasks.append(self._rescan)
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    async def _keep_rescanning(self) -> None:
        """Finds the jobs of an earlier run, of another process, and those that failed."""
        while True:
            with suppress(StorageFailure):
                for lane in await self._store.read(inbox.lanes):
                    self.wake(lane)
            await asyncio.sleep(RESCAN_SECONDS)

    async def _run(self, lane: str) -> None:
        try:
            while lane in self._woken:
                self._woken.remove(lane)
                while (job := await self._store.next_job(lane)) and self._serve:
                    await self._serve(job)
        except StorageFailure as failure:
            log.error(
                "the store failed a job, which will run again", extra={"lane": lane, "code": str(failure)}
            )
        except Exception:
            log.exception("a job failed and will run again", extra={"lane": lane})
        finally:
            del self._tasks[lane]
