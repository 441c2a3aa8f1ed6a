"""Trims each channel by count and age. No cascade and no ban: the messages are still in Slack."""

import logging
from collections import Counter

from bot import metrics
from bot.channels.policy import policy_of
from bot.memory.checkpoint import clean_all
from bot.memory.places import PLACES, Limits
from bot.settings import Settings
from storage.errors import Replaced
from storage.store import Store
from storage.tables import channels, leftover_replies, threads
from storage.tables.packs import packing
from storage.tables.usage import DAY_SECONDS
from storage.transaction import Tx

RETRY_WINDOW_SECONDS = 2 * DAY_SECONDS  # Slack gives up on a delayed event after one day
PACKS_PER_PASS = 50  # in one channel, so that an old store's backlog takes several passes

log = logging.getLogger(__name__)


def trim(tx: Tx, channel: str, settings: Settings) -> Counter[str]:
    policy = policy_of(tx, channel, settings)
    lifetime = policy.age_days * DAY_SECONDS if policy.age_days else None
    limits = Limits(policy.keep, tx.now - lifetime if lifetime else 0)
    results = [place.trim(tx, channel, limits) for place in PLACES]
    left = [result.oldest_left for result in results if result.oldest_left is not None]
    next_expiry = min(left) + lifetime if lifetime and left else None
    channels.set_trim_due(tx, channel, next_expiry if all(r.is_complete for r in results) else 0)
    return sum((result.counts for result in results), Counter[str]())


async def trim_due_channels(store: Store, settings: Settings) -> None:
    """The scheduled pass. A channel with nothing new and nothing expiring is not even looked at."""
    due = await store.read(channels.due)
    for channel in due:
        try:
            await store.write(trim, channel, settings)
        except Replaced:
            raise
        except Exception:
            metrics.ERRORS.labels("trim").inc()
            log.exception("could not trim a channel", extra={"channel": channel})
    await store.write(lambda tx: threads.drop_unasked(tx, tx.now - RETRY_WINDOW_SECONDS))
    await store.write(leftover_replies.expire)
    try:
        await clean_all(store)
    finally:
        await store.scrub()  # also for what `delete_messages` removed since the last pass
    for channel in due:
        await _pack(store, channel)


async def _pack(store: Store, channel: str) -> None:
    """A commit for each pack, so that acks get their turn in between."""
    planned = await store.read_apart(lambda tx: packing.plan(tx, channel, PACKS_PER_PASS))
    for conversations in planned:
        await store.write(packing.pack, conversations)
    if len(planned) == PACKS_PER_PASS:
        await store.write(channels.set_trim_due, channel, 0)
