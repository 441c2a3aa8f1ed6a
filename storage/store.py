"""Runs transactions one at a time on a thread of their own, and lets waiting ones share a commit.

Checkpoints, the ledger and the inbox change in the same transaction, so they never disagree.
"""

import asyncio
import logging
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import partial
from typing import Any, Concatenate, ParamSpec, Protocol, TypeVar

from storage.errors import ConnectionLost, DamageFound, Fenced, NeedsToWrite, Replaced, StorageFailure
from storage.journal import Journal
from storage.keyring import Keyring
from storage.tables import fence, inbox
from storage.transaction import Tx

P = ParamSpec("P")
T = TypeVar("T")

Serve = Callable[[inbox.Job], Awaitable[None]]  # a job stays in the inbox until this removes it

RESCAN_SECONDS = 1.0
FENCE_POLL_SECONDS = 0.25
# How many transactions share one commit.
MAX_ORDINARY = 12  # few, since an urgent one must wait for the commit that is under way
MAX_URGENT = 64
ORDINARY_BESIDE_URGENT = 2  # so that answers go on during a flood of events

log = logging.getLogger(__name__)

_conditions: ContextVar[Sequence[Callable[[Tx], bool]]] = ContextVar("conditions", default=())


class Database(ABC):
    """What differs between SQLite and PostgreSQL. Methods run on the store's thread."""

    scrubs_files: bool  # whether removed text has left the files once `scrub` succeeds
    is_a_server: bool
    keyring: Keyring

    @abstractmethod
    def transaction(self, *, write: bool) -> AbstractContextManager[Tx]:
        """Writers exclude each other, across processes too. Raises StorageFailure."""

    @abstractmethod
    def reading_apart(self) -> AbstractContextManager[Tx]:
        """A read transaction on a connection of its own, from any thread. Raises StorageFailure."""

    @abstractmethod
    def scrub(self) -> bool:
        """Clear what committed deletions left behind. False if it must be tried again."""

    @abstractmethod
    def rewrite_files(self) -> None:
        """Clear what `scrub` does not, at any cost in time. For a store that has just been encrypted."""

    @abstractmethod
    def has_bot_without(self, tx: Tx, key_id: str) -> bool:
        """Whether another running bot may lack that key."""

    @abstractmethod
    def close(self) -> None: ...


class Lanes(Protocol):
    """A lane runs its jobs one at a time and in order. Different lanes run side by side."""

    async def start(self, serve: Serve) -> None: ...

    def wake(self, lane: str) -> None: ...

    async def lead(self, chore: Callable[[], Awaitable[object]]) -> None:
        """Run the chore if this is the one replica that does chores, and only for as long as it is."""

    async def stop(self, drain_seconds: float) -> None:
        """Start no more jobs, wait for the running ones, then cancel them."""


@dataclass
class _Work:
    function: Callable[[Tx], Any]
    write: bool
    result: asyncio.Future[Any]
    conditions: Sequence[Callable[[Tx], bool]]

    def run(self, tx: Tx) -> Any:
        if not all(holds(tx) for holds in self.conditions):
            raise Replaced
        return self.function(tx)


