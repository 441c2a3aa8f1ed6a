"""How much of Slack's documented rate limits this process has used in the last minute.

It holds back no call itself. Optional work asks it first, and so leaves the calls to answers and to people.
Slack may allow more than it documents, and replicas share its limits, so only a 429 is certain.
"""

import time
from collections import deque

import aiohttp

START, APPEND, STOP, UPDATE = "chat.startStream", "chat.appendStream", "chat.stopStream", "chat.update"
STATUS, REPLIES, HISTORY = "agents.sessions.setStatus", "conversations.replies", "conversations.history"

# The methods that optional work competes for.
CALLS_PER_MINUTE = {START: 20, STOP: 20, APPEND: 100, UPDATE: 50, STATUS: 50, REPLIES: 50, HISTORY: 50}
MINUTE = 61  # Slack counts a call a little later than we do
ENFORCED_SECONDS = 600


class CallBudget:
    def __init__(self) -> None:
        self._calls: dict[str, deque[float]] = {method: deque() for method in CALLS_PER_MINUTE}
        self._enforced_until: dict[str, float] = {}

    def spare(self, method: str) -> int:
        """The calls that are left. Negative where Slack has allowed more than it documents."""
        return CALLS_PER_MINUTE[method] - len(self._recent(method))

    def spare_listings(self) -> int:
        return min(self.spare(REPLIES), self.spare(HISTORY))

    def is_enforced(self, method: str) -> bool:
        """Whether Slack has lately refused a call beyond the budget, so that more would be refused too."""
        return time.monotonic() < self._enforced_until.get(method, 0)

    async def count(
        self, request: aiohttp.ClientRequest, send: aiohttp.ClientHandlerType
    ) -> aiohttp.ClientResponse:
        """A middleware, so that it sees every caller's attempts, and the SDK's own retries."""
        method, now = request.url.name, time.monotonic()
        if method not in self._calls:
            return await send(request)
        self._recent(method).append(now)
        response = await send(request)
        if response.status == 429:
            if self.spare(method) < 0:
                self._enforced_until[method] = now + ENFORCED_SECONDS
            if now in self._calls[method]:
                self._calls[method].remove(now)
        return response

    def _recent(self, method: str) -> deque[float]:
        calls, since = self._calls[method], time.monotonic() - MINUTE
        while calls and calls[0] < since:
            calls.popleft()
        return calls
