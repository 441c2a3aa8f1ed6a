"""What a command can erase. A removal holds no text, so it can wait in a button for its confirmation."""

from collections import Counter
from typing import Annotated, ClassVar, Literal

from pydantic import BaseModel, Field

from bot.forgetting import forget
from bot.forgetting.changeset import Cause, Erased
from bot.forgetting.forget import Target
from bot.memory import retention
from bot.memory.filters import THE_BOT, Filters, matching, pinned
from bot.settings import Settings
from storage.tables import audit, channels, notes
from storage.tables.bans import ANYWHERE, Ban
from storage.transaction import Tx


class ForgetMe(BaseModel):
    kind: Literal["me"] = "me"
    reason: ClassVar[str] = "forget me"

    def run(self, tx: Tx, cause: Cause, settings: Settings) -> Erased:
        return forget.forget(tx, Target([Ban("author", ANYWHERE, cause.actor)]), cause)


class ForgetAll(BaseModel):
    kind: Literal["all"] = "all"
    reason: ClassVar[str] = "forget all"

    def run(self, tx: Tx, cause: Cause, settings: Settings) -> Erased:
        return forget.forget(tx, Target([Ban("channel", cause.channel)]), cause)


class ForgetNamed(BaseModel):
    """People or messages. Their bans also cover what is trimmed, or was only read from Slack."""

    kind: Literal["named"] = "named"
    reason: ClassVar[str] = "forget by filter"
    scope: Literal["author", "message"]
    names: frozenset[str]

    def run(self, tx: Tx, cause: Cause, settings: Settings) -> Erased:
        bans = [Ban(self.scope, cause.channel, name) for name in self.names]
        return forget.forget(tx, Target(bans), cause)


class ForgetMatching(BaseModel):
    kind: Literal["matching"] = "matching"
    reason: ClassVar[str] = "forget by filter"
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
    filters: Filters

    def run(self, tx: Tx, cause: Cause, settings: Settings) -> Erased:
        answers = [match.entry for match in matching(tx, cause.channel, self.filters)]
        return forget.strip_tools(tx, answers, cause)


class RemoveNote(BaseModel):
    kind: Literal["note"] = "note"
    reason: ClassVar[str] = "note removed"
    id: int

    def find(self, tx: Tx, channel: str) -> list[notes.Note]:
        return [note for note in notes.in_channel(tx, channel) if note.id == self.id]

    def run(self, tx: Tx, cause: Cause, settings: Settings) -> Erased:
        return forget.remove_notes(tx, self.find(tx, cause.channel), cause)


class Trim(BaseModel):
    """To the channel's limits, after changing those that are given."""

    kind: Literal["trim"] = "trim"
    reason: ClassVar[str] = "trim"
    limits: dict[Literal["keep", "age_days"], int | None] = {}

    def run(self, tx: Tx, cause: Cause, settings: Settings) -> Erased:
        for name, value in self.limits.items():
            choose(tx, cause.actor, cause.channel, name, value)
        return retention.trim_now(tx, settings, cause)


Removal = Annotated[
    ForgetMe | ForgetAll | ForgetNamed | ForgetMatching | StripTools | RemoveNote | Trim,
    Field(discriminator="kind"),
]


def by_filters(tx: Tx, channel: str, filters: Filters) -> Removal | None:
    """None if nothing matches."""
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


def preview(tx: Tx, removal: Removal, actor: str, channel: str, settings: Settings) -> Counter[str]:
    """It needs a write transaction, and changes nothing."""
    with tx.rehearsal() as trial:
        return removal.run(trial, Cause(actor, channel, removal.reason), settings).counts


def choose(tx: Tx, actor: str, channel: str, name: str, value: int | str | None) -> None:
    """Changes one of a channel's choices, or resets it with None. The audit log gets only numbers."""
    channels.choose(tx, channel, **{name: value})
    reason = f"{'reset' if value is None else 'set'} {name.removesuffix('_days')}"
    audit.add(tx, actor, channel, reason, {"to": value} if isinstance(value, int) else {})
