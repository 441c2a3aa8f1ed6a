"""Takes back what earlier runs of a job have posted, so that its question ends with one reply."""

from collections.abc import Sequence

from bot.channels.policy import is_dm
from bot.ports import Post, SlackFailure, SlackReader, SlackWriter
from bot.turns.plans import Turn
from storage.store import Store
from storage.tables import ledger, replies
from storage.tables.replies import PostedReply
from storage.transaction import Tx


async def withdraw_earlier_runs(store: Store, slack: SlackReader, writer: SlackWriter, turn: Turn) -> None:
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
    if unrecorded := await store.write(_claim_unrecorded, turn, posts, slack.bot_user, had_reply):
        await writer.withdraw(job.channel, [unrecorded])
    await writer.clear_status(turn.address)


def _claim_unrecorded(
    tx: Tx, turn: Turn, posts: Sequence[Post], bot_user: str, had_reply: bool
) -> str | None:
    """Finds and records a message that this job posted just as the process died.

    Slack cannot say whose a reply is, and after a restore the thread is full of answers that the store does
    not know. So a reply counts as this job's only if nothing else in the thread can explain it.
    """
    job = turn.job
    recorded = {reply.ts for reply in replies.in_thread(tx, job.thread)}
    later = [post for post in posts if float(post.ts) > float(job.ts)]
    unknown = [post for post in later if post.ours and post.ts not in recorded]
    if not unknown:
        return None
    between = [post for post in later if float(post.ts) < float(unknown[0].ts) and not post.from_bot]
    asked = {post: ledger.find(tx, job.channel, post.ts, "question") for post in between}
    if any(entry is None and _may_have_asked(post, turn, bot_user) for post, entry in asked.items()):
        return None
    # A crash leaves one unknown message. Each of these also fits a crash, but any two are signs of a restore.
    signs = (had_reply, len(unknown) > 1, any(entry and entry.state == "waiting" for entry in asked.values()))
    if sum(signs) > 1:
        return None
    replies.add(tx, PostedReply(job.channel, unknown[0].ts, job.root, job.ts, job.id))
    return unknown[0].ts


def _may_have_asked(post: Post, turn: Turn, bot_user: str) -> bool:
    """Whether the bot could have taken the post for a question."""
    answers_unmentioned = (
        is_dm(post.channel) or turn.policy.answer == "all" or post.author == turn.address.asker
    )
    return answers_unmentioned or f"<@{bot_user}>" in post.text
