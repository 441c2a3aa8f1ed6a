"""Counts an erasure before it is confirmed, and refuses to carry it out if it has grown since."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass

from bot.forgetting import forget
from bot.forgetting.changeset import Cause, Erased
from bot.forgetting.disclosure import ByChannel, Readable, closed_to, told
from bot.forgetting.forget import Target
from storage.store import Store
from storage.tables import confirmations, conversations, ledger
from storage.transaction import Tx

Erase = Callable[[Tx, Cause], Erased]

LOOK_UP_SECONDS = 0.8  # a dialog must open, and a press be acked, within three

# Counts the erased answers that were still being written. They hold no stored text, so people are not
# shown this count.
UNFINISHED = "unfinished"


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
        counts = await self.store.write(_rehearse, erase, cause)
        return told(counts, await self._closed(cause, counts), cause.reason)

    async def carry_out_once(
        self, erase: Erase, cause: Cause, shown: Mapping[str, int] | None, offer_id: str
    ) -> None:
        """Raises CountsGrew. It does nothing if this button or dialog has already led to an erasure."""

        def once(tx: Tx, closed: Collection[str]) -> None:
            if confirmations.claim(tx, offer_id):
                carry_out(tx, erase, cause, shown, closed)

        try:
            await self.store.write_urgently(once, ())
        except CountsGrew as grew:
            if not (closed := await self._closed(cause, grew.channels)):
                raise
            await self.store.write_urgently(once, closed)

    async def _closed(self, cause: Cause, channels: Collection[str]) -> set[str]:
        return await closed_to(self.readable, cause.actor, cause.channel, channels, LOOK_UP_SECONDS)


def forgetting(target: Target) -> Erase:
    return lambda tx, cause: forget.forget(tx, target, cause)


def count(tx: Tx, erase: Erase, cause: Cause) -> Counter[str]:
    """Counts what would be erased. It needs a write transaction, but changes nothing."""
    return told(_rehearse(tx, erase, cause), (), cause.reason)


def carry_out(
    tx: Tx, erase: Erase, cause: Cause, shown: Mapping[str, int] | None, closed: Collection[str] = ()
) -> Counter[str]:
    """Erases, or raises CountsGrew. `shown` is what was counted, or None to erase any amount."""
    by_channel = _erase_and_count(tx, erase, cause)
    counts = told(by_channel, closed, cause.reason)
    if shown is not None and _grew(Counter(shown), counts, withdraw=cause.withdraw):
        raise CountsGrew(by_channel)
    return counts


def _rehearse(tx: Tx, erase: Erase, cause: Cause) -> ByChannel:
    with tx.rehearsal() as trial:
        return _erase_and_count(trial, erase, cause)


def _erase_and_count(tx: Tx, erase: Erase, cause: Cause) -> ByChannel:
    running = [conversation.id for conversation in conversations.running(tx)]
    waiting = _waiting(tx, running)
    counts = defaultdict(Counter[str], erase(tx, cause).by_channel)
    for channel, _ in {(entry.channel, entry.ts) for entry in waiting - _waiting(tx, running)}:
        counts[channel][UNFINISHED] += 1
    return counts


def _waiting(tx: Tx, conversation_ids: Collection[str]) -> set[ledger.Entry]:
    return {entry for each in conversation_ids for entry in ledger.in_conversation(tx, each, "waiting")}


def _grew(shown: Counter[str], now: Counter[str], *, withdraw: bool) -> bool:
    grown = set(now - shown) - {UNFINISHED}
    if not withdraw:  # the replies stay in Slack
        grown.discard("replies")
    if now["answers"] + now[UNFINISHED] <= shown["answers"] + shown[UNFINISHED]:
        grown.discard("answers")  # any further answer was already being written at the preview
    return bool(grown)
