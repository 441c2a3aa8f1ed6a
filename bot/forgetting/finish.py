"""Finishes queued erasures: remove, scrub, await the stopped turns, and only then audit and confirm."""

import asyncio
import logging
import time
from collections import Counter
from collections.abc import Awaitable, Callable, Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

from bot import metrics
from bot.forgetting.disclosure import Readable, closed_to, told
from bot.forgetting.large import finishing, steps
from bot.memory import checkpoint
from bot.ports.failures import SlackFailure
from bot.ports.writing import SlackWriter
from storage.store import Store
from storage.tables import audit, conversations, inbox
from storage.transaction import Tx

LOOK_UP_SECONDS = 5
STOP_SECONDS = 3  # a turn that takes longer to end belongs to a dead or frozen process, and is fenced off

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Receipt:
    id: str  # the erasure's; empty if an earlier release began it
    to: Mapping[str, str]
    reason: str
    counts: Counter[str]
    withdrawn: int  # replies deleted from Slack
    left_in_slack: int  # replies that Slack refused to delete
    left_the_files: bool  # false where the database server keeps old bytes for a while
    met_damage: bool  # some of the text may lie in a damaged part of the database, which cannot be changed
    is_journaled: bool = True  # false while a restore could still undo it
    had_grown: bool = False  # a large erasure would have taken more than was shown, and so took nothing


async def finish_erasures(store: Store) -> set[str]:
    """All that are queued share one scrub. Two processes may do this at once.

    Returns the channels that have text which could not be removed, since it lies in damaged pages.
    """
    # Each transaction waits behind a commit of turns, so the usual erasure takes just two.
    while (begun := await store.write_urgently(_begin)) is None:
        await finishing.take_all(store)
    jobs, is_clean = begun
    if not is_clean:
        await checkpoint.clean_all(store)
    await store.scrub()
    if (ended := await store.write_urgently(_end_unless_stopping, jobs)) is None:
        await _await_stopped_turns(store)
        ended = await store.write_urgently(_end, jobs)
    finished, damaged = ended
    for job in finished:
        metrics.ERASURES.labels(job.details["reason"]).inc()
        metrics.ERASURE_SECONDS.observe(time.time() - job.received_at)
        log.info("erased", extra={"job": job.id, "channel": job.channel, "reason": job.details["reason"]})
    return damaged


async def confirm(
    store: Store,
    writer: SlackWriter,
    send: Callable[[Receipt], Awaitable[None]],
    readable: Readable,
    job: inbox.Job,
) -> None:
    """In a lane of its own, so that a slow Slack holds up no scrub."""
    details = job.details
    posted: dict[str, list[str]] = {}
    for channel, ts in details["withdraw"]:
        posted.setdefault(channel, []).append(ts)
    left = Counter[str]()
    for channel, messages in posted.items():
        try:
            left[channel] += await writer.withdraw(channel, messages)
        except SlackFailure:
            left[channel] += len(messages)
    if to := details["receipt_to"]:
        closed = await closed_to(
            readable, to["user"], to["channel"], {*details["counts"], *posted}, LOOK_UP_SECONDS
        )
        seen = posted.keys() - closed
        receipt = Receipt(
            details.get("id", ""),
            to,
            details["reason"],
            counts=told(details["counts"], closed, details["reason"]),
            withdrawn=sum(len(posted[channel]) - left[channel] for channel in seen),
            left_in_slack=sum(left[channel] for channel in seen),
            left_the_files=store.database.scrubs_files,
            met_damage=details.get("met_damage", False),
            is_journaled=await store.journal.save(),
            had_grown=details.get("had_grown", False),
        )
        await send(receipt)


def _begin(tx: Tx) -> tuple[list[inbox.Job], bool] | None:
    """The queued erasures, and whether it could clean all checkpoints itself.

    None while a large erasure is under way, since another's trace stops at what that one has marked.
    """
    if steps.under_way(tx):
        return None
    dirty = conversations.dirty(tx)
    is_few = len(dirty) <= checkpoint.CLEANED_PER_COMMIT
    for conversation in dirty if is_few else ():
        checkpoint.clean(tx, conversation.id)
    return inbox.in_lane(tx, inbox.ERASURES), is_few


async def _await_stopped_turns(store: Store) -> None:
    with suppress(TimeoutError):  # an evicted turn writes nothing, but its request may be on its way out
        async with asyncio.timeout(STOP_SECONDS):
            stopping = await store.read(_stopping)
            while stopping:
                await asyncio.sleep(0.005)
                stopping &= await store.read(_stopping)


def _end_unless_stopping(tx: Tx, jobs: Sequence[inbox.Job]) -> tuple[list[inbox.Job], set[str]] | None:
    return None if _stopping(tx) else _end(tx, jobs)


def _end(tx: Tx, jobs: Sequence[inbox.Job]) -> tuple[list[inbox.Job], set[str]]:
    damaged = damaged_channels(tx)
    return _record(tx, jobs, damaged), damaged


def _stopping(tx: Tx) -> set[tuple[str, int | None]]:
    """The turns that have been evicted and have not ended yet."""
    return {(c.id, c.running) for c in conversations.running(tx) if not c.busy}


def damaged_channels(tx: Tx) -> set[str]:
    return {
        conversation.channel for conversation in conversations.among(tx, tx.damaged) if conversation.dirty
    }


def _record(tx: Tx, jobs: Sequence[inbox.Job], damaged: Collection[str]) -> list[inbox.Job]:
    """Returns the jobs that got an audit row here. Another process may have finished some first."""
    finished = [job for job in jobs if inbox.remove(tx, job.id) and job.details["counts"]]
    for job in finished:
        details = job.details
        # A job that an earlier release queued has none of these.
        named = {"erasure": details.get("id", "")} | {k: details.get(k, ()) for k in ("subjects", "scope")}
        for channel, counts in details["counts"].items():
            audit.add(tx, details["actor"], channel, details["reason"], counts, **named)
        if details["receipt_to"] or details["withdraw"]:
            met_damage = any(channel in damaged for channel in details["counts"])
            inbox.add(
                tx,
                "receipt",
                f"{inbox.RECEIPTS}{job.id}",
                job.thread,
                "",
                details | {"met_damage": met_damage},
            )
    return finished
