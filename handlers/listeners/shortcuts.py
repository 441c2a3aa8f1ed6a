"""Forget this message and Forget this thread: a dialog with the counts, then the erasure."""

import asyncio
from collections import Counter
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Literal

from pydantic import BaseModel
from slack_bolt.async_app import AsyncAck, AsyncApp

from bot import permissions
from bot.forgetting import forget
from bot.forgetting.changeset import Cause
from bot.forgetting.forget import Target
from bot.ports import SlackFailure
from handlers.listeners.interaction import Json, Refusal, Visit, before_the_ack
from handlers.listeners.services import Desk
from handlers.listeners.wording import counted, in_words
from handlers.slack import blocks
from handlers.slack.client import call
from handlers.slack.posts import read_post
from storage.tables.bans import Ban
from storage.tables.conversations import Thread

DIALOG = "forget"
PREVIEW_SECONDS = 1  # a dialog must open within three seconds of the press

NOT_YOUR_MESSAGE = (
    "You can have me forget your own messages and my answers to them. For this one, ask its author "
    "or a workspace admin. Nothing was changed."
)
NOT_YOUR_THREAD = (
    "Other people wrote in this thread, so only a workspace admin can have me forget all of it. "
    "Use *Forget this message* on your own messages. Nothing was changed."
)
TOO_SLOW = "I could not open the dialog in time, so nothing was forgotten. Please use the shortcut again."


class Subject(BaseModel):
    """What the dialog is about. It travels through Slack with the dialog, and holds no text."""

    scope: Literal["message", "thread"]
    channel: str
    ts: str
    root: str
    author: str

    @property
    def title(self) -> str:
        return f"Forget this {self.scope}"

    def target(self, *, narrow: bool = False, text: str = "") -> Target:
        ban = Ban(self.scope, self.channel, self.ts if self.scope == "message" else self.root)
        return Target([ban], narrow=narrow, text=text)


def register(app: AsyncApp, desk: Desk) -> None:
    async def pressed(ack: AsyncAck, body: Json) -> None:
        visit = Visit.of(desk, body)
        visit.later(partial(_open, visit, body))
        await ack()

    async def submitted(ack: AsyncAck, body: Json) -> None:
        subject = Subject.model_validate_json(body["view"]["private_metadata"])
        visit = replace(Visit.of(desk, body), channel=subject.channel)
        try:
            await _forget(visit, subject, body["view"]["state"]["values"])
        except Refusal as refusal:
            await ack(response_action="errors", errors={"rule": str(refusal).replace("*", "")})
        else:
            await ack()

    app.shortcut("forget_message")(pressed)
    app.shortcut("forget_thread")(pressed)
    app.view(DIALOG)(submitted)


async def _open(visit: Visit, body: Json) -> None:
    desk, message = visit.desk, body["message"]
    subject = Subject(
        scope="thread" if body["callback_id"] == "forget_thread" else "message",
        channel=visit.channel,
        ts=message["ts"],
        root=message.get("thread_ts") or message["ts"],
        author=message.get("user") or "",
    )
    await _require_right(visit, subject)
    post = read_post(message, visit.channel, desk.directory.bot_user, desk.bot_id)
    text = post.text if post else ""
    if subject.scope == "thread":
        with suppress(TimeoutError, SlackFailure):
            text = await asyncio.wait_for(_text_in_slack(desk, subject), PREVIEW_SECONDS)
    full, narrow = await asyncio.gather(
        desk.store.write(forget.preview, subject.target()),
        desk.store.write(forget.preview, subject.target(narrow=True, text=text)),
    )
    try:
        await call(desk.client.views_open(trigger_id=body["trigger_id"], view=_dialog(subject, full, narrow)))
    except SlackFailure:
        raise Refusal(TOO_SLOW) from None


async def _forget(visit: Visit, subject: Subject, values: Json) -> None:
    narrow = values["rule"]["rule"]["selected_option"]["value"] == "narrow"
    withdraw = bool(values["withdraw"]["withdraw"].get("selected_options"))
    async with before_the_ack():
        await _require_right(visit, subject)
        text = await _text_in_slack(visit.desk, subject) if narrow else ""
    # Slack shows nothing in a thread that has just lost its last reply.
    thread = subject.root if subject.root != subject.ts and not withdraw else ""
    receipt_to = {"user": visit.user, "channel": visit.channel, "thread": thread}
    reason = f"forget {subject.scope}" + " (narrow)" * narrow
    cause = Cause(visit.user, visit.channel, reason, receipt_to, withdraw)
    await visit.desk.store.write(forget.forget, subject.target(narrow=narrow, text=text), cause)


async def _require_right(visit: Visit, subject: Subject) -> None:
    desk = visit.desk
    if subject.scope == "message":
        asker = await desk.store.read(permissions.asker_of, subject.channel, subject.ts)
        if visit.user not in (subject.author, asker):
            await visit.require_admin(NOT_YOUR_MESSAGE)
    elif not await visit.is_admin():
        thread = Thread(subject.channel, subject.root)
        try:
            listing = await desk.directory.thread(*thread)
        except SlackFailure as failure:
            if failure.lasting:
                raise Refusal("I cannot read this thread, so I cannot tell that it is yours alone.") from None
            raise
        people = {post.author for post in listing.posts if not post.from_bot}
        if not listing.complete or people | await desk.store.read(permissions.askers_in, thread) != {
            visit.user
        }:
            raise Refusal(NOT_YOUR_THREAD)


async def _text_in_slack(desk: Desk, subject: Subject) -> str:
    """The narrow rule compares words, and memory lacks those of chatter and of trimmed messages."""
    try:
        if subject.scope == "thread":
            listing = await desk.directory.thread(subject.channel, subject.root)
            return "\n".join(post.text for post in listing.posts)
        post = await desk.directory.post(subject.channel, subject.ts, subject.root)
    except SlackFailure as failure:
        if failure.lasting:
            return ""
        raise
    return post.text if post else ""


def _dialog(subject: Subject, full: Counter[str], narrow: Counter[str]) -> Json:
    if erased := in_words(full):
        effect = (
            f"This erases *{erased}* from my memory, including every answer that I wrote after reading "
            f"the {subject.scope}. It cannot be undone."
        )
    else:
        effect = f"My memory holds nothing of this {subject.scope}. Forgetting it keeps me from reading it."
    replies = f"{counted(full['replies'], 'reply', 'replies')} at most. People's messages stay."
    return blocks.dialog(
        subject.title,
        blocks.section(effect),
        blocks.choice(
            "What should go with it?",
            "rule",
            blocks.option("Everything that came from it (safest)", "full", _goes(full)),
            blocks.option("Only its own answer, and answers that quote it", "narrow", _goes(narrow)),
        ),
        blocks.context("The second choice can leave an answer that says the same in other words."),
        blocks.checkbox(
            "In Slack",
            "withdraw",
            blocks.option("Also delete Wipeboard's affected replies", "withdraw", replies),
        ),
        blocks.context(f"The {subject.scope} itself stays in Slack until it is deleted there."),
        submit="Forget",
        callback_id=DIALOG,
        metadata=subject.model_dump_json(),
    )


def _goes(counts: Counter[str]) -> str:
    return f"Erases {in_words(counts) or 'nothing'}"
