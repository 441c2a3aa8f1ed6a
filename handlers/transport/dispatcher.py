"""What both transports share: handing a request to Bolt, and noticing when events may have been lost."""

import asyncio
import logging
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

from slack_bolt.async_app import AsyncApp
from slack_bolt.request.async_request import AsyncBoltRequest
from slack_bolt.response import BoltResponse

from bot.memory.reconcile import Reconciler
from handlers.transport.slack_clock import SlackClock
from storage.errors import StorageFailure

ACK_SECONDS = 3  # how long Slack waits
GAP_SECONDS = 60.0  # Slack retries for about six minutes, so a shorter silence loses nothing
WATCH_SECONDS = 1.0
REPORT_SECONDS = 30.0

log = logging.getLogger(__name__)


class Dispatcher:
    def __init__(self, app: AsyncApp, reconciler: Reconciler) -> None:
        self._app = app
        self._reconciler = reconciler
        self._clock = SlackClock()
        # The wall clock, because the monotonic one stands still while the machine sleeps.
        self._listening_at = self._noted_at = time.time()
        self._reported: tuple[float, float | None] = (0, None)  # the time and offset of the last report
        self._missed = False
        self.storage_failing = False

    async def dispatch(self, request: AsyncBoltRequest) -> BoltResponse:
        if isinstance(sent_at := request.body.get("event_time"), int):
            self._observe(sent_at, is_retry=request.headers.get("x-slack-retry-num", ["0"])[0] != "0")
        await self._catch_up()  # first, or this question could use memory that is out of date
        response = await self._app.async_dispatch(request)
        log.debug("a request from Slack", extra={"kind": _kind_of(request.body), "status": response.status})
        if response.status >= 500 and "event" in request.body:
            self._missed = True
        return response

    async def watch(self, listening: Callable[[], bool]) -> None:
        while True:
            if listening():
                await self._catch_up()
            await asyncio.sleep(WATCH_SECONDS)

    async def replicas(self) -> int:
        """Those that share the store, this one included. An event that any of them gets is not lost."""
        return await self._reconciler.listeners()

    def note_missed(self) -> None:
        """Events went elsewhere, so memory must be compared with Slack."""
        self._missed = True

    def _observe(self, sent_at: int, *, is_retry: bool) -> None:
        if not is_retry:
            self._clock.observe(sent_at)
        # A late event shows an outage that this process could not see, such as a proxy's.
        if self._noted_at < sent_at - (self._clock.offset or 0) < time.time() - GAP_SECONDS:
            self._missed = True

    async def _catch_up(self) -> None:
        now, lossy = time.time(), self._missed
        was_deaf = now - self._listening_at > GAP_SECONDS
        self._listening_at, self._missed = now, False
        if not (lossy or was_deaf):
            return await self._report_listening(now)
        self._noted_at = now
        try:
            await self._reconciler.note_gap(lossy=lossy)
        except StorageFailure:
            self._missed = self.storage_failing = True
        else:
            self.storage_failing = False
            log.warning("events may have been missed, so memory will be compared with Slack")

    async def _report_listening(self, now: float) -> None:
        """Stores that we are listening, for the next start, and Slack's clock, for the command line."""
        (reported_at, offset), current = self._reported, self._clock.offset
        if abs(now - reported_at) >= REPORT_SECONDS or current != offset:
            self._reported = now, current
            with suppress(StorageFailure):
                await self._reconciler.note_listening(current)


def _kind_of(body: Mapping[str, Any]) -> str:
    event = body.get("event")
    return str((event if isinstance(event, dict) else body).get("type", "command"))
