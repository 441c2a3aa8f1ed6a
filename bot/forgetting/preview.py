"""Counts an erasure before it is confirmed, and refuses to carry it out if it has grown since."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass

from bot.forgetting import forget
from bot.forgetting.changeset import Cause, Erased
from bot.forgetting.disclosure import UNFINISHED, ByChannel, Readable, closed_to, grew, told
from bot.forgetting.forget import Target
from bot.forgetting.large import plan as plans
from bot.forgetting.large.tally import tally
from storage.store import Store
from storage.tables import confirmations, conversations, ledger, reads
from storage.tables.packs import unpacking
from storage.transaction import Tx

Erase = Callable[[Tx, Cause], Erased]

LOOK_UP_SECONDS = 0.8  # a dialog must open, and a press be acked, within three


class CountsGrew(Exception):
    """The erasure would take more than the person was shown. Raising it rolls the transaction back."""

    def __init__(self, channels: Collection[str]) -> None:
        super().__init__()
        self.channels = channels  # those that it would reach


@dataclass(frozen=True)
class Previews:
    """For people in Slack, who are shown, and held to, only the counts of what they may read."""

    store: Store
    readable: Readable

    async def count(self, erase: Erase, cause: Cause) -> Counter[str]:
        counts = await count(self.store, erase, cause)
        return told(counts, await self._closed(cause, counts), cause.reason)

    async def has_packed_replies(self, target: Target, cause: Cause) -> bool:
        """Whether replies came from it that `count` leaves out, since they lie in too many packs."""
        channels = await self.store.read(
            lambda tx: unpacking.channels_of(tx, reads.left_packed(tx, bans=target.bans))
        )
        return bool(channels - await self._closed(cause, channels))

    async def carry_out_once(
        self, erase: Erase, cause: Cause, shown: Mapping[str, int] | None, offer_id: str
    ) -> None:
        """Raises CountsGrew. It does nothing if this button or dialog has already led to an erasure."""

        def once(tx: Tx, closed: Collection[str]) -> None:
            if confirmations.claim(tx, offer_id):
                carry_out(tx, erase, cause, shown, closed)

        try:
            await self.store.write_urgently(once, ())
        except CountsGrew as grown:
            if not (closed := await self._closed(cause, grown.channels)):
                raise
            await self.store.write_urgently(once, closed)

    async def _closed(self, cause: Cause, channels: Collection[str]) -> set[str]:
        return await closed_to(self.readable, cause.actor, cause.channel, channels, LOOK_UP_SECONDS)


def forgetting(target: Target) -> Erase:
    return lambda tx, cause: forget.forget(tx, target, cause)


async def count(store: Store, erase: Erase, cause: Cause) -> ByChannel:
    """What would be erased. It changes nothing."""
    counts, plan = await store.write(_rehearse, erase, cause)
    return await tally(store, plan) if plan else counts


def carry_out(
    tx: Tx, erase: Erase, cause: Cause, shown: Mapping[str, int] | None, closed: Collection[str] = ()
) -> Erased:
    """Erases, or raises CountsGrew. `shown` is what was counted, or None to erase any amount.

    A large erasure is only queued. If it has grown, its recount drops it.
    """
    erased, by_channel = _erase_and_count(tx, erase, cause)
    if shown is None:
        return erased
    if erased.is_large and erased.job:
        plans.hold_to(tx, erased.job, shown)
    elif grew(Counter(shown), told(by_channel, closed, cause.reason), withdraw=cause.withdraw):
        raise CountsGrew(by_channel)
    return erased


def _rehearse(tx: Tx, erase: Erase, cause: Cause) -> tuple[ByChannel, plans.Plan | None]:
    with tx.rehearsal() as trial:
        erased, counts = _erase_and_count(trial, erase, cause)
        return counts, plans.find(trial, erased.job) if erased.is_large and erased.job else None


def _erase_and_count(tx: Tx, erase: Erase, cause: Cause) -> tuple[Erased, ByChannel]:
    running = [conversation.id for conversation in conversations.running(tx)]
    waiting = _waiting(tx, running)
    erased = erase(tx, cause)
    counts = defaultdict(Counter[str], {channel: each.copy() for channel, each in erased.by_channel.items()})
    for channel, _ in {(entry.channel, entry.ts) for entry in waiting - _waiting(tx, running)}:
        counts[channel][UNFINISHED] += 1
    return erased, counts


def _waiting(tx: Tx, conversation_ids: Collection[str]) -> set[ledger.Entry]:
    return {entry for each in conversation_ids for entry in ledger.in_conversation(tx, each, "waiting")}
