"""A thread's status between turns: `suspended` while an approval waits in it, and else `active`.

Whatever may have changed it queues a job. The job works the status out afresh, so the order in which
things happened does not matter, and a restart loses nothing.
"""

from contextlib import suppress

from bot.ports.failures import SlackFailure
from bot.ports.writing import RestingStatus, SlackWriter
from bot.turns import notices
from storage.sources import Thread
from storage.store import Store
from storage.tables import approvals, inbox, replies, threads
from storage.transaction import Tx


def queue(tx: Tx, thread: Thread, *, stopped_by: str = "") -> None:
    """`stopped_by` pressed Stop, and no reply will confirm it."""
    lane = f"status:{thread.channel}:{thread.root}"
    if stopped_by or len(inbox.in_lane(tx, lane)) < 2:  # a second job has yet to look
        inbox.add(tx, "card", lane, thread, "", {"stopped_by": stopped_by})


def running_turn(tx: Tx, thread: Thread) -> inbox.Job | None:
    conversation = threads.conversation_of(tx, thread)
    job = inbox.first(tx, conversation) if conversation else None
    return job if job and job.begun and job.thread == thread else None


async def update(store: Store, writer: SlackWriter, job: inbox.Job) -> None:
    if status := await store.read(_resting_status, job.thread):
        await writer.set_status(*job.thread, status)
    if person := job.details["stopped_by"]:
        # Slack shows a private message in a thread only if the thread has replies.
        has_replies = any(not reply.withdrawn for reply in await store.read(replies.in_thread, job.thread))
        with suppress(SlackFailure):  # a second try could say it twice
            await writer.tell(job.channel, job.root if has_replies else "", person, notices.STOP_CONFIRMED)


def _resting_status(tx: Tx, thread: Thread) -> RestingStatus | None:
    """None while a turn runs, since the status is then that turn's."""
    if running_turn(tx, thread):
        return None
    conversation = threads.conversation_of(tx, thread)
    requests = approvals.in_thread(tx, conversation, thread) if conversation else []
    return "suspended" if any(request.state == "pending" for request in requests) else "active"
