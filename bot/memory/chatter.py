"""Lists what was posted in a conversation besides its questions and answers. None of it has passed the gate.

Slack is asked only where events or an earlier listing have shown that there may be such posts.
"""

import asyncio
import time
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from functools import partial

from bot.channels.policy import is_dm
from bot.memory import comparison, unfurls
from bot.memory.excerpts import MAX_POSTS, Excerpt
from bot.ports.failures import RateLimited, SlackFailure
from bot.ports.reading import Listing, Post, SlackReader
from storage.sources import Thread
from storage.store import Store
from storage.tables import dms, gaps, inbox, ledger, threads
from storage.transaction import Tx

LISTING_SECONDS = 15
MAX_THREADS = 3  # of a DM's conversation, besides the question's own
MOST_POSTS = 100
STEP_POSTS = 40  # the oldest go so many at a time, which keeps a prompt's beginning the same in between


@dataclass(frozen=True)
class _Places:
    threads: Sequence[Thread]
    main_box_since: float | None = None  # in a DM, for messages that the bot missed or refused
    gap: int = 0


async def list_chatter(
    store: Store, slack: SlackReader, job: inbox.Job, *, oldest: str, may_have_missed_posts: bool
) -> Excerpt:
    """The root and the last posts before the question."""
    if job.ts == job.root and not is_dm(job.channel):
        return Excerpt(())
    places = await store.read(_places, job, may_have_missed_posts)
    slack, deadline = slack.impatient(), time.monotonic() + LISTING_SECONDS
    calls = [partial(slack.thread, *thread, oldest=oldest) for thread in places.threads]
    if places.main_box_since is not None:
        since = max(places.main_box_since, float(oldest or 0))
        calls.append(partial(slack.history, job.channel, oldest=f"{since:.6f}", limit=MAX_POSTS))
    if not calls:
        return Excerpt(())
    try:
        async with asyncio.timeout(LISTING_SECONDS):
            listings = [await _in_time(call, deadline) for call in calls]
    except (SlackFailure, TimeoutError):
        return Excerpt((), is_complete=False)
    posts = await store.write(_unasked, job, places, listings)
    root, rest = [p for p in posts if p.ts == job.root], [p for p in posts if p.ts != job.root]
    skipped = -(-max(len(rest) - MOST_POSTS, 0) // STEP_POSTS) * STEP_POSTS
    is_complete = all(listing.complete for listing in listings) and not (skipped or oldest)
    return Excerpt(sorted([*root, *rest[skipped:]], key=lambda post: float(post.ts)), is_complete)


async def _in_time(call: Callable[[], Awaitable[Listing]], deadline: float) -> Listing:
    """Waits out a rate limit only if that ends before the deadline."""
    while True:
        try:
            return await call()
        except RateLimited as limit:
            if time.monotonic() + limit.seconds >= deadline:
                raise
            await asyncio.sleep(max(limit.seconds, 1))


def _places(tx: Tx, job: inbox.Job, may_have_missed_posts: bool) -> _Places:
    known = threads.find(tx, job.thread)
    is_wanted = job.ts != job.root and (may_have_missed_posts or known is None or known.has_chatter)
    own = [job.thread] if is_wanted else []
    if not is_dm(job.channel):
        return _Places(own)
    others = sorted(set(threads.with_chatter(tx, job.lane)) - {job.thread})[-MAX_THREADS:]
    dm, gap = dms.find(tx, job.channel), gaps.state(tx).last
    if dm is None or dm.conversation != job.lane or dm.heard >= gap:
        return _Places(own + others)
    return _Places(own + others, dm.since, gap)


def _unasked(tx: Tx, job: inbox.Job, places: _Places, listings: Sequence[Listing]) -> list[Post]:
    theirs = {post.ts: post for listing in listings for post in listing.posts if not post.ours}
    # A question comes from memory or not at all, or trimming it would bring it back. But in a DM one that
    # was refused as too late or too fast is still part of what the person has said.
    asked = ledger.asked(tx, job.channel, theirs, with_refused=not is_dm(job.channel))
    for thread, listing in zip(places.threads, listings, strict=False):
        comparison.note_chatter(tx, thread, [p for p in listing.posts if float(p.ts) < float(job.ts)])
    if places.main_box_since is not None and all(p.ours or p.ts in asked for p in listings[-1].posts):
        dms.change(tx, job.channel, heard=places.gap)
    earlier = [post for post in theirs.values() if float(post.ts) < float(job.ts)]
    missed = unfurls.missed(tx, [post for post in earlier if post.ts in asked])
    return sorted([*(p for p in earlier if p.ts not in asked), *missed], key=lambda post: float(post.ts))
