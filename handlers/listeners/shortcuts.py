"""Forget this message and Forget this thread: a dialog with the counts, then the erasure."""

import asyncio
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

from pydantic import BaseModel
from slack_bolt.async_app import AsyncAck, AsyncApp
from slack_sdk.web.async_client import AsyncWebClient

from bot.forgetting import forget
from bot.forgetting.changeset import Cause
from bot.forgetting.forget import Target
from bot.permissions import Permissions
from bot.ports import SlackFailure, SlackReader
from handlers.listeners.interaction import Interaction, Interactions, Json, Refusal, before_the_ack
from handlers.listeners.wording import counted, in_words
from handlers.slack import blocks
from handlers.slack.client import call
from handlers.slack.posts import read_post
from storage.store import Store
from storage.tables.bans import Ban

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
UNREADABLE_THREAD = "I cannot read this thread, so I cannot tell that it is yours alone."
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


@dataclass(frozen=True)
class Shortcuts:
    client: AsyncWebClient
    slack: SlackReader
    bot_id: str
    store: Store
    permissions: Permissions

    def register(self, app: AsyncApp, interactions: Interactions) -> None:
        async def pressed(ack: AsyncAck, body: Json) -> None:
            interaction = interactions.of(body)
            interaction.later(partial(self._open, interaction, body))
            await ack()

        async def submitted(ack: AsyncAck, body: Json) -> None:
            subject = Subject.model_validate_json(body["view"]["private_metadata"])
            interaction = replace(interactions.of(body), channel=subject.channel)
            try:
                await self._forget(interaction, subject, body["view"]["state"]["values"])
            except Refusal as refusal:
                await ack(response_action="errors", errors={"rule": str(refusal).replace("*", "")})
            else:
                await ack()

        app.shortcut("forget_message")(pressed)
        app.shortcut("forget_thread")(pressed)
        app.view(DIALOG)(submitted)

    async def _open(self, interaction: Interaction, body: Json) -> None:
        message = body["message"]
        subject = Subject(
            scope="thread" if body["callback_id"] == "forget_thread" else "message",
            channel=interaction.channel,
            ts=message["ts"],
            root=message.get("thread_ts") or message["ts"],
            author=message.get("user") or "",
        )
        await self._require_right(interaction, subject)
        post = read_post(message, interaction.channel, self.slack.bot_user, self.bot_id)
        text = post.text if post else ""
        if subject.scope == "thread":
            with suppress(TimeoutError, SlackFailure):
                text = await asyncio.wait_for(self._text_in_slack(subject), PREVIEW_SECONDS)
        full, narrow = await asyncio.gather(
            self.store.write(forget.preview, subject.target()),
            self.store.write(forget.preview, subject.target(narrow=True, text=text)),
        )
        try:
            await call(
                self.client.views_open(trigger_id=body["trigger_id"], view=_dialog(subject, full, narrow))
            )
        except SlackFailure:
            raise Refusal(TOO_SLOW) from None

    async def _forget(self, interaction: Interaction, subject: Subject, values: Json) -> None:
        narrow = values["rule"]["rule"]["selected_option"]["value"] == "narrow"
        withdraw = bool(values["withdraw"]["withdraw"].get("selected_options"))
        async with before_the_ack():
            await self._require_right(interaction, subject)
            text = await self._text_in_slack(subject) if narrow else ""
        # Deleting our replies may empty the thread, and Slack shows no private message in an empty one.
        thread = subject.root if subject.root != subject.ts and not withdraw else ""
        receipt_to = {"user": interaction.user, "channel": interaction.channel, "thread": thread}
        reason = f"forget {subject.scope}" + " (narrow)" * narrow
        cause = Cause(interaction.user, interaction.channel, reason, receipt_to, withdraw)
        await self.store.write(forget.forget, subject.target(narrow=narrow, text=text), cause)

    async def _require_right(self, interaction: Interaction, subject: Subject) -> None:
        user, channel = interaction.user, subject.channel
        if subject.scope == "message":
            if not await self.permissions.may_forget_message(user, channel, subject.ts, subject.author):
                raise Refusal(NOT_YOUR_MESSAGE)
        elif refusal := await self.permissions.refusal_to_forget_thread(user, channel, subject.root):
            raise Refusal(UNREADABLE_THREAD if refusal == "unreadable" else NOT_YOUR_THREAD)

    async def _text_in_slack(self, subject: Subject) -> str:
        """The narrow rule needs the text, which memory lacks for a trimmed or unstored message."""
        try:
            if subject.scope == "thread":
                listing = await self.slack.thread(subject.channel, subject.root)
                return "\n".join(post.text for post in listing.posts)
            post = await self.slack.post(subject.channel, subject.ts, subject.root)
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
