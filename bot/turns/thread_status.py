"""A thread's status between turns: `suspended` while an approval waits in it, and else `active`.

Whatever may have changed it queues a job. The job works the status out afresh, so the order in which
things happened does not matter, and a restart loses nothing.
"""

from bot.ports.writing import RestingStatus, SlackWriter
from storage.sources import Thread
from storage.store import Store
from storage.tables import approvals, inbox, threads
from storage.transaction import Tx


def queue(tx: Tx, thread: Thread) -> None:
    lane = f"status:{thread.channel}:{thread.root}"
    if len(inbox.in_lane(tx, lane)) < 2:  # the first may have read the store already, and the second has not
        inbox.add(tx, "status", lane, thread, "", {})


def running_turn(tx: Tx, thread: Thread) -> inbox.Job | None:
    conversation = threads.conversation_of(tx, thread)
    job = inbox.first(tx, conversation) if conversation else None
    return job if job and job.begun and job.thread == thread else None


async def update(store: Store, writer: SlackWriter, job: inbox.Job) -> None:
    if status := await store.read(_resting_status, job.thread):
        await writer.set_status(*job.thread, status)


def _resting_status(tx: Tx, thread: Thread) -> RestingStatus | None:
    """None while a turn runs, since the status is then that turn's."""
    if running_turn(tx, thread):
        return None
    conversation = threads.conversation_of(tx, thread)
    requests = approvals.in_thread(tx, conversation, thread) if conversation else []
    return "suspended" if any(request.state == "pending" for request in requests) else "active"
