"""Finishes queued erasures: remove, scrub, await the stopped turns, and only then audit and confirm."""

import asyncio
import logging
import time
from collections import Counter
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

from bot import metrics
from bot.forgetting.changeset import LANE
from bot.memory import checkpoint
from bot.ports import SlackFailure, SlackWriter
from storage.store import Store
from storage.tables import audit, conversations, inbox, replies
from storage.transaction import Tx

CLEANED_PER_COMMIT = 16  # acks get their turn in between
STOP_SECONDS = 3  # a turn that takes longer to end belongs to a dead or frozen process, and is fenced off

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Receipt:
    to: Mapping[str, str]
    reason: str
    counts: Counter[str]
    withdrawn: int  # replies deleted from Slack
    left_in_slack: int  # replies that Slack refused to delete
    left_the_files: bool  # false where the database server keeps old bytes for a while


async def clean_all(store: Store) -> None:
    dirty = [conversation.thread for conversation in await store.read(conversations.dirty)]
    for start in range(0, len(dirty), CLEANED_PER_COMMIT):
        portion = dirty[start : start + CLEANED_PER_COMMIT]
        await asyncio.gather(*(store.write(checkpoint.clean, thread) for thread in portion))


async def finish_erasures(store: Store) -> None:
    """All that are queued share one scrub. Two processes may do this at once."""
    jobs = await store.read(inbox.in_lane, LANE)
    await clean_all(store)
    await store.scrub()
    with suppress(TimeoutError):  # an evicted turn writes nothing, but its request may be on its way out
        async with asyncio.timeout(STOP_SECONDS):
            stopping = await store.read(_stopping)
            while stopping:
                await asyncio.sleep(0.005)
                stopping &= await store.read(_stopping)
    for job in await store.write(_record, jobs):
        metrics.ERASURES.labels(job.details["reason"]).inc()
        metrics.ERASURE_SECONDS.observe(time.time() - job.received_at)
        log.info("erased", extra={"job": job.id, "channel": job.channel, "reason": job.details["reason"]})


async def confirm(
    store: Store, voice: SlackWriter, send: Callable[[Receipt], Awaitable[None]], job: inbox.Job
) -> None:
    """In a lane of its own, so that a slow Slack holds up no scrub."""
    posted: dict[str, list[str]] = {}
    for channel, ts in job.details["withdraw"]:
        posted.setdefault(channel, []).append(ts)
    left = 0
    for channel, messages in posted.items():
        await store.write(replies.mark_withdrawn, channel, messages)
        try:
            left += await voice.withdraw(channel, messages)
        except SlackFailure:
            left += len(messages)
    if to := job.details["receipt_to"]:
        counts = sum(map(Counter, job.details["counts"].values()), Counter[str]())
        withdrawn = len(job.details["withdraw"]) - left
        await send(Receipt(to, job.details["reason"], counts, withdrawn, left, store.database.scrubs_files))


def _stopping(tx: Tx) -> set[tuple[conversations.Thread, int | None]]:
    return {(c.thread, c.running) for c in conversations.running(tx) if not c.busy}


def _record(tx: Tx, jobs: Sequence[inbox.Job]) -> list[inbox.Job]:
    """Returns the jobs that were more than a scrub, and that no other process has finished."""
    finished = [job for job in jobs if inbox.remove(tx, job.id) and job.details["counts"]]
    for job in finished:
        for channel, counts in job.details["counts"].items():
            audit.add(tx, job.details["actor"], channel, job.details["reason"], counts)
        if job.details["receipt_to"] or job.details["withdraw"]:
            inbox.add(tx, "receipt", f"receipt:{job.id}", job.thread, "", job.details)
    return finished
