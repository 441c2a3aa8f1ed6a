"""Lanes that replicas share. The inbox says what is to be done, and the queue only who does it."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any

from storage.errors import Replaced, SetupError, StorageFailure
from storage.postgres.queue import Hold, Queue, QueueFailure
from storage.store import RESCAN_SECONDS, Serve, Store
from storage.tables import inbox

log = logging.getLogger(__name__)


class SharedLanes:
    """A replica takes any number of lanes. Only turns are limited, so an erasure never waits for one."""

    def __init__(self, parameters: dict[str, Any], takeover_seconds: float, store: Store) -> None:
        self._store = store
        self._queue = Queue(parameters, takeover_seconds)
        self._beat_seconds = min(RESCAN_SECONDS, takeover_seconds / 10)
        self._serve: Serve | None = None
        self._running: dict[int, asyncio.Task[None]] = {}
        self._woken: dict[str, None] = {}  # in order of arrival
        self._stirred = asyncio.Event()
        self._taking = asyncio.Lock()  # without it, `tidy` could free a lane that is just being taken
        self._loops: list[asyncio.Task[None]] = []

    async def start(self, serve: Serve) -> None:
        await self._queue.open()
        try:
            await self._queue.beat()
        except QueueFailure:
            await self._queue.close()
            raise SetupError("PostgreSQL refused a second connection. Each replica needs four.") from None
        self._serve = serve
        loops = self._dispatch(), self._beat(), self._rescan(), self._queue.listen(self._stirred.set)
        self._loops = [asyncio.create_task(loop) for loop in loops]

    def wake(self, lane: str) -> None:
        self._woken[lane] = None
        self._stirred.set()

    async def lead(self, chore: Callable[[], Awaitable[object]]) -> None:
        if await self._store.read(self._queue.leads):
            with suppress(Replaced), self._store.only_while(self._queue.leads):
                await chore()

    async def stop(self, drain_seconds: float) -> None:
        self._serve = None
        if self._running:
            await asyncio.wait(self._running.values(), timeout=drain_seconds)
        running = list(self._running.values())
        for task in running:
            task.cancel()
        await asyncio.gather(*running, return_exceptions=True)
        # The heartbeat stops last. The queue's libraries can swallow a cancellation, so it is repeated.
        while loops := [loop for loop in self._loops if loop.cancel()]:
            await asyncio.wait(loops, timeout=RESCAN_SECONDS)
        await self._queue.close()

    async def _dispatch(self) -> None:
        while True:
            await self._stirred.wait()
            self._stirred.clear()
            with suppress(QueueFailure):  # `_rescan` offers a lane again if this fails
                woken, self._woken = self._woken, {}
                for lane in woken:
                    await self._queue.offer(lane)
                    await self._take()
                while await self._take():
                    pass

    async def _take(self) -> bool:
        async with self._taking:
            hold = await self._queue.take() if self._serve else None
            if hold is None or self._serve is None:
                return False
            self._running[hold.job] = asyncio.create_task(self._run(hold))
            return True

    async def _beat(self) -> None:
        was_reached = True
        while True:
            await asyncio.sleep(self._beat_seconds)
            try:
                await self._queue.beat()
                was_reached = True
            except QueueFailure:
                if was_reached:
                    log.warning("the database is out of reach; trying again every second")
                was_reached = False

    async def _rescan(self) -> None:
        """Finds the jobs that nothing has woken: a stalled replica's, the command line's, and failed ones."""
        while True:
            with suppress(QueueFailure, StorageFailure):
                async with self._taking:
                    queued = await self._queue.tidy(self._running)
                for lane in await self._store.read(inbox.lanes):
                    if lane not in queued:
                        self.wake(lane)
                self._stirred.set()
            await asyncio.sleep(self._beat_seconds)

    async def _run(self, hold: Hold) -> None:
        try:
            with self._store.only_while(hold.is_good):
                while (job := await self._store.next_job(hold.lane)) and self._serve:
                    await self._serve(job)
        except Replaced:
            log.warning("another replica has taken over a lane", extra={"lane": hold.lane})
        except StorageFailure as failure:
            log.error(
                "the store failed a job, which will run again",
                extra={"lane": hold.lane, "code": str(failure)},
            )
        except Exception:
            log.exception("a job failed and will run again", extra={"lane": hold.lane})
        await self._queue.release(hold.job)
        del self._running[hold.job]
        self._stirred.set()  # the lane may have been offered again meanwhile
