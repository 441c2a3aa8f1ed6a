"""Trims each channel by count and age. No cascade and no ban: the messages are still in Slack."""

import logging
from collections import Counter

from bot import metrics
from bot.channels.policy import policy_of
from bot.forgetting.changeset import Cause, Changeset, Erased
from bot.forgetting.finish import clean_all
from bot.settings import Settings
from storage.errors import Replaced
from storage.store import Store
from storage.tables import channels, conversations, inbox, ledger, notes
from storage.tables.usage import DAY_SECONDS
from storage.transaction import Tx

RETRY_WINDOW_SECONDS = 2 * DAY_SECONDS  # Slack gives up on a delayed event after one day

log = logging.getLogger(__name__)


def trim(tx: Tx, channel: str, settings: Settings) -> Counter[str]:
    policy = policy_of(tx, channel, settings)
    lifetime = policy.age_days * DAY_SECONDS if policy.age_days else None
    oldest = tx.now - lifetime if lifetime else 0
    stored, kept_notes = ledger.stored(tx, channel=channel), notes.in_channel(tx, channel)
    excess = {
        entry for place, entry in enumerate(reversed(stored)) if place >= policy.keep or entry.at < oldest
    }
    unanswered = inbox.unanswered(tx, channel)  # their answers are still needed for delivery
    dropped = [entry for entry in excess if entry.ts not in unanswered]
    old_notes = [note for note in kept_notes if note.at < oldest]

    ledger.change(tx, dropped, state="trimmed")
    notes.remove(tx, old_notes)
    for thread in {entry.thread for entry in dropped}:
        conversations.change(tx, thread, dirty=True)

    ages = [entry.at for entry in stored if entry not in excess] + [
        n.at for n in kept_notes if n.at >= oldest
    ]
    next_expiry = min(ages) + lifetime if lifetime and ages else None
    channels.set_trim_due(tx, channel, 0 if len(dropped) < len(excess) else next_expiry)
    return Counter(f"{entry.kind}s" for entry in dropped) + Counter(notes=len(old_notes))


def trim_now(tx: Tx, settings: Settings, cause: Cause) -> Erased:
    """A trim that someone asked for: it is scrubbed at once, audited and confirmed."""
    erasure = Changeset(tx)
    for what, amount in trim(tx, cause.channel, settings).items():
        erasure.count(cause.channel, what, amount)
    # A running turn would keep the trimmed text until its end, which may be long after the receipt.
    erasure.seize([c.thread for c in conversations.running(tx) if c.dirty and c.channel == cause.channel])
    return erasure.queue(cause)


async def trim_due_channels(store: Store, settings: Settings) -> None:
    """The scheduled pass. A channel with nothing new and nothing expiring is not even looked at."""
    for channel in await store.read(channels.due):
        try:
            await store.write(trim, channel, settings)
        except Replaced:
            raise
        except Exception:
            metrics.ERRORS.labels("trim").inc()
            log.exception("could not trim a channel", extra={"channel": channel})
    await store.write(_drop_unengaged)
    try:
        await clean_all(store)
    finally:
        await store.scrub()  # also for what `delete_messages` removed since the last pass


def _drop_unengaged(tx: Tx) -> None:
    conversations.drop_unengaged(tx, tx.now - RETRY_WINDOW_SECONDS)
