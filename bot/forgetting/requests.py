"""What a person can ask to erase.

A request holds no text, so it can wait in a button for its confirmation.
"""

from typing import Annotated, ClassVar, Literal

from pydantic import BaseModel, Field

from bot.channels.choices import choose
from bot.channels.policy import Limit
from bot.forgetting import forget
from bot.forgetting.changeset import Cause, Erased
from bot.forgetting.disclosure import FORGET_ME
from bot.forgetting.forget import Target
from bot.memory.filters import THE_BOT, Filters, matching, pinned
from bot.permissions import Action
from bot.settings import Settings
from storage.sources import ANYWHERE
from storage.tables import notes
from storage.tables.bans import Ban
from storage.transaction import Tx


class ForgetMe(BaseModel):
    kind: Literal["me"] = "me"
    reason: ClassVar[str] = FORGET_ME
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
            by_filter=True,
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
    limits: dict[Limit, int | None] = {}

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
