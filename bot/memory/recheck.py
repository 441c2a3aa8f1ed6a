"""Compares every thread on which memory rests with Slack once a day, since retention sends no event.

Unlike the check after an outage, it keeps no memory out of a prompt, and nothing waits for it. Its progress
is in the store, and the thread that has been due longest goes next.
"""

import logging
import time
from collections import Counter
from collections.abc import Callable, Collection, Sequence

from bot.memory import comparison
from bot.memory.comparer import FEW_ROOTS, LOST
from bot.memory.comparison import QuietThread
from bot.memory.differences import RECHECKED, CatchUp, apply_listing
from bot.memory.recheck_times import DUE_SECONDS, mark_compared
from bot.memory.reconcile import Reconciler
from bot.ports.failures import RateLimited, SlackFailure
from bot.ports.reading import Listing, Post, SlackReader
from storage.sources import Source, Thread
from storage.store import Store
from storage.tables import gaps, inbox, rechecks
from storage.tables.bans import Ban
from storage.transaction import Tx

PASS_SECONDS = 30
CALLS_PER_PASS = 10  # to each method; Slack allows about 25 in that time
CALLS_WHILE_BUSY = 2  # or a bot that is never idle would never recheck
PLAN_SECONDS = 3600
ADDED_PER_COMMIT = 2000
RETRY_SECONDS = 1800
THREADS_PER_HISTORY = 200
HISTORY_LIMIT = 990  # one page

log = logging.getLogger(__name__)


class Recheck:
    def __init__(
        self,
        store: Store,
        counted_slack: Callable[[Counter[str]], SlackReader],
        catch_up: CatchUp,
        reconciler: Reconciler,
    ) -> None:
        """`counted_slack` gives a reader that counts its calls by method, and raises RateLimited at once."""
        self._store = store
        self._calls = Counter[str]()
        self._slack = counted_slack(self._calls)
        self._catch_up = catch_up
        self._reconciler = reconciler
        self._reconciler_calls = 0
        self._planned_at: float | None = None
        self._limited_until = 0.0

    async def run(self) -> None:
        now, is_first = await self._store.read(gaps.slack_time), self._planned_at is None
        if self._planned_at is None or abs(now - self._planned_at) >= PLAN_SECONDS:
            await self._plan()
            self._planned_at = now
        # Right after a start, Slack's limit is left to waiting questions and to the check after the outage.
        if is_first or time.monotonic() < self._limited_until:
            return
        self._calls.clear()
        try:
            await self._compare_due(await self._store.read(gaps.slack_time))
        except RateLimited as limit:
            self._limited_until = time.monotonic() + limit.seconds + PASS_SECONDS  # people go first
        finally:
            self._reconciler_calls = self._reconciler.calls

    async def _plan(self) -> None:
        needed, listed = [await self._store.read_apart(each) for each in (rechecks.needed, rechecks.listed)]
        new = sorted(needed - listed)
        for start in range(0, len(new), ADDED_PER_COMMIT):  # so that no ack waits for all of a large store's
            await self._store.write(_enlist, new[start : start + ADDED_PER_COMMIT])
        await self._store.write(_tidy, listed - needed)

    async def _compare_due(self, now: float) -> None:
        tried_history: set[str] = set()
        while await self._may_call() and (due := await self._store.read(rechecks.due, now, 1)):
            [thread] = due
            try:
                if thread.channel in tried_history:
                    await self._by_listing(thread)
                else:
                    tried_history.add(thread.channel)
                    await self._by_history(thread.channel, now)
            except Exception as failure:
                is_lost = isinstance(failure, SlackFailure) and failure.code in LOST
                # After any failure, or a thread that always fails would keep all the others waiting.
                await self._store.write(_refused if is_lost else _put_off, thread)
                if isinstance(failure, RateLimited) or not isinstance(failure, SlackFailure):
                    raise
                where = {"channel": thread.channel, "code": failure.code}
                log.warning("could not recheck a thread", extra=where)

    async def _may_call(self) -> bool:
        if self._reconciler.is_needed:
            return False
        waiting = await self._store.read(inbox.count_waiting)
        is_busy = (
            waiting or self._reconciler.is_short_of_calls or self._reconciler.calls > self._reconciler_calls
        )
        return max(self._calls.values(), default=0) < (CALLS_WHILE_BUSY if is_busy else CALLS_PER_PASS)

    async def _by_listing(self, thread: Thread) -> None:
        # Read first: a message that arrives during the listing would otherwise look deleted.
        expected = await self._store.read(comparison.expected_in, thread)
        if not expected or await self._apply(expected, await self._slack.thread(*thread)):
            await self._store.write(mark_compared, [thread])
        else:
            await self._store.write(_put_off, thread)

    async def _by_history(self, channel: str, now: float) -> None:
        """One page vouches for many threads. Whatever it does not show is left to a listing of its own."""
        due = await self._store.read(rechecks.due, now, THREADS_PER_HISTORY, channel=channel)
        found = [await self._store.read(_shown_by_root, thread) for thread in due if len(due) > FEW_ROOTS]
        simple = {each.thread.root: each for each in found if each}
        if len(simple) <= FEW_ROOTS:
            return
        oldest, *_, latest = sorted(simple, key=float)
        page = await self._slack.history(channel, oldest=oldest, latest=latest, limit=HISTORY_LIMIT)
        posts = {post.ts: post for post in page.posts if post.ts in simple}
        shown = [simple[ts] for ts in posts]
        expected = {source for each in shown for source in each.at_root}
        await self._apply(expected, Listing(list(posts.values()), complete=True))
        agreed = [each.thread for each in shown if not each.replies or each.agrees_with(posts)]
        await self._store.write(mark_compared, agreed)

    async def _apply(self, expected: Collection[Source], listing: Listing) -> bool:
        return await apply_listing(self._store, self._slack, self._erase, expected, listing, RECHECKED)

    def _erase(self, tx: Tx, gone: Sequence[Ban], edited: Collection[Post], reason: str) -> None:
        """What is fresh is left to its event: an edit's has the old words, and a listing may lag."""
        settled = gaps.slack_time(tx) - gaps.RETRIED_SECONDS
        gone = [ban for ban in gone if ban.scope == "file" or float(ban.id) < settled]
        self._catch_up(tx, gone, [post for post in edited if float(post.revision or 0) < settled], reason)


