"""The status under a thread that shows that the bot is working."""

import asyncio

from slack_sdk.web.async_client import AsyncWebClient

from bot.ports.failures import RateLimited, SlackFailure
from bot.ports.writing import Address
from handlers.slack.client import call
from handlers.slack.streaming.shared import SharedReplyState


class ThreadStatus:
    def __init__(self, shared: SharedReplyState, to: Address) -> None:
        self.showing = False  # starting a stream also shows it, and stopping one clears it
        self._shared = shared
        self._to = to
        self._in_flight: asyncio.Task[None] | None = None

    def show(self) -> None:
        """Runs in the background, so that text never waits behind it."""
        if self._shared.statuses.available:
            self._in_flight = asyncio.create_task(self.set(self._shared.impatient_client, "processing"))

    async def wait_for_show(self) -> None:
        """Call this before clearing the status. A `show` that landed later would stay for an hour."""
        if self._in_flight:
            await self._in_flight

    async def clear(self) -> None:
        await self.wait_for_show()
        if self.showing:
            await self.set(self._shared.patient_client, "active")

    async def set(self, client: AsyncWebClient, status: str) -> None:
        to = self._to
        try:
            await call(
                client.agents_sessions_setStatus(channel_id=to.channel, thread_ts=to.thread, status=status)
            )
        except SlackFailure as failure:
            self._shared.statuses.refused(failure)
            if failure.lasting or isinstance(failure, RateLimited):
                return  # after any other failure, the call may have taken effect
        self.showing = status == "processing"
