"""Making calls fail, wait or run slowly.

Besides API methods: `download`, `upload`, `response_url`, and `share`, the posting of an upload's message.
"""

import asyncio
import math
import time
from collections import defaultdict, deque
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal, Self, TypeVar

from playground.slack.rate_limits import CALLS_PER_MINUTE, POST_BURST, POSTS_PER_MINUTE
from playground.slack.records import Call, Refusal
from playground.slack.text import Json
from playground.slack.workspace import Workspace

T = TypeVar("T")


@dataclass(eq=False)
class Fault:
    error: str | int
    times: float
    retry_after: float | None
    after: int

    def clear(self) -> None:
        self.times = 0

    def refusal(self) -> Refusal:
        code = str(self.error).removeprefix("http_")
        if code in ("429", "ratelimited"):
            wait = 1 if self.retry_after is None else self.retry_after
            return Refusal("ratelimited", status=429, retry_after=wait)
        return Refusal(f"http_{code}", status=int(code)) if code.isdigit() else Refusal(code)


@dataclass(eq=False)
class Hold:
    """Parks calls until `release`, or until its `with` block ends."""

    times: float
    after: int
    calls: list[Call] = field(default_factory=list)
    _arrived: asyncio.Event = field(default_factory=asyncio.Event)
    _released: asyncio.Event = field(default_factory=asyncio.Event)

    async def arrived(self, timeout: float = 20) -> Call:
        """The first call that was parked."""
        async with asyncio.timeout(timeout):
            await self._arrived.wait()
        return self.calls[0]

    def release(self) -> None:
        self.times = 0
        self._released.set()

    async def park(self, call: Call) -> None:
        self.calls.append(call)
        self._arrived.set()
        await self._released.wait()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.release()


def _strikes(rule: Fault | Hold) -> bool:
    rule.after -= 1
    if rule.after >= 0 or rule.times <= 0:
        return False
    rule.times -= 1
    return True


class Faults(Workspace):
    def __init__(self, manifest: Json) -> None:
        super().__init__(manifest)
        self.latency = 0.0
        self.rate_limits: dict[str, int] = {}  # calls per window, by method
        self.rate_window = 60.0
        self._limits_posts = False
        self._recent: dict[str, deque[float]] = defaultdict(deque)
        self._faults: dict[tuple[str, str], list[Fault]] = {}
        self._holds: dict[tuple[str, str], list[Hold]] = {}

    def limit_rates(self, minute: float = 60) -> None:
        """Turn on Slack's own limits. A shorter `minute`, in seconds, makes their time pass faster."""
        self.rate_limits, self.rate_window, self._limits_posts = dict(CALLS_PER_MINUTE), minute, True

    def fail(
        self,
        method: str,
        error: str | int,
        times: float | None = 1,
        retry_after: float | None = None,
        after: int = 0,
        when: Literal["before", "after"] = "before",
    ) -> Fault:
        """Let `after` calls pass, then fail `times` calls (None: all) with Slack's code or an HTTP status.

        With `when="after"` the call takes effect and only its response is an error.
        """
        fault = Fault(error, math.inf if times is None else times, retry_after, after)
        self._faults.setdefault((method, when), []).append(fault)
        return fault

    def hold(
        self,
        method: str,
        when: Literal["before", "after"] = "before",
        times: int | None = None,
        after: int = 0,
    ) -> Hold:
        """Park calls before or after they take effect."""
        hold = Hold(math.inf if times is None else times, after)
        self._holds.setdefault((method, when), []).append(hold)
        return hold

    def heal(self) -> None:
        """Clear every fault and release every hold."""
        self._faults.clear()
        for holds in self._holds.values():
            for hold in holds:
                hold.release()
        self._holds.clear()

    def expire_streams(self) -> None:
        for channel in self.channels.values():
            for message in channel.messages.values():
                message.streaming = False
        self.changed()

    async def perform(self, method: str, args: Json, effect: Callable[[], T]) -> T:
        """Record a call and run it through the faults."""
        call = Call(method, args)
        self.calls.append(call)
        try:
            if self.latency:
                await asyncio.sleep(self.latency)
            await self._interfere(call, "before")
            self._count_against_limit(method, args)
            result = effect()
            await self._interfere(call, "after")
        except Refusal as refusal:
            call.error = refusal.error
            raise
        finally:
            call.done = True
            self.changed()
        return result

    async def _interfere(self, call: Call, when: str) -> None:
        for hold in self._holds.get((call.method, when), ()):
            if _strikes(hold):
                self.changed()
                await hold.park(call)
        for fault in self._faults.get((call.method, when), ()):
            if _strikes(fault):
                raise fault.refusal()

    def _count_against_limit(self, method: str, args: Json) -> None:
        if limit := self.rate_limits.get(method):
            _count(self._recent[method], limit, self.rate_window)
        elif method == "chat.postMessage" and self._limits_posts:
            recent = self._recent[f"{method} {args.get('channel')}"]
            _count(recent, POST_BURST, POST_BURST * self.rate_window / 60)
            _count(self._recent[method], POSTS_PER_MINUTE, self.rate_window)


def _count(recent: deque[float], limit: int, window: float) -> None:
    now = time.monotonic()
    while recent and recent[0] <= now - window:
        recent.popleft()
    if len(recent) >= limit:
        raise Refusal("ratelimited", status=429, retry_after=recent[0] + window - now)
    recent.append(now)