def _shown_by_root(tx: Tx, thread: Thread) -> QuietThread | None:
    """If memory rests on nothing in it but its root, and on replies of the bot's that the root counts."""
    expected = comparison.expected_in(tx, thread)
    if all(thread.root == (source.root if source.kind == "file" else source.id) for source in expected):
        return QuietThread(thread, expected, [])
    return comparison.as_quiet(tx, thread)


def _enlist(tx: Tx, new: Collection[Thread]) -> None:
    """Nothing says when an old thread was read, so that is due at once."""
    now = gaps.slack_time(tx)
    times = {thread: min(max(float(thread.root), now - DUE_SECONDS), now) for thread in new}
    rechecks.add_missing(
        tx, [rechecks.Recheck(*thread, at, at + DUE_SECONDS) for thread, at in times.items()]
    )


def _tidy(tx: Tx, unneeded: Collection[Thread]) -> None:
    rechecks.remove(tx, unneeded)
    rechecks.bring_forward(tx, gaps.slack_time(tx) + DUE_SECONDS + PLAN_SECONDS)


def _put_off(tx: Tx, thread: Thread) -> None:
    rechecks.change(tx, [thread], due=gaps.slack_time(tx) + RETRY_SECONDS)


def _refused(tx: Tx, thread: Thread) -> None:
    """Such as the origin of a forwarded message, if the bot is not in that channel."""
    now = gaps.slack_time(tx)
    rechecks.change_channel(tx, thread.channel, at=now, due=now + DUE_SECONDS, is_refused=True)
