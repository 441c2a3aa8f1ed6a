"""Which methods Slack has told us to leave alone, and until when. A limit holds for the whole app."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from typing import Any

from slack_sdk.web.async_slack_response import AsyncSlackResponse

from bot.ports.failures import RateLimited
from bot.ports.writing import Guard
from handlers.slack.client import call

DELETE, DELETE_FILE = "chat.delete", "files.delete"
MAX_REFUSALS = 30  # in a row. Many callers may wait for one method, and the same one can lose many times.

Request = Callable[[], Awaitable[AsyncSlackResponse]]  # by a client that does not wait out a 429 itself


def post_in(channel: str) -> str:
    """Posts alone are limited by channel."""
    return f"post {channel}"


def guarded(guard: Guard, request: Request) -> Request:
    """Asks the guard before each attempt, since the turn may end while a 429 is waited out."""

    async def attempt() -> AsyncSlackResponse:
        await guard()
        return await request()

    return attempt


class RateLimits:
    def __init__(self) -> None:
        self._until: dict[str, float] = {}

    def wait(self, method: str) -> float:
        """The seconds until the method may be called."""
        return max(self._until.get(method, 0) - time.monotonic(), 0)

    async def call(self, method: str, request: Request) -> dict[str, Any]:
        """Raises SlackFailure, RateLimited included."""
        try:
            return await call(request())
        except RateLimited as limited:
            self._until[method] = time.monotonic() + limited.seconds
            raise

    async def call_patiently(self, method: str, request: Request) -> dict[str, Any]:
        refusals = 0
        while True:
            if seconds := self.wait(method):
                await asyncio.sleep(seconds)
                continue
            try:
                return await self.call(method, request)
            except RateLimited:
                if (refusals := refusals + 1) > MAX_REFUSALS:
                    raise
