"""Ends a running turn as soon as it is evicted or stopped, whichever process did that."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress

from bot.memory import gate
from bot.memory.gate import Evicted, TurnKey
from storage.errors import StorageFailure
from storage.store import Store
from storage.tables import conversations, fence, inbox
from storage.transaction import Tx

POLL_SECONDS = 0.25  # for other processes; this one's commits are noticed at once
TRUSTED_SECONDS = 1.0


class Stopped(Exception):
    """Someone pressed Stop."""


class RunningTurn:
    def __init__(self, store: Store, key: TurnKey, job: inbox.Job) -> None:
        self.key = key
        self.job = job.id
        self.on_stop: Callable[[], None] = lambda: None  # called if Stop is pressed during this run
        self._store = store
        self._is_stopped = job.stopped
        self._confirmed_at = time.monotonic()
        self._scopes: dict[type[Exception], asyncio.Timeout] = {}

    @asynccontextmanager
    async def stoppable(self) -> AsyncIterator[None]:
        """Stop cancels the block, which then raises Stopped."""
        if self._is_stopped:
            raise Stopped
        async with self.cancellable(Stopped):
            yield

    @asynccontextmanager
    async def cancellable(self, reason: type[Exception]) -> AsyncIterator[None]:
        # A timeout without a deadline serves as a cancel scope: `_expire` gives it one.
        scope = self._scopes[reason] = asyncio.timeout(None)
        try:
            async with scope:
                yield
        except TimeoutError:
            if not scope.expired():
                raise
            raise reason from None
        finally:
            del self._scopes[reason]

    async def confirm(self) -> None:
        """Raises Evicted. A process that was frozen has missed its polls, so it asks before it posts."""
        if time.monotonic() - self._confirmed_at > TRUSTED_SECONDS:
            await self._store.read(gate.require_current, self.key)

    def learn(self, *, is_current: bool, is_stopped: bool, as_of: float) -> None:
        self._confirmed_at = as_of if is_current else -TRUSTED_SECONDS
        if is_stopped and not self._is_stopped:
            self.on_stop()
        self._is_stopped = is_stopped
        if not is_current or is_stopped:
            _expire(self._scopes.get(Stopped if is_current else Evicted))


class Cancellation:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._turns: set[RunningTurn] = set()

    @asynccontextmanager
    async def watching(self, key: TurnKey, job: inbox.Job) -> AsyncIterator[RunningTurn]:
        """An eviction cancels the block, which then raises Evicted."""
        running = RunningTurn(self._store, key, job)
        self._turns.add(running)
        try:
            async with running.cancellable(Evicted):
                yield running
        finally:
            self._turns.remove(running)

    async def run(self) -> None:
        while True:
            with suppress(TimeoutError):
                async with asyncio.timeout(POLL_SECONDS):
                    await self._store.interrupted.wait()
            self._store.interrupted.clear()
            if self._turns:
                with suppress(StorageFailure):
                    await self._look()

    async def _look(self) -> None:
        turns, asked_at = set(self._turns), time.monotonic()
        current, stopped, is_fenced = await self._store.read(_standing)
        if is_fenced:  # any turn may hold forgotten text, so each asks before it posts, and then waits
            asked_at = -TRUSTED_SECONDS
        for turn in turns & self._turns:
            turn.learn(is_current=turn.key in current, is_stopped=turn.job in stopped, as_of=asked_at)


def _standing(tx: Tx) -> tuple[set[TurnKey], set[int], bool]:
    return {TurnKey(c.id, c.turn) for c in conversations.running(tx)}, inbox.stopped(tx), fence.is_up(tx)


def _expire(scope: asyncio.Timeout | None) -> None:
    if scope and not scope.expired():
        scope.reschedule(0)
