"""Builds a channel's index when it is searched, keeps it current, and bounds what all of them hold."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator, Callable, Collection, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from typing import NamedTuple, TypeVar, TypeVarTuple

from bot import metrics
from bot.agent.messages import Unit, shown_text
from bot.memory import checkpoint
from bot.memory.keywords import MAX_QUERY_CHARACTERS, keywords
from bot.memory.search.channel import OVERHEAD, ChannelIndex
from bot.memory.search.ledger_copy import LedgerCopy
from bot.memory.search.names import Names
from bot.ports.reading import SlackReader
from storage.fulltext import query_terms
from storage.store import Store
from storage.tables import conversations, edits
from storage.tables.ledger import Entry
from storage.tables.ledger_spans import Version
from storage.transaction import Tx

T = TypeVar("T")
Ts = TypeVarTuple("Ts")

MAX_CHARACTERS = 32_000_000  # in all channels together; a message counts as OVERHEAD more
MAX_CHANNELS = 50
IDLE_SECONDS = 3600
WATCH_SECONDS = 5.0
# What one transaction reads, since an ack may have to wait for it. A conversation cannot be read in parts.
READ_SECONDS, READ_CONVERSATIONS = 0.005, 50

log = logging.getLogger(__name__)


class Hit(NamedTuple):
    entry: Entry
    text: str

    def is_current(self, tx: Tx, now: Entry) -> bool:
        """Whether `text` surely still holds. Not every edit shows in the ledger."""
        return now == self.entry and not (now.kind == "question" and edits.last_at(tx, now.channel, now.ts))


@dataclass
class _Channel:
    ledger: LedgerCopy
    index: ChannelIndex
    searched_at: float = 0
    users: int = 0  # they hold the lock or wait for it
    lock: asyncio.Lock = field(default_factory=asyncio.Lock)


class RecallIndex:
    def __init__(self, store: Store, slack: SlackReader) -> None:
        self._store = store
        self._names = Names(slack)
        self._channels: dict[str, _Channel] = {}
        # Only one, so that work which outlives a cancelled search ends before the next begins.
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="recall")

    async def search(
        self, channel: str, query: str, limit: int, *, except_turns: Collection[str]
    ) -> list[Hit]:
        """The best matches, best first. `except_turns` names questions, and so their answers, by ts.

        Any of them may have been edited or erased by the time that the caller gets them.
        """
        if channel not in self._channels:
            ledger = LedgerCopy(self._store, channel, MAX_CHARACTERS // OVERHEAD)
            self._channels[channel] = _Channel(ledger, ChannelIndex(MAX_CHARACTERS))
        held = self._channels[channel]
        held.searched_at = time.monotonic()
        async with _using(held):
            await self._follow_ledger(held)
            await self._read_new(held, except_turns)
            named = await self._names.among(
                await self._run(held.index.people), query_terms(query[:MAX_QUERY_CHARACTERS])
            )
            found = await self._run(held.index.search, keywords(query), named, limit, except_turns)
        return [Hit(message.entry, message.text) for message in found]

    async def watch(self) -> None:
        """Drops what has left memory. It asks the store, since any process may have erased it."""
        while True:
            await asyncio.sleep(WATCH_SECONDS)
            self._make_room()
            for channel in list(self._channels):
                if (held := self._channels.get(channel)) and not held.users:  # a search does this itself
                    await self._tidy(channel, held)

    async def close(self) -> None:
        for channel in list(self._channels):
            self._drop(channel)
        await asyncio.to_thread(self._thread.shutdown)

    async def _tidy(self, channel: str, held: _Channel) -> None:
        try:
            async with _using(held):
                await self._follow_ledger(held)
                await self._run(held.index.purge)
        except Exception as error:
            metrics.ERRORS.labels("recall").inc()
            log.error("recall's index failed with %s", type(error).__name__, extra={"channel": channel})
            if not held.users:
                self._drop(channel)  # it may hold what has been forgotten

    async def _follow_ledger(self, held: _Channel) -> None:
        await self._run(held.index.follow, await held.ledger.current(held.index.since))

    async def _read_new(self, held: _Channel, except_turns: Collection[str]) -> None:
        """A search that is cancelled leaves what it has read to the next."""
        unread, done = await self._run(held.index.unread, except_turns), 0
        while done < len(unread) and unread[done][0].entry.at >= held.index.since:
            count, texts = await self._store.read(_read_some, unread[done : done + READ_CONVERSATIONS])
            await self._run(held.index.add, texts)
            self._make_room()
            done += count

    def _make_room(self) -> None:
        for channel, held in sorted(self._channels.items(), key=lambda item: item[1].searched_at):
            characters = sum(other.index.characters for other in self._channels.values())
            is_idle = time.monotonic() - held.searched_at > IDLE_SECONDS
            if not (is_idle or characters > MAX_CHARACTERS or len(self._channels) > MAX_CHANNELS):
                break
            if not held.users:
                self._drop(channel)

    def _drop(self, channel: str) -> None:
        self._thread.submit(self._channels.pop(channel).index.close)

    def _run(self, function: Callable[[*Ts], T], *args: *Ts) -> asyncio.Future[T]:
        return asyncio.get_running_loop().run_in_executor(self._thread, function, *args)


@asynccontextmanager
async def open_recall_index(store: Store, slack: SlackReader) -> AsyncIterator[RecallIndex]:
    index = RecallIndex(store, slack)
    watcher = asyncio.create_task(index.watch(), name="recall-index")
    try:
        yield index
    finally:
        watcher.cancel()
        await asyncio.wait([watcher])
        await index.close()


@asynccontextmanager
async def _using(held: _Channel) -> AsyncIterator[None]:
    held.users += 1
    try:
        async with held.lock:
            yield
    finally:
        held.users -= 1


def _read_some(tx: Tx, unread: Iterable[Sequence[Version]]) -> tuple[int, dict[Version, str]]:
    """How many of the conversations it had time for, and their texts."""
    count, texts, deadline = 0, dict[Version, str](), time.monotonic() + READ_SECONDS
    for versions in unread:
        conversation = conversations.find(tx, versions[0].entry.conversation)
        held = checkpoint.held(tx, conversation) if conversation else {}
        texts |= {v: shown_text(held.get(Unit(v.entry.ts, v.entry.kind), ())) for v in versions}
        count += 1
        if time.monotonic() > deadline:
            break
    return count, texts
