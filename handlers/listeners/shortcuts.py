"""Forget this message and Forget this thread: a dialog with the counts, then the erasure."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

from slack_bolt.async_app import AsyncAck, AsyncApp
from slack_sdk.web.async_client import AsyncWebClient

from bot.forgetting import preview
from bot.forgetting.changeset import Cause
from bot.permissions import Permissions
from bot.ports.failures import SlackFailure
from bot.ports.reading import Post, SlackReader
from handlers.listeners.clock import Opened
from handlers.listeners.interaction import Interaction, Interactions, Json, Refusal, before_the_ack
from handlers.listeners.shortcut_dialog import DIALOG, Choices, Counts, Subject, dialog
from handlers.slack.client import call
from handlers.slack.posts import read_posts
from storage.store import Store
from storage.tables import inbox, replies
from storage.transaction import Tx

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


@dataclass(frozen=True)
class Shortcuts:
    client: AsyncWebClient
    slack: SlackReader
    bot_id: str
    store: Store
    previews: preview.Previews
    permissions: Permissions

    def register(self, app: AsyncApp, interactions: Interactions) -> None:
        async def pressed(ack: AsyncAck, body: Json) -> None:
            interaction = interactions.of(body)
            interaction.later(partial(self._open, interaction, body))
            await ack()

        async def submitted(ack: AsyncAck, body: Json) -> None:
            subject = Subject.model_validate_json(body["view"]["private_metadata"])
            at = subject.opened.now_by_slack() if subject.opened else None
            interaction = replace(interactions.of(body), channel=subject.channel, at=at)
            try:
                again = await self._forget(interaction, subject, body["view"])
            except Refusal as refusal:
                await ack(response_action="errors", errors={"rule": str(refusal).replace("*", "")})
            else:
                await (ack(response_action="update", view=again) if again else ack())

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
            opened=Opened.at(interaction.at),
        )
        await self._require_right(interaction, subject)
        [post] = await read_posts([message], interaction.channel, self.slack.bot_user, self.bot_id)
        text = _text_of(post)
        if subject.scope == "thread":
            text = await self._text_for_preview(subject) or text
        view = dialog(subject, await self._count(interaction, subject, text))
        try:
            await call(self.client.views_open(trigger_id=body["trigger_id"], view=view))
        except SlackFailure:
            raise Refusal(TOO_SLOW) from None

    async def _forget(self, interaction: Interaction, subject: Subject, view: Json) -> Json | None:
        """Erases. If that would take more than the dialog showed, it returns a new dialog instead."""
        narrow, withdraw = choices = Choices.of(view)
        async with before_the_ack():
            await self._require_right(interaction, subject)
            text = await self._text_in_slack(subject) if narrow else ""
        # Slack shows no private message in an empty thread. Ours may be its only replies, and they are
        # deleted if the person asks for that, or if they are still being written.
        may_empty = withdraw or await self.store.read(_is_being_written, subject)
        thread = subject.root if subject.root != subject.ts and not may_empty else ""
        receipt_to = {"user": interaction.user, "channel": interaction.channel, "thread": thread}
        reason = f"forget {subject.scope}" + " (narrow)" * narrow
        cause = Cause(interaction.user, interaction.channel, reason, receipt_to, withdraw, interaction.at)
        erase = preview.forgetting(subject.target(narrow=narrow, text=text))
        shown = subject.counts.shown_for(choices) if subject.counts else None
        try:
            await self.previews.carry_out_once(erase, cause, shown, view["id"])
        except preview.CountsGrew:
            text = text if narrow else await self._text_for_preview(subject)
            return dialog(subject, await self._count(interaction, subject, text), choices)
        return None

    async def _count(self, interaction: Interaction, subject: Subject, text: str) -> Counts:
        cause = Cause(interaction.user, interaction.channel, "preview")
        full, narrow, has_older = await asyncio.gather(
            self.previews.count(preview.forgetting(subject.target()), cause),
            self.previews.count(preview.forgetting(subject.target(narrow=True, text=text)), cause),
            self.previews.has_packed_replies(subject.target(), cause),
        )
        return Counts(full=full, narrow=narrow, has_older_replies=has_older)

    async def _require_right(self, interaction: Interaction, subject: Subject) -> None:
        user, channel = interaction.user, subject.channel
        if subject.scope == "message":
            if not await self.permissions.may_forget_message(user, channel, subject.ts, subject.author):
                raise Refusal(NOT_YOUR_MESSAGE)
        elif refusal := await self.permissions.refusal_to_forget_thread(user, channel, subject.root):
            raise Refusal(UNREADABLE_THREAD if refusal == "unreadable" else NOT_YOUR_THREAD)

    async def _text_for_preview(self, subject: Subject) -> str:
        """Empty if Slack is slow or fails, since the dialog cannot wait."""
        with suppress(TimeoutError, SlackFailure):
            async with asyncio.timeout(PREVIEW_SECONDS):
                return await self._text_in_slack(subject)
        return ""

    async def _text_in_slack(self, subject: Subject) -> str:
        """The narrow rule needs the text, which memory lacks for a trimmed or unstored message."""
        try:
            if subject.scope == "thread":
                listing = await self.slack.thread(subject.channel, subject.root)
                return "\n".join(map(_text_of, listing.posts))
            post = await self.slack.post(subject.channel, subject.ts, subject.root)
        except SlackFailure as failure:
            if failure.lasting:
                return ""
            raise
        return _text_of(post)


def _text_of(post: Post | None) -> str:
    """With that of its forwarded messages, previews and emails, which a prompt shows too."""
    if post is None:
        return ""
    texts = [post.text, *(copy.text for copy in post.copies), *(file.text for file in post.files)]
    return "\n".join(filter(None, texts))


def _is_being_written(tx: Tx, subject: Subject) -> bool:
    reply = replies.find(tx, subject.channel, subject.ts)
    return reply is not None and inbox.find(tx, reply.job) is not None