class Store:
    """Functions given to `read` and `write` may run twice, so they change nothing but the database."""

    def __init__(self, database: Database, lanes: Callable[["Store"], Lanes]) -> None:
        self.database = database
        self.lanes = lanes(self)
        self.journal = Journal(partial(self._submit, write=False, urgent=True))  # a receipt waits for it
        self.interrupted = asyncio.Event()  # set after a commit that stops or evicts a turn
        self.erasing = asyncio.Lock()  # held by the task that takes a large erasure's steps
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="store")
        self._reading_thread = ThreadPoolExecutor(1, thread_name_prefix="long reads")
        self._reading_apart = asyncio.Lock()
        self._waiting: list[_Work] = []
        self._urgent: list[_Work] = []
        self._damaged: set[str] = set()
        self._worker: asyncio.Task[None] | None = None

    async def read(self, function: Callable[Concatenate[Tx, P], T], *args: P.args, **kwargs: P.kwargs) -> T:
        try:
            return await self._submit(lambda tx: function(tx, *args, **kwargs), write=False)
        except NeedsToWrite:
            return await self.write(function, *args, **kwargs)

    async def read_apart(self, function: Callable[[Tx], T]) -> T:
        """For a long read, which then holds up no ack. A scrub waits for it."""

        def run() -> T:
            with self.database.reading_apart() as tx:
                tx.damaged = frozenset(self._damaged)
                return function(tx)

        async def attempt() -> T:
            async with self._reading_apart:
                return await asyncio.get_running_loop().run_in_executor(self._reading_thread, run)

        try:
            return await self._past_the_fence(attempt)
        except (StorageFailure, DamageFound, NeedsToWrite):  # a server may have no connection to spare
            return await self.read(function)

    async def write(self, function: Callable[Concatenate[Tx, P], T], *args: P.args, **kwargs: P.kwargs) -> T:
        """Returns once the change is durable."""
        return await self._submit(lambda tx: function(tx, *args, **kwargs), write=True)

    async def write_urgently(
        self, function: Callable[Concatenate[Tx, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        """For what an ack or a receipt waits on. These keep their order, and join the next commit."""
        return await self._submit(lambda tx: function(tx, *args, **kwargs), write=True, urgent=True)

    async def next_job(self, lane: str) -> inbox.Job | None:
        """Those of erasures and their receipts do not queue behind turns."""
        is_urgent = lane == inbox.ERASURES or lane.startswith(inbox.RECEIPTS)
        return await self._submit(partial(inbox.first, lane=lane), write=False, urgent=is_urgent)

    async def write_regardless(
        self, function: Callable[Concatenate[Tx, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        """Ignores `only_while`, so that a replica which has lost its lane can still record what it posted."""
        with self.only_while(lambda _: True):
            return await self.write(function, *args, **kwargs)

    @contextmanager
    def only_while(self, condition: Callable[[Tx], bool]) -> Iterator[None]:
        """Every transaction begun in the block raises Replaced unless the condition holds in it."""
        conditions = [condition]
        token = _conditions.set(conditions)
        try:
            yield
        finally:
            _conditions.reset(token)
            conditions.clear()  # a task that outlives the block is no longer bound by its condition

    async def scrub(self) -> None:
        """Returns once text removed so far has left the files, however long a reader delays that."""
        delay = 0.01
        while not (await self.try_to_scrub() or await self._scrub_between_long_reads()):
            if delay < 0.5 <= delay * 2:
                log.warning("another program is reading the database; erasure waits until it has finished")
            await asyncio.sleep(delay)
            delay = min(delay * 2, 0.5)

    async def try_to_scrub(self) -> bool:
        return await self._on_thread(self.database.scrub)

    async def rewrite_files(self) -> None:
        await self._on_thread(self.database.rewrite_files)

    async def close(self) -> None:
        if self._worker:
            await self._worker
        await asyncio.to_thread(self._reading_thread.shutdown)
        await self._on_thread(self.database.close)
        self._thread.shutdown()

    def _on_thread(self, function: Callable[[], T]) -> asyncio.Future[T]:
        return asyncio.get_running_loop().run_in_executor(self._thread, function)

    async def _scrub_between_long_reads(self) -> bool:
        async with self._reading_apart:
            return await self.try_to_scrub()

    async def _past_the_fence(self, attempt: Callable[[], Awaitable[T]]) -> T:
        while True:
            try:
                return await attempt()
            except Fenced as fenced:
                is_up, delay = partial(fence.is_up, channels=fenced.channels), 0.01
            while await self._enqueue(is_up, write=False):
                await asyncio.sleep(delay)  # another process may be the one to end it
                delay = min(delay * 2, FENCE_POLL_SECONDS)

    def _submit(self, function: Callable[[Tx], T], *, write: bool, urgent: bool = False) -> Awaitable[T]:
        return self._past_the_fence(partial(self._enqueue, function, write=write, urgent=urgent))

    def _enqueue(
        self, function: Callable[[Tx], T], *, write: bool, urgent: bool = False
    ) -> asyncio.Future[T]:
        result: asyncio.Future[T] = asyncio.get_running_loop().create_future()
        queue = self._urgent if urgent else self._waiting
        queue.append(_Work(function, write, result, tuple(_conditions.get())))
        if self._worker is None or self._worker.done():
            self._worker = asyncio.create_task(self._work())
        return result

    async def _work(self) -> None:
        while self._urgent or self._waiting:
            room = ORDINARY_BESIDE_URGENT if self._urgent else MAX_ORDINARY
            batch, has_urgent = self._waiting[:room] + self._urgent[:MAX_URGENT], bool(self._urgent)
            del self._waiting[:room], self._urgent[:MAX_URGENT]
            await self._commit(batch)
            if has_urgent:
                await asyncio.sleep(0)  # so that what follows from it can join the very next commit

    async def _commit(self, batch: Sequence[_Work]) -> None:
        try:
            tx, values = await self._on_thread(partial(self._run, batch))
        except Exception as error:
            # Each is retried alone, so that only the one at fault fails. After a lost connection none is,
            # since the commit may have gone through.
            if len(batch) > 1 and not isinstance(error, ConnectionLost):
                for work in batch:
                    await self._commit([work])
                return
            for work in batch:
                if not work.result.done():
                    work.result.set_exception(error)
            return
        if tx.interrupts:
            self.interrupted.set()
        for work, value in zip(batch, values, strict=True):
            if not work.result.done():
                work.result.set_result(value)
        for lane in tx.woken:
            self.lanes.wake(lane)

    def _run(self, batch: Sequence[_Work]) -> tuple[Tx, list[Any]]:
        while True:
            try:
                with self.database.transaction(write=any(work.write for work in batch)) as tx:
                    tx.damaged = self._damaged
                    return tx, [work.run(tx) for work in batch]
            except DamageFound as damage:
                self._damaged.add(damage.thread_id)
