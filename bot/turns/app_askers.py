"""Questions that an app posts, as itself or in a person's name, and the limits that end a loop of bots."""

import logging

from bot.ports.reading import Post
from bot.settings import Settings
from storage.sources import Thread
from storage.tables import ledger
from storage.transaction import Tx

HOUR, DAY = 3600, 86_400
MOST_IN_A_THREAD = 5  # in a day, from an app as itself
MOST_ANYWHERE = {HOUR: 60, DAY: 300}

log = logging.getLogger(__name__)


def is_listed(post: Post, settings: Settings) -> bool:
    listed = {app.upper() for app in settings.apps}
    return post.author != "USLACK" and not listed.isdisjoint({post.app_id, post.bot_id, post.author})


def asker_of(post: Post) -> str:
    """An app asks under its bot id, by which the rest of a turn knows that nobody is waiting."""
    return (post.bot_id or post.author) if post.from_bot else post.author


def may_be_looping(tx: Tx, post: Post) -> bool:
    """Such a post gets no reply at all, since the other bot would answer a refusal too."""
    if not (post.from_bot or post.bot_id):
        return False
    at = float(post.ts)
    recent = ledger.asked_by(tx, post.author, since=at - DAY, limit=MOST_ANYWHERE[DAY])
    here = [entry for entry in recent if entry.thread == Thread(post.channel, post.thread)]
    is_over = (post.from_bot and len(here) >= MOST_IN_A_THREAD) or any(
        sum(entry.at > at - seconds for entry in recent) >= most for seconds, most in MOST_ANYWHERE.items()
    )
    if is_over:
        log.warning(
            "ignored an app's question, since it has asked so often that it may be in a loop",
            extra={"channel": post.channel, "bot": post.bot_id, "member": post.author},
        )
    return is_over
