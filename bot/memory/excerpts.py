"""Lists a bounded part of a thread or a channel from Slack. Nothing here has passed the gate yet."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from bot.ports.failures import SlackFailure
from bot.ports.reading import Listing, Post, SlackReader
from storage.sources import Thread

MAX_POSTS = 1000
MAX_THREADS = 20
OLDER_POSTS = 990  # checked for new replies. They fit one call.


@dataclass(frozen=True)
class Excerpt:
    posts: Sequence[Post]  # oldest first; in a channel, each thread's replies follow its root
    is_complete: bool = True
    unread_threads: int = 0  # whose replies are missing
    skipped: int = 0  # posts that are forgotten, or were edited just now
    unchecked_before: str = ""  # threads that began before this ts may have new replies that are missing


class Topic(NamedTuple):
    """A top-level post, as a channel's history shows it."""

    root: str
    post: Post | None  # None if it is deleted and its replies are still there
    position: str  # its ts, or for a thread from before the period that of its latest reply
    has_replies: bool  # from others than the bot


class Period(NamedTuple):
    topics: Sequence[Topic]  # by position
    is_complete: bool
    unchecked_before: str = ""


async def of_thread(slack: SlackReader, thread: Thread) -> Excerpt:
    """The root and the newest replies."""
    listing = await slack.thread(*thread)
    posts = list(listing.posts)
    return Excerpt(posts[:1] + posts[1:][1 - MAX_POSTS :], listing.complete and len(posts) <= MAX_POSTS)


async def of_channel(slack: SlackReader, channel: str, oldest: float, question: str) -> Excerpt:
    """The newest top-level posts, and the new replies in the newest threads other than the question's."""
    since = f"{oldest:.6f}"
    period = await topics_since(slack, channel, since)
    roots = [topic.root for topic in period.topics if topic.has_replies and topic.root != question]
    replies: dict[str, Sequence[Post]] = {}
    for root in reversed(roots[-MAX_THREADS:]):
        try:
            thread = await slack.thread(channel, root, oldest=since if float(root) < oldest else "")
        except SlackFailure:
            continue
        if thread.complete and len(thread.posts) + sum(map(len, replies.values())) <= MAX_POSTS:
            replies[root] = thread.posts if is_news(thread.posts, since) else ()
    in_order = {
        post.ts: post
        for topic in period.topics
        for post in replies.get(topic.root, [topic.post] if topic.position == topic.root else [])
        if post
    }
    unread = len(roots) - len(replies)
    return Excerpt(list(in_order.values()), period.is_complete, unread, 0, period.unchecked_before)


def is_news(thread: Sequence[Post], since: str) -> bool:
    """An old thread in which only the bot has spoken since is not."""
    return any(
        float(post.ts) >= float(since or 0) and (post.ts == post.thread or not post.ours) for post in thread
    )


async def topics_since(slack: SlackReader, channel: str, since: str) -> Period:
    """Slack's history goes by a thread's beginning, so older posts are searched for new replies."""
    listing = await slack.history(channel, oldest=since, limit=MAX_POSTS)
    topics = topics_in(listing, slack.bot_user)
    if not listing.complete:
        return Period(topics, is_complete=False)
    try:
        older = await slack.history(channel, oldest="", latest=since, limit=OLDER_POSTS)
    except SlackFailure:
        return Period(topics, is_complete=True, unchecked_before=since)
    latest = {post.ts: post.latest_reply for post in older.posts} | dict(older.orphaned)
    topics += [
        topic._replace(position=latest[topic.root])
        for topic in topics_in(older, slack.bot_user)
        if topic.has_replies and float(latest[topic.root] or 0) >= float(since)
    ]
    unchecked_before = "" if older.complete else older.posts[0].ts if older.posts else since
    return Period(sorted(topics, key=lambda topic: float(topic.position)), True, unchecked_before)


def topics_in(listing: Listing, bot_user: str) -> list[Topic]:
    topics = [
        Topic(post.ts, post, post.ts, post.replies > 0 and post.repliers != (bot_user,))
        for post in listing.posts
    ]
    topics += [Topic(root, None, root, has_replies=True) for root, _ in listing.orphaned]
    return sorted(topics, key=lambda topic: float(topic.position))
