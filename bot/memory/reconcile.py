"""Finds what was deleted or edited while Slack's events could not reach the bot.

A conversation is compared with Slack when someone needs it, and a sweep does the rest. Both draw on Slack's
limit of about 50 listings a minute, so the sweep gives way to people.
"""

import asyncio
import time
from collections.abc import Awaitable, Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from functools import partial

from bot.memory import comparison
from bot.memory.comparer import Comparer, Result
from bot.memory.comparison import Needs
from bot.memory.differences import CatchUp
from bot.ports.reading import SlackReader
from storage import running
from storage.sources import Source
from storage.store import Store
from storage.tables import conversations, gaps
from storage.tables.ledger import Entry
from storage.transaction import Tx

SWEEP_SECONDS = 10  # little and often, so that it has not used much when people come
LISTINGS_PER_SWEEP = 5
KEPT_FOR_PEOPLE = 15  # of a minute's listings
RETRY_SECONDS = 600  # before the sweep returns to a conversation that failed
UNREADABLE_SECONDS = 3600  # before it returns to a channel that Slack refused
WAIT_SECONDS = 15
# After an outage that Slack's retries cover, nobody waits for more than this.
AT_ONCE_SECONDS = 3
AT_ONCE_LISTINGS = 8


class Reconciler:
    def __init__(
        self,
        store: Store,
        slack: SlackReader,
        catch_up: CatchUp,
        lose_source: Callable[[Tx, str], None],
        spare_listings: Callable[[], int],
    ) -> None:
        """`slack` must raise RateLimited at once, and not wait it out.

        `spare_listings` says what the whole bot has left of Slack's limit.
        """
        self._store = store
        self._comparer = Comparer(store, slack, catch_up, lose_source)
        self._spare_listings = spare_listings
        self._swept_gap = 0
        self._retry_at: dict[str, float] = {}  # for the sweep after that outage, by conversation or channel
        self._calls_after_sweep = self._people_waiting = 0
        self._nobody_waits = asyncio.Event()
        self._nobody_waits.set()

    @property
    def calls(self) -> int:
        """How many comparisons it has begun."""
        return self._comparer.calls

    @property
    def is_needed(self) -> bool:
        """Whether someone waits for a comparison, or would have to wait for Slack's limit."""
        return bool(self._people_waiting or self._comparer.resume_at)

    @property
    def is_short_of_calls(self) -> bool:
        """Whether the listings that are left should be kept for people."""
        return self._spare_listings() <= KEPT_FOR_PEOPLE

    async def note_gap(self, *, lossy: bool = True) -> None:
        """Not `lossy` if the bot only failed to listen, which Slack's retries make up for if it was brief."""
        await self._store.write(gaps.note, lossy=lossy)

    async def note_listening(self, clock_offset: float | None) -> None:
        await self._store.write(gaps.note_listening, clock_offset)

    async def listeners(self) -> int:
        """How many bots put the events that they hear into this store."""
        return await self._store.read(running.replicas)

    async def usable(self, conversation_ids: Collection[str]) -> set[str]:
        """Those whose memory and notes may be used now. What the check finds deleted has been forgotten."""
        ids = list(conversation_ids)
        with self._someone_waiting():
            verdicts = await asyncio.gather(*map(self._is_usable, ids))
        return {each for each, is_usable in zip(ids, verdicts, strict=True) if is_usable}

    async def usable_roots(self, questions: Collection[Entry]) -> bool:
        """Like `usable`, for the words of one channel's top-level questions, which rest on nothing else."""
        with self._someone_waiting():
            return await self._may_use(await self._store.read(comparison.needs_of_roots, questions))

    async def confirmed(self, originals: Collection[Source]) -> set[Source]:
        """Those of the forwarded posts that have been compared with Slack, or never can be."""
        self._comparer.start_over_after((await self._store.read(gaps.state)).last)
        posts = list(originals)
        results = await asyncio.gather(
            *(self._patiently(partial(self._comparer.check_post, post)) for post in posts)
        )
        return {
            post for post, result in zip(posts, results, strict=True) if result in ("agreed", "unreadable")
        }

    async def sweep(self) -> None:
        """Checks a portion of what nobody has needed yet."""
        used_by_people = self.calls - self._calls_after_sweep
        share = 0 if self.is_short_of_calls else LISTINGS_PER_SWEEP - used_by_people
        limit = self.calls + max(share, LISTINGS_PER_SWEEP // 5)  # never none, or deleted text could stay
        try:
            gap = (await self._store.read(gaps.state)).last
            if gap != self._swept_gap:
                self._swept_gap, self._retry_at = gap, {}
            unchecked = await self._store.read(conversations.unchecked, gap)
            # Those that have failed come last, or enough of them would keep the others waiting for ever.
            for conversation in sorted(unchecked, key=lambda c: self._retry_at.get(c.id, 0)):
                await self._nobody_waits.wait()
                if self.calls >= limit or await self._sweep_one(conversation, limit) == "postponed":
                    return
        finally:
            self._calls_after_sweep = self.calls

    async def close(self) -> None:
        await self._comparer.close()

    @contextmanager
    def _someone_waiting(self) -> Iterator[None]:
        self._people_waiting += 1
        self._nobody_waits.clear()
        try:
            yield
        finally:
            self._people_waiting -= 1
            if not self._people_waiting:
                self._nobody_waits.set()

    async def _sweep_one(self, conversation: conversations.Conversation, limit: int) -> Result:
        retry_at = self._retry_at
        if time.monotonic() < max(retry_at.get(key, 0) for key in (conversation.id, conversation.channel)):
            return "failed"
        needs = await self._store.read(comparison.needs_of, conversation.id, None)
        result = await self._comparer.compare(needs, most=limit - self.calls, is_awaited=False)
        if result == "unreadable":
            retry_at[conversation.channel] = time.monotonic() + UNREADABLE_SECONDS
        elif result == "failed":
            retry_at[conversation.id] = time.monotonic() + RETRY_SECONDS
        return result

    async def _is_usable(self, conversation: str) -> bool:
        return await self._may_use(
            await self._store.read(comparison.needs_of, conversation, AT_ONCE_LISTINGS)
        )

    async def _may_use(self, needs: Needs) -> bool:
        if not needs.is_retried:
            return await self._patiently(partial(self._comparer.compare, needs)) == "agreed"
        with suppress(TimeoutError):
            async with asyncio.timeout(AT_ONCE_SECONDS):
                return await self._comparer.compare(needs, most=AT_ONCE_LISTINGS) in ("agreed", "postponed")
        return True

    async def _patiently(self, check: Callable[[], Awaitable[Result]]) -> Result:
        """Waits out Slack's rate limit, if that ends in time."""
        deadline = time.monotonic() + WAIT_SECONDS
        with suppress(TimeoutError):
            async with asyncio.timeout(WAIT_SECONDS):
                while (result := await check()) == "postponed":
                    if (resume_at := self._comparer.resume_at) >= deadline:
                        break
                    await asyncio.sleep(resume_at - time.monotonic())
                return result
        return "postponed"
