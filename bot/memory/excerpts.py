"""Lists a bounded part of a thread or a channel from Slack. Nothing here has passed the gate yet."""

from collections.abc import Sequence
from dataclasses import dataclass

from bot.ports.failures import SlackFailure
from bot.ports.reading import Post, SlackReader
from storage.sources import Thread

MAX_POSTS = 1000
MAX_THREADS = 20


@dataclass(frozen=True)
class Excerpt:
    posts: Sequence[Post]  # oldest first; in a channel, each thread's replies follow its root
    is_complete: bool = True
    unread_threads: int = 0  # whose replies are missing
    skipped: int = 0  # posts that are forgotten, or were edited just now


async def of_thread(slack: SlackReader, thread: Thread) -> Excerpt:
    """The root and the newest replies."""
    listing = await slack.thread(*thread)
    posts = list(listing.posts)
    return Excerpt(posts[:1] + posts[1:][1 - MAX_POSTS :], listing.complete and len(posts) <= MAX_POSTS)


async def of_channel(slack: SlackReader, channel: str, oldest: float, question: str) -> Excerpt:
    """The newest top-level posts, and the replies in the newest threads other than the question's."""
    listing = await slack.history(channel, oldest=f"{oldest:.6f}", limit=MAX_POSTS)
    roots = [post for post in listing.posts if post.replies and post.ts != question]
    replies: dict[str, Sequence[Post]] = {}
    for root in reversed(roots[-MAX_THREADS:]):
        try:
            thread = await slack.thread(channel, root.ts)
        except SlackFailure:
            continue
        if thread.complete and len(thread.posts) + sum(map(len, replies.values())) <= MAX_POSTS:
            replies[root.ts] = thread.posts
    in_order = {post.ts: post for top in listing.posts for post in replies.get(top.ts, [top])}
    return Excerpt(list(in_order.values()), listing.complete, len(roots) - len(replies))
