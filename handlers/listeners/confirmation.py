"""Counts first, then a danger button. Rights are checked again when it is pressed."""

import time
from functools import partial

from pydantic import BaseModel
from slack_bolt.async_app import AsyncAck, AsyncApp

from bot.forgetting import requests
from bot.forgetting.changeset import Cause
from bot.forgetting.requests import ForgetAll, ForgetMe, ForgetNamed, Removal, RemoveNote, StripTools, Trim
from handlers.listeners.interaction import Json, Refusal, Visit, before_the_ack
from handlers.listeners.services import Desk
from handlers.listeners.wording import counted, in_words, listed, newest
from handlers.slack import blocks

FRESH_SECONDS = 600  # older counts are shown anew before anything is erased


class _Offer(BaseModel):
    removal: Removal
    shown_at: float


def register(app: AsyncApp, desk: Desk) -> None:
    async def confirmed(ack: AsyncAck, body: Json, action: Json) -> None:
        visit, offer = Visit.of(desk, body), _Offer.model_validate_json(action["value"])
        try:
            async with before_the_ack():
                await _require_right(visit, offer.removal)
        except Refusal as refusal:
            desk.after_ack(visit.tell(str(refusal)))
        else:
            if time.time() - offer.shown_at > FRESH_SECONDS:
                visit.later(partial(ask, visit, offer.removal, again=True))
            else:
                await carry_out(visit, offer.removal)
                desk.after_ack(visit.tell(_confirmed(offer.removal), replace=True))
        await ack()

    async def cancelled(ack: AsyncAck, body: Json) -> None:
        desk.after_ack(Visit.of(desk, body).tell("Cancelled. Nothing was changed.", replace=True))
        await ack()

    async def remove_note(ack: AsyncAck, body: Json, action: Json) -> None:
        visit, removal = Visit.of(desk, body), RemoveNote(id=action["value"])

        async def offer() -> None:
            await _require_right(visit, removal)
            await ask(visit, removal)

        visit.later(offer)
        await ack()

    app.action("confirm")(confirmed)
    app.action("cancel")(cancelled)
    app.action("remove_note")(remove_note)


async def would_erase(visit: Visit, removal: Removal) -> str:
    desk = visit.desk
    return in_words(
        await desk.store.write(requests.preview, removal, visit.user, visit.channel, desk.settings)
    )


async def ask(visit: Visit, removal: Removal, *, again: bool = False) -> None:
    value = _Offer(removal=removal, shown_at=time.time()).model_dump_json()
    await visit.tell(
        "That was a while ago, so I counted again.\n" * again
        + question(removal, await would_erase(visit, removal)),
        blocks.actions(
            blocks.button("Trim" if isinstance(removal, Trim) else "Erase", "confirm", value, style="danger"),
            blocks.button("Cancel", "cancel"),
        ),
        replace=again,
    )


async def carry_out(visit: Visit, removal: Removal) -> None:
    """Returns once it is committed. The receipt follows the scrub."""
    cause = Cause(visit.user, visit.channel, removal.reason, {"user": visit.user, "channel": visit.channel})
    await visit.desk.store.write(removal.run, cause, visit.desk.settings)


def question(removal: Removal, erased: str) -> str:
    effect = f"This erases *{erased}* and cannot be undone." if erased else "My memory holds none of it."
    match removal:
        case ForgetMe():
            asked = "Forget everything that you have written so far, in every channel and DM?"
        case ForgetAll():
            asked = "Forget everything in this channel so far? Its settings stay."
        case ForgetNamed(scope="author"):
            people = listed([f"<@{name}>" for name in sorted(removal.names)])
            asked = f"Forget everything that {people} wrote in this channel so far?"
        case StripTools():
            return f"Forget these tool calls? {effect} The text of my answers stays."
        case RemoveNote():
            return f"Remove this note? {effect} Its message, and answers that used it, stay in my memory."
        case Trim():
            return f"{_new_limit(removal) or 'Trim this channel now'}? {effect} The messages stay in Slack."
        case _:
            asked = "Forget the messages that match?"
    return (
        f"{asked}\n{effect} Answers that I wrote after reading those messages are included, and I will "
        "not read them again. They stay in Slack."
    )


def _new_limit(trim: Trim) -> str:
    for name, value in trim.limits.items():
        if value is None:
            return "Go back to the default limit"
        if name == "keep":
            return f"Keep only {newest(value)} in this channel"
        return f"Keep nothing older than {counted(value, 'day')} here" if value else "Drop the age limit"
    return ""


def _confirmed(removal: Removal) -> str:
    changed = isinstance(removal, Trim) and removal.limits
    return f"{'The new limit is set' if changed else 'Confirmed'}. A receipt follows once the text is gone."


async def _require_right(visit: Visit, removal: Removal) -> None:
    if isinstance(removal, RemoveNote):
        found = await visit.desk.store.read(removal.find, visit.channel)
        if not found:
            raise Refusal("That note is already gone.")
        if found[0].author != visit.user:
            await visit.require_admin("Only a note's author or a workspace admin can remove it.")
    elif not isinstance(removal, ForgetMe):
        await visit.require_admin("Only a workspace admin can confirm this. Nothing was changed.")
