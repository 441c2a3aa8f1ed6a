"""What both transports share: handing a request to Bolt, and noticing when events may have been lost."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable, Mapping
from typing import Any

from slack_bolt.async_app import AsyncApp
from slack_bolt.request.async_request import AsyncBoltRequest
from slack_bolt.response import BoltResponse

from storage.errors import StorageFailure

ACK_SECONDS = 3  # how long Slack waits
GAP_SECONDS = 60.0  # Slack retries for about six minutes, so a shorter silence loses nothing
WATCH_SECONDS = 1.0

log = logging.getLogger(__name__)


class Dispatcher:
    def __init__(self, app: AsyncApp, note_gap: Callable[[], Awaitable[None]]) -> None:
        self._app = app
        self._note_gap = note_gap
        # The wall clock, because the monotonic one stands still while the machine sleeps.
        self._listening_at = self._noted_at = time.time()
        self._missed = False
        self.storage_failing = False

    async def dispatch(self, request: AsyncBoltRequest) -> BoltResponse:
        sent_at = request.body.get("event_time")
        # A late retry shows an outage that this process could not see, such as a proxy's.
        if isinstance(sent_at, int) and self._noted_at < sent_at < time.time() - GAP_SECONDS:
            self._missed = True
        await self._catch_up()  # first, or this question could use memory that is out of date
        response = await self._app.async_dispatch(request)
        log.debug("a request from Slack", extra={"kind": _kind_of(request.body), "status": response.status})
        if response.status >= 500 and "event" in request.body:
            self._missed = True
        return response

    async def watch(self, listening: Callable[[], bool]) -> None:
        while True:
            await asyncio.sleep(WATCH_SECONDS)
            if listening():
                await self._catch_up()

    async def _catch_up(self) -> None:
        now = time.time()
        missed = self._missed or now - self._listening_at > GAP_SECONDS
        self._listening_at, self._missed = now, False
        if not missed:
            return
        self._noted_at = now
        try:
            await self._note_gap()
        except StorageFailure:
            self._missed = self.storage_failing = True
        else:
            self.storage_failing = False
            log.warning("events may have been missed, so memory will be compared with Slack")


def _kind_of(body: Mapping[str, Any]) -> str:
    event = body.get("event")
    return str((event if isinstance(event, dict) else body).get("type", "command"))
