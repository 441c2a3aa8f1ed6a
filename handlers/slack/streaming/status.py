"""The status under a thread, which shows that the bot is working or waits for a person."""

import asyncio
from collections.abc import Callable
from functools import partial

from slack_sdk.web.async_client import AsyncWebClient

from bot.ports.failures import RateLimited, SlackFailure
from bot.ports.writing import Address
from handlers.slack.call_budget import STATUS
from handlers.slack.rate_limits import MAX_REFUSALS, RateLimits
from handlers.slack.streaming.features import OptionalFeature
from handlers.slack.streaming.pacing import Pacing

_TRIES = 3  # a thread that is left at `processing` stays so for an hour
_RETRY_SECONDS = 0.25

Sending = asyncio.Task[SlackFailure | None]  # ends with how its last call failed


class Statuses:
    """One call at a time for each thread, with the newest status, so that an older one never lands last."""

    def __init__(self, client: AsyncWebClient, limits: RateLimits, pacing: Pacing) -> None:
        self.feature = OptionalFeature()
        self._client = client
        self._limits = limits
        self._pacing = pacing
        self._wanted: dict[tuple[str, str], str] = {}
        self._sending: dict[tuple[str, str], Sending] = {}

    def set(self, channel: str, thread: str, status: str) -> Sending | None:
        """In the background. None if there is nothing to wait for."""
        key = (channel, thread)
        if status == "processing" and (self._limits.wait(STATUS) or not self._pacing.may_show_status()):
            return None  # it would come too late to mean anything, or outstay the answer
        if not self.feature.available(channel):
            return None
        self._wanted[key] = status
        if key not in self._sending:
            self._sending[key] = asyncio.create_task(self._send(channel, thread))
        return self._sending[key]

    def overtaken(self, channel: str, thread: str) -> None:
        """A stream has set the status, so one that still waits is out of date."""
        self._wanted.pop((channel, thread), None)

    async def _send(self, channel: str, thread: str) -> SlackFailure | None:
        key, failure, refusals = (channel, thread), None, 0
        request = partial(self._client.agents_sessions_setStatus, channel_id=channel, thread_ts=thread)
        try:
            while key in self._wanted:
                if seconds := self._limits.wait(STATUS):
                    await asyncio.sleep(seconds)
                    continue
                status, failure = self._wanted.pop(key), None
                try:
                    await self._limits.call(STATUS, partial(request, status=status))
                except SlackFailure as caught:
                    failure, refusals = caught, refusals + 1
                    self.feature.refused(channel, caught)
                    tries = MAX_REFUSALS if isinstance(caught, RateLimited) else _TRIES
                    if status != "processing" and not caught.lasting and refusals < tries:
                        self._wanted.setdefault(key, status)
                        await asyncio.sleep(_RETRY_SECONDS)
            return failure
        finally:
            del self._sending[key]


class ThreadStatus:
    """One reply's use of it."""

    def __init__(self, statuses: Statuses, to: Address) -> None:
        self._statuses = statuses
        self._thread = (to.channel, to.thread)
        self._showing = False
        self._in_flight: asyncio.Task[None] | None = None

    def show(self, if_there_is_none: Callable[[], None]) -> None:
        """Runs in the background, so that text never waits behind it."""
        self._in_flight = asyncio.create_task(self._show(if_there_is_none))

    def stream_changed(self, *, is_open: bool) -> None:
        """Starting a stream shows the status, and stopping one clears it."""
        self._showing = is_open
        self._statuses.overtaken(*self._thread)

    async def wait_for_show(self) -> None:
        """Call this before clearing the status. A `show` that landed later would stay for an hour."""
        if self._in_flight:
            await self._in_flight

    async def clear(self) -> None:
        await self.wait_for_show()
        if self._showing and (sending := self._statuses.set(*self._thread, "active")):
            await asyncio.wait([sending])

    async def _show(self, if_there_is_none: Callable[[], None]) -> None:
        if sending := self._statuses.set(*self._thread, "processing"):
            failure = await asyncio.shield(sending)
            # After any other failure, the call may have taken effect.
            self._showing |= not (failure and (failure.lasting or isinstance(failure, RateLimited)))
        if not self._statuses.feature.available(self._thread[0]):
            if_there_is_none()
