"""Deletes what earlier runs of a job have posted, so that its question ends with one reply."""

from collections.abc import Sequence

from bot.ports.failures import SlackFailure
from bot.ports.reading import Post, SlackReader
from bot.ports.writing import SlackWriter
from bot.settings import Settings
from bot.turns.intake import is_question
from bot.turns.plans import Turn
from storage.store import Store
from storage.tables import inbox, ledger, replies, threads
from storage.tables.replies import PostedReply
from storage.transaction import Tx


async def withdraw_earlier_runs(
    store: Store, slack: SlackReader, writer: SlackWriter, turn: Turn, settings: Settings
) -> None:
    job = turn.job
    own = [reply for reply in await store.read(replies.in_thread, job.thread) if reply.job == job.id]
    await writer.withdraw(job.channel, [reply.ts for reply in own])
    try:
        posts = (await slack.thread(*job.thread, oldest=job.ts)).posts
    except SlackFailure as failure:
        if not failure.lasting:  # without the listing, a second reply could stand beside the first
            raise
        posts = ()
    had_reply = any(not reply.withdrawn for reply in own)
    if ts := await store.read(_posted_unrecorded, job, posts, settings, slack.bot_user, had_reply):
        await store.write(replies.add, PostedReply(job.channel, ts, job.root, job.ts, job.id))
        await writer.withdraw(job.channel, [ts])
    await writer.clear_status(turn.address)


def _posted_unrecorded(
    tx: Tx, job: inbox.Job, posts: Sequence[Post], settings: Settings, bot_user: str, had_reply: bool
) -> str | None:
    """The message that this job posted just as the process died, if there is one.

    A stream cannot carry its job's id, and after a restore the thread is full of answers that the store does
    not know. So the first unknown reply counts as this job's only if no other question can explain it.
    """
    recorded = {reply.ts for reply in replies.in_thread(tx, job.thread)}
    later = [post for post in posts if float(post.ts) > float(job.ts)]
    unknown = [post for post in later if post.ours and post.ts not in recorded]
    if not unknown:
        return None
    first, known = unknown[0], threads.find(tx, job.thread)
    # A crash leaves one unknown message, usually a stream that was never finished.
    looks_like_a_crash = len(unknown) == 1 and not first.is_finished_answer
    if had_reply and not looks_like_a_crash:
        return None  # its question may have been deleted since
    for post in (post for post in later if float(post.ts) < float(first.ts)):
        if entry := ledger.find(tx, job.channel, post.ts, "question"):
            if entry.state == "waiting" and not looks_like_a_crash:
                return None
        elif is_question(tx, post, known, settings, mentions_bot=f"<@{bot_user}>" in post.text):
            return None  # it was asked after the backup
    return first.ts
