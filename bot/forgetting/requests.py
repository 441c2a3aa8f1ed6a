"""What a person can ask to erase, and how an erasure is held to the counts that they confirmed.

A request holds no text, so it can wait in a button for its confirmation.
"""

from collections import Counter
from collections.abc import Callable, Collection, Mapping
from typing import Annotated, ClassVar, Literal

from pydantic import BaseModel, Field

from bot.forgetting import forget
from bot.forgetting.changeset import Cause, Erased
from bot.forgetting.forget import Target
from bot.memory.filters import THE_BOT, Filters, matching, pinned
from bot.permissions import Action
from bot.settings import Settings
from storage.sources import ANYWHERE
from storage.tables import audit, channels, confirmations, conversations, ledger, notes
from storage.tables.bans import Ban
from storage.transaction import Tx

Erase = Callable[[Tx, Cause], Erased]

# Counts the erased answers that were still being written. They hold no stored text, so people are not
# shown this count.
UNFINISHED = "unfinished"


class CountsGrew(Exception):
    """The erasure would take more than the person was shown. Raising it rolls the transaction back."""


class ForgetMe(BaseModel):
    kind: Literal["me"] = "me"
    reason: ClassVar[str] = "forget me"
    action: ClassVar[Action] = "forget_own"

    def run(self, tx: Tx, cause: Cause, settings: Settings) -> Erased:
        return forget.forget(tx, Target([Ban("author", ANYWHERE, cause.actor)]), cause)


class ForgetAll(BaseModel):
    kind: Literal["all"] = "all"
    reason: ClassVar[str] = "forget all"
    action: ClassVar[Action] = "forget_any"

    def run(self, tx: Tx, cause: Cause, settings: Settings) -> Erased:
        return forget.forget(tx, Target([Ban("channel", cause.channel)]), cause)


class ForgetNamed(BaseModel):
    """Bans people or messages by id, which also reaches what was trimmed or only read from Slack."""

    kind: Literal["named"] = "named"
    reason: ClassVar[str] = "forget by filter"
    action: ClassVar[Action] = "forget_any"
    scope: Literal["author", "message"]
    names: frozenset[str]

    def run(self, tx: Tx, cause: Cause, settings: Settings) -> Erased:
        bans = [Ban(self.scope, cause.channel, name) for name in self.names]
        return forget.forget(tx, Target(bans), cause)


class ForgetMatching(BaseModel):
    kind: Literal["matching"] = "matching"
    reason: ClassVar[str] = "forget by filter"
    action: ClassVar[Action] = "forget_any"
    filters: Filters

    def run(self, tx: Tx, cause: Cause, settings: Settings) -> Erased:
        entries = [match.entry for match in matching(tx, cause.channel, self.filters)]
        target = Target(
            [Ban("message", e.channel, e.ts) for e in entries if e.kind == "question"],
            [(e.channel, e.ts) for e in entries if e.kind == "answer"],
        )
        return forget.forget(tx, target, cause)


class StripTools(BaseModel):
    kind: Literal["tools"] = "tools"
    reason: ClassVar[str] = "forget tools"
    action: ClassVar[Action] = "forget_any"
    filters: Filters

    def run(self, tx: Tx, cause: Cause, settings: Settings) -> Erased:
        answers = [match.entry for match in matching(tx, cause.channel, self.filters)]
        return forget.strip_tools(tx, answers, cause)


class RemoveNote(BaseModel):
    kind: Literal["note"] = "note"
    reason: ClassVar[str] = "note removed"
    id: int

    def run(self, tx: Tx, cause: Cause, settings: Settings) -> Erased:
        found = [note for note in notes.in_channel(tx, cause.channel) if note.id == self.id]
        return forget.remove_notes(tx, found, cause)


class Trim(BaseModel):
    """Sets the given limits, if any, and trims the channel to its limits."""

    kind: Literal["trim"] = "trim"
    reason: ClassVar[str] = "trim"
    action: ClassVar[Action] = "change_settings"
    limits: dict[Literal["keep", "age_days"], int | None] = {}

    def run(self, tx: Tx, cause: Cause, settings: Settings) -> Erased:
        for name, value in self.limits.items():
            choose(tx, cause.actor, cause.channel, name, value)
        return forget.trim_now(tx, settings, cause)


Request = Annotated[
    ForgetMe | ForgetAll | ForgetNamed | ForgetMatching | StripTools | RemoveNote | Trim,
    Field(discriminator="kind"),
]


def by_filters(tx: Tx, channel: str, filters: Filters) -> Request | None:
    """The request that `forget FILTERS` stands for, or None if nothing matches."""
    if "human" in filters.types:
        people = Filters(authors=filters.authors - {THE_BOT}, types=filters.types)
        if filters.authors and filters == people:
            return ForgetNamed(scope="author", names=filters.authors)
        if filters.ids and filters == Filters(ids=filters.ids):
            return ForgetNamed(scope="message", names=filters.ids)
    if not (matches := matching(tx, channel, filters)):
        return None
    if filters.types == {"tool"}:
        return StripTools(filters=pinned(filters, matches))
    return ForgetMatching(filters=pinned(filters, matches))


def forgetting(target: Target) -> Erase:
    return lambda tx, cause: forget.forget(tx, target, cause)


def preview(tx: Tx, erase: Erase, cause: Cause) -> Counter[str]:
    """Counts what would be erased. It needs a write transaction, but changes nothing."""
    with tx.rehearsal() as trial:
        return _erase_and_count(trial, erase, cause)


def carry_out(tx: Tx, erase: Erase, cause: Cause, shown: Mapping[str, int] | None) -> Counter[str]:
    """Erases, or raises CountsGrew. `shown` is what `preview` returned, or None to erase any amount."""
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


def choose(tx: Tx, actor: str, channel: str, name: str, value: int | str | None) -> None:
    """Changes a channel's setting, or resets it with None. The value is audited only if it is a number."""
    channels.choose(tx, channel, **{name: value})
    reason = f"{'reset' if value is None else 'set'} {name.removesuffix('_days')}"
    audit.add(tx, actor, channel, reason, {"to": value} if isinstance(value, int) else {})
