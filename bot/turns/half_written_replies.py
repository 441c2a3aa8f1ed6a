"""Deletes what earlier runs of a job have posted, so that its question ends with one reply."""

import asyncio
from collections.abc import Sequence

from bot.forgetting.sent_files import discard, note_message
from bot.ports.failures import SlackFailure
from bot.ports.reading import Post, SlackReader
from bot.ports.writing import SlackWriter
from bot.settings import Settings
from bot.turns.intake import is_question
from bot.turns.plans import Deliver, Plan
from storage.store import Store
from storage.tables import inbox, ledger, replies, sent_files, threads
from storage.tables.replies import PostedReply
from storage.transaction import Tx

PATIENCE_SECONDS = 2


class OldReplies:
    """The old reply goes before the new one comes, unless a rate limit on deletions would hold that up."""

    def __init__(self, writer: SlackWriter, channel: str) -> None:
        self._writer = writer
        self._channel = channel
        self._deleting: list[asyncio.Task[int]] = []

    async def withdraw(self, messages: Sequence[str]) -> int:
        """Returns how many Slack refused to delete, or 0 if that is left to `finish`."""
        if not messages:
            return 0
        self._deleting.append(task := asyncio.create_task(self._writer.withdraw(self._channel, messages)))
        await asyncio.wait([task], timeout=PATIENCE_SECONDS)
        return self._deleting.pop().result() if task.done() else 0

    async def finish(self) -> int:
        """The job must wait for this, so that after a crash it deletes them again."""
        return sum(await asyncio.gather(*self._deleting))

    def abandon(self) -> None:
        for task in self._deleting:
            if not task.cancel() and not task.cancelled():
                task.exception()  # the next run tries again, so asyncio need not log it


async def withdraw_earlier_runs(
    store: Store, slack: SlackReader, writer: SlackWriter, old: OldReplies, plan: Plan, settings: Settings
) -> None:
    turn, job = plan.turn, plan.turn.job
    # An answer that is only delivered again calls no tool, and still speaks of its files and charts.
    keeps_extras = isinstance(plan, Deliver) and bool(plan.stored_text or plan.card)
    own = await store.write(_give_up_replies, job, keeps_extras)
    await old.withdraw([reply.ts for reply in own])
    try:
        posts = (await slack.thread(*job.thread, oldest=job.ts)).posts
        if not posts:  # an earlier run may have posted just after the thread was deleted
            await writer.withdraw_misplaced(turn.address)
    except SlackFailure as failure:
        if not failure.lasting:  # without the listing, a second reply could stand beside the first
            raise
        posts = ()
    for post in posts:
        if post.ours and post.files and float(post.ts) > float(job.ts):
            await store.write(note_message, job.channel, post.ts, [file.id for file in post.files])
    had_reply = any(not reply.withdrawn for reply in own)
    if ts := await store.read(_posted_unrecorded, job, posts, settings, slack.bot_user, had_reply):
        await store.write(replies.add, PostedReply(job.channel, ts, job.root, job.ts, job.id))
        await old.withdraw([ts])
    await writer.clear_status(turn.address)


def _give_up_replies(tx: Tx, job: inbox.Job, keeps_extras: bool) -> list[PostedReply]:
    """Returns those to delete. Extras are marked at once, or a later run could take them for this one's."""
    own = [reply for reply in replies.in_thread(tx, job.thread) if reply.job == job.id]
    if keeps_extras:
        return [reply for reply in own if reply.withdrawn or not reply.is_extra]
    replies.mark_withdrawn(tx, job.channel, [reply.ts for reply in own if reply.is_extra])
    discard(tx, [file.id for file in sent_files.in_thread(tx, job.thread) if file.job == job.id])
    return own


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
