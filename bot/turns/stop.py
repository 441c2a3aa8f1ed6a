"""The Stop button. Slack halts the thread's streams, and leaves the work and the status to us."""

from collections.abc import Sequence
from contextlib import suppress

from bot.ports.failures import SlackFailure
from bot.ports.writing import SlackWriter
from bot.turns import notices, thread_status
from storage.sources import Thread
from storage.store import Store
from storage.tables import gaps, inbox, replies, threads
from storage.transaction import Tx

DOUBLE_PRESS_SECONDS = 3


def stop(tx: Tx, thread: Thread, person: str, at: float, halted: Sequence[str]) -> None:
    """Stop ends the turn that ran when it was pressed. `halted` are the replies that Slack stopped then."""
    known = threads.find(tx, thread)
    pressed_before = known.stopped_at if known else 0
    if at <= pressed_before:
        return
    threads.change(tx, thread, stopped_at=at)
    if job := thread_status.running_turn(tx, thread):
        if job.stopped or not _is_meant(tx, job, at, halted):
            return
        inbox.change(tx, job.id, stopped=True)
        tx.interrupts = True
        if job.outcome is None:  # its reply will say so
            return
    thread_status.queue(tx, thread)
    if at - pressed_before > DOUBLE_PRESS_SECONDS:
        inbox.add(tx, "stop", f"stop:{thread.channel}:{thread.root}", thread, "", {"person": person})


async def confirm(store: Store, writer: SlackWriter, job: inbox.Job) -> None:
    """Tells the person who pressed Stop, where no reply will."""
    # Slack shows a private message in a thread only if the thread has replies.
    has_replies = any(not reply.withdrawn for reply in await store.read(replies.in_thread, job.thread))
    thread = job.root if has_replies else ""
    with suppress(SlackFailure):  # a second try could say it twice
        await writer.tell(job.channel, thread, job.details["person"], notices.STOP_CONFIRMED)


def _is_meant(tx: Tx, job: inbox.Job, at: float, halted: Sequence[str]) -> bool:
    began_later = at < max(float(job.ts), job.details.get("began_at", 0) - gaps.CLOCK_PRECISION_SECONDS)
    owners = {reply.job for ts in halted if (reply := replies.find(tx, job.channel, ts))}
    return job.id in owners or not (owners or began_later)
