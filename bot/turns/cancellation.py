"""Ends a running turn as soon as it is evicted or stopped, whichever process did that."""

import asyncio
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field

from bot.memory import gate
from bot.memory.gate import TurnKey
from storage.errors import StorageFailure
from storage.store import Store
from storage.tables import conversations, inbox
from storage.transaction import Tx

POLL_SECONDS = 0.25  # for other processes; this one's commits are noticed at once
TRUSTED_SECONDS = 1.0


@dataclass(eq=False)
class Watched:
    """A turn's cancel scopes. Expiring one raises TimeoutError where it was entered."""

    reader: TurnKey
    job: int
    whole: asyncio.Timeout | None = None
    thinking: asyncio.Timeout | None = None
    confirmed_at: float = field(default_factory=time.monotonic)


class Watch:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._turns: set[Watched] = set()

    @contextmanager
    def over(self, reader: TurnKey, job: int) -> Iterator[Watched]:
        watched = Watched(reader, job)
        self._turns.add(watched)
        try:
            yield watched
        finally:
            self._turns.remove(watched)

    async def confirm(self, watched: Watched) -> None:
        """Raises Evicted. A process that was frozen has missed its polls, so it asks before it posts."""
        if time.monotonic() - watched.confirmed_at > TRUSTED_SECONDS:
            await self._store.read(gate.require_current, watched.reader)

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
        current, stopped = await self._store.read(_standing)
        for turn in turns & self._turns:
            if turn.reader not in current:
                turn.confirmed_at = -TRUSTED_SECONDS
                _expire(turn.whole)
                continue
            turn.confirmed_at = asked_at
            if turn.job in stopped:
                _expire(turn.thinking)


def _standing(tx: Tx) -> tuple[set[TurnKey], set[int]]:
    return {TurnKey(c.thread, c.turn) for c in conversations.running(tx)}, inbox.stopped(tx)


def _expire(scope: asyncio.Timeout | None) -> None:
    if scope and not scope.expired():
        with suppress(RuntimeError):  # it has just been left
            scope.reschedule(0)
