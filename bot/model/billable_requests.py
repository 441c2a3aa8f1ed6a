"""Finds out which requests the provider may bill. The SDK retries unseen, so this watches the HTTP client."""

from collections.abc import AsyncIterator, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

import httpx2
import openai


@dataclass
class Attempt:
    """One HTTP request."""

    sent: bool = False
    refused: bool = False

    @property
    def billable(self) -> bool:
        return self.sent and not self.refused


_attempts: ContextVar[list[Attempt]] = ContextVar("attempts")


@contextmanager
def record_attempts(attempts: list[Attempt]) -> Iterator[None]:
    """Adds to the list each request that this task makes through a `RecordingClient`."""
    token = _attempts.set(attempts)
    try:
        yield
    finally:
        _attempts.reset(token)


class _Body(httpx2.AsyncByteStream):
    """A transport reads the body only once it has connected, so reading it marks the request as sent."""

    def __init__(self, content: bytes, attempt: Attempt) -> None:
        self._content = content
        self._attempt = attempt

    async def __aiter__(self) -> AsyncIterator[bytes]:
        self._attempt.sent = True
        yield self._content


class RecordingClient(openai.DefaultAioHttpClient):
    async def send(self, request: httpx2.Request, **options: Any) -> httpx2.Response:
        attempt = Attempt()
        _attempts.get([]).append(attempt)
        watched = httpx2.Request(
            request.method,
            request.url,
            headers=request.headers,
            stream=_Body(request.content, attempt),
            extensions=request.extensions,
        )
        response = await super().send(watched, **options)
        attempt.refused = not response.is_success
        return response
