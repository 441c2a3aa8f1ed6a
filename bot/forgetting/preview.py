"""Counts an erasure before it is confirmed, and refuses to carry it out if it has grown since."""

from collections import Counter
from collections.abc import Callable, Collection, Mapping

from bot.forgetting import forget
from bot.forgetting.changeset import Cause, Erased
from bot.forgetting.forget import Target
from storage.tables import confirmations, conversations, ledger
from storage.transaction import Tx

Erase = Callable[[Tx, Cause], Erased]

# Counts the erased answers that were still being written. They hold no stored text, so people are not
# shown this count.
UNFINISHED = "unfinished"


class CountsGrew(Exception):
    """The erasure would take more than the person was shown. Raising it rolls the transaction back."""


def forgetting(target: Target) -> Erase:
    return lambda tx, cause: forget.forget(tx, target, cause)


def count(tx: Tx, erase: Erase, cause: Cause) -> Counter[str]:
    """Counts what would be erased. It needs a write transaction, but changes nothing."""
    with tx.rehearsal() as trial:
        return _erase_and_count(trial, erase, cause)


def carry_out(tx: Tx, erase: Erase, cause: Cause, shown: Mapping[str, int] | None) -> Counter[str]:
    """Erases, or raises CountsGrew. `shown` is what `count` returned, or None to erase any amount."""
    counts = _erase_and_count(tx, erase, cause)
    if shown is not None and _grew(Counter(shown), counts, withdraw=cause.withdraw):
        raise CountsGrew
    return counts


def carry_out_once(
    tx: Tx, erase: Erase, cause: Cause, shown: Mapping[str, int] | None, offer_id: str
) -> None:
    """Like `carry_out`, but does nothing if this button or dialog has already led to an erasure."""
    if confirmations.claim(tx, offer_id):
        carry_out(tx, erase, cause, shown)


def _erase_and_count(tx: Tx, erase: Erase, cause: Cause) -> Counter[str]:
    running = [conversation.id for conversation in conversations.running(tx)]
    waiting = _waiting(tx, running)
    counts = erase(tx, cause).counts
    unfinished = {(entry.channel, entry.ts) for entry in waiting - _waiting(tx, running)}
    return counts + Counter({UNFINISHED: len(unfinished)})


def _waiting(tx: Tx, conversation_ids: Collection[str]) -> set[ledger.Entry]:
    return {entry for each in conversation_ids for entry in ledger.in_conversation(tx, each, "waiting")}


def _grew(shown: Counter[str], now: Counter[str], *, withdraw: bool) -> bool:
    grown = set(now - shown) - {UNFINISHED}
    if not withdraw:  # the replies stay in Slack
        grown.discard("replies")
    if now["answers"] + now[UNFINISHED] <= shown["answers"] + shown[UNFINISHED]:
        grown.discard("answers")  # any further answer was already being written at the preview
    return bool(grown)
