"""Notices sockets of this app that are not this store's. Slack gives each of them a share of the events.

Slack says how many sockets there are only when one opens, so every count takes a new socket.
"""

import asyncio
import logging
import math
import random
import time

from prometheus_client import Gauge

from handlers.transport.dispatcher import ACK_SECONDS, Dispatcher
from storage.errors import StorageFailure

MAX_SOCKETS = 10  # Slack's limit for an app
RECOUNT_SECONDS = 600.0  # at most
# A replica that renews its socket, or `doctor`, adds one for a moment. So a high count must be repeated.
CONFIRMATIONS = 2
CONFIRM_SECONDS = 1.5

OTHER_SOCKETS = Gauge("wipeboard_other_sockets", "Sockets of this Slack app that no bot on this store holds")

log = logging.getLogger(__name__)


class Census:
    def __init__(self, dispatcher: Dispatcher) -> None:
        self._dispatcher = dispatcher
        self._due_at = math.inf
        self._high_counts = 0  # in a row
        self._warned = False
        self.is_full = False  # there is no room for a socket to count with

    @property
    def is_due(self) -> bool:
        return not self.is_full and time.monotonic() >= self._due_at

    def postpone(self) -> None:
        self._count_again_in(RECOUNT_SECONDS)

    async def note(self, total: int | None, own: int) -> None:
        """`total` is Slack's count, and `own` is how many sockets this process held at that moment."""
        self.postpone()
        if total is None:
            return
        self.is_full = total - own + 1 >= MAX_SOCKETS
        try:
            async with asyncio.timeout(ACK_SECONDS):  # the caller must get back to watching its socket
                replicas = await self._dispatcher.replicas() if total > own else 1
        except (StorageFailure, TimeoutError):
            return
        others = total - own - (replicas - 1)
        self._high_counts = self._high_counts + 1 if others > 0 else 0
        if others <= 0:
            self._all_clear()
        elif self._high_counts > CONFIRMATIONS or self.is_full:
            self._warn(others)
        else:
            self._count_again_in(CONFIRM_SECONDS * replicas)

    def _count_again_in(self, seconds: float) -> None:
        # At random, or replicas that started together would keep counting each other's extra socket.
        self._due_at = time.monotonic() + seconds * random.uniform(0.3, 1)

    def _warn(self, others: int) -> None:
        self._warned = True
        OTHER_SOCKETS.set(others)
        log.warning(
            "another process holds a Socket Mode connection of this Slack app, and takes a share of its "
            "events, deletions included; stop it, or give it an app of its own",
            extra={"other_sockets": others},
        )
        self._dispatcher.note_missed()

    def _all_clear(self) -> None:
        OTHER_SOCKETS.set(0)
        if self._warned:
            self._warned = False
            log.info("the other Socket Mode connection has gone")
            self._dispatcher.note_missed()  # it took events since the last count too
