"""Shows what a request would erase, and erases it when its red button is pressed."""

import hashlib
import time
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial

from pydantic import BaseModel, Field
from slack_bolt.async_app import AsyncAck, AsyncApp

from bot.forgetting import preview
from bot.forgetting.changeset import Cause
from bot.forgetting.requests import (
    ForgetAll,
    ForgetMe,
    ForgetNamed,
    RemoveNote,
    Request,
    StripTools,
    Trim,
)
from bot.permissions import Permissions
from bot.settings import Settings
from handlers.listeners.interaction import Interaction, Interactions, Json, Refusal, before_the_ack
from handlers.listeners.receipts import UNCOUNTED
from handlers.listeners.refusals import require_within_ceilings
from handlers.listeners.wording import COUNTS_GREW, counted, in_words, listed, newest
from handlers.slack import blocks

FRESH_SECONDS = 600  # an older button counts again and asks again, instead of erasing
STALE = "That was a while ago, so I counted again."

_NOTE_REFUSALS = {
    "gone": "That note is already gone.",
    "not_author": "Only a note's author or a workspace admin can remove it.",
}


class _Offer(BaseModel, populate_by_name=True):
    """A red button's value. Buttons outlive an upgrade, so its JSON must stay readable."""

    request: Request = Field(alias="removal")
    shown_at: float
    counts: dict[str, int] | None = None  # missing from the buttons of earlier versions


@dataclass(frozen=True)
class Confirmation:
    previews: preview.Previews
    settings: Settings
    permissions: Permissions

    def register(self, app: AsyncApp, interactions: Interactions) -> None:
        async def confirmed(ack: AsyncAck, body: Json, action: Json) -> None:
            interaction = interactions.of(body)
            try:
                await self._confirm(interaction, action["value"])
            except Refusal as refusal:
                interaction.tell_later(str(refusal))
            await ack()

        async def cancelled(ack: AsyncAck, body: Json) -> None:
            interactions.of(body).tell_later("Cancelled. Nothing was changed.", replace=True)
            await ack()

        app.action("confirm")(confirmed)
        app.action("cancel")(cancelled)
        interactions.on_press(app, "remove_note", self._ask_to_remove)

    async def count(self, interaction: Interaction, request: Request) -> Counter[str]:
        """What the request would erase now."""
        erase = partial(request.run, settings=self.settings)
        return await self.previews.count(erase, _cause(interaction, request))

    async def ask(self, interaction: Interaction, request: Request, *, again: str = "") -> None:
        """`again` says why the person is asked again. The new question then replaces the old one."""
        counts = await self.count(interaction, request)
        value = _Offer(request=request, shown_at=time.time(), counts=counts).model_dump_json(by_alias=True)
        label = "Trim" if isinstance(request, Trim) else "Erase"
        await interaction.tell(
            f"{again}\n{question(request, counts)}".lstrip(),
            blocks.actions(
                blocks.button(label, "confirm", value, style="danger"), blocks.button("Cancel", "cancel")
            ),
            replace=bool(again),
        )

    async def carry_out(
        self, interaction: Interaction, request: Request, shown: Mapping[str, int] | None, offer_id: str
    ) -> None:
        """Returns once the erasure is committed, or raises CountsGrew. The receipt follows the scrub."""
        erase = partial(request.run, settings=self.settings)
        await self.previews.carry_out_once(erase, _cause(interaction, request), shown, offer_id)

    async def _ask_to_remove(self, interaction: Interaction, note_id: str) -> None:
        request = RemoveNote(id=int(note_id))
        await self._require_right(interaction, request)
        await self.ask(interaction, request)

    async def _confirm(self, interaction: Interaction, value: str) -> None:
        offer = _Offer.model_validate_json(value)
        async with before_the_ack():  # the person's role may have changed since they were asked
            await self._require_right(interaction, offer.request)
        if isinstance(offer.request, Trim):  # the button may be older than the ceiling
            require_within_ceilings(offer.request, self.settings)
        if time.time() - offer.shown_at > FRESH_SECONDS:
            interaction.later(partial(self.ask, interaction, offer.request, again=STALE))
            return
        # The value includes the time at which it was shown, so no two of a person's buttons share it.
        offer_id = hashlib.sha256(f"{interaction.user} {interaction.channel} {value}".encode()).hexdigest()
        try:
            await self.carry_out(interaction, offer.request, offer.counts, offer_id)
        except preview.CountsGrew:
            interaction.later(partial(self.ask, interaction, offer.request, again=COUNTS_GREW))
        else:
            interaction.tell_later(_confirmed(offer.request), replace=True)

    async def _require_right(self, interaction: Interaction, request: Request) -> None:
        user, channel = interaction.user, interaction.channel
        if isinstance(request, RemoveNote):
            if refusal := await self.permissions.refusal_to_remove_note(user, channel, request.id):
                raise Refusal(_NOTE_REFUSALS[refusal])
        elif await self.permissions.refusal_to(request.action, user, channel):
            raise Refusal("Only a workspace admin can confirm this. Nothing was changed.")


def _cause(interaction: Interaction, request: Request) -> Cause:
    user, channel = interaction.user, interaction.channel
    return Cause(user, channel, request.reason, {"user": user, "channel": channel}, at=interaction.at)


def question(request: Request, counts: Mapping[str, int]) -> str:
    erased = in_words(counts)
    effect = f"This erases *{erased}* and cannot be undone." if erased else "My memory holds none of it."
    match request:
        case ForgetMe():
            asked = "Forget everything that you have written so far, in every channel and DM?"
        case ForgetAll():
            asked = "Forget everything in this channel so far? Its settings stay."
        case ForgetNamed(scope="author"):
            people = listed([f"<@{name}>" for name in sorted(request.names)])
            asked = f"Forget everything that {people} wrote in this channel so far?"
        case StripTools():
            return f"Forget these tool calls? {effect} The text of my answers stays."
        case RemoveNote():
            return f"Remove this note? {effect} Its message, and answers that used it, stay in my memory."
        case Trim():
            return f"{_new_limit(request) or 'Trim this channel now'}? {effect} The messages stay in Slack."
        case _:
            asked = "Forget the messages that match?"
    return (
        f"{asked}\n{effect} Answers that I wrote after reading those messages are included, and I will "
        f"not read them again. They stay in Slack. {UNCOUNTED}"
    )


def _new_limit(trim: Trim) -> str:
    for name, value in trim.limits.items():
        if value is None:
            return "Go back to the default limit"
        if name == "keep":
            return f"Keep only {newest(value)} in this channel"
        return f"Keep nothing older than {counted(value, 'day')} here" if value else "Drop the age limit"
    return ""


def _confirmed(request: Request) -> str:
    changed = isinstance(request, Trim) and request.limits
    return f"{'The new limit is set' if changed else 'Confirmed'}. A receipt follows once the text is gone."
