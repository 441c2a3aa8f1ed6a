"""Writing into Slack threads."""

import asyncio
import json
from collections.abc import Awaitable, Callable, Sequence
from functools import partial

from slack_sdk.web.async_client import AsyncWebClient

from bot.ports.charts import Chart, ShownChart
from bot.ports.failures import SlackFailure
from bot.ports.reading import is_person
from bot.ports.writing import Address, BeforeDelete, Guard, OnPosted, Reply, RestingStatus, ToolRequest
from handlers.slack import blocks, charts, misplaced, uploads
from handlers.slack.call_budget import UPDATE, CallBudget
from handlers.slack.client import call
from handlers.slack.rate_limits import guarded, post_in
from handlers.slack.sanitize import defuse_line, without_urls
from handlers.slack.streaming.reply import Pace, SlackReply
from handlers.slack.streaming.shared import SharedReplyState

APPROVAL_LIMIT = 11_000  # characters of names and arguments on one card


class WebApiWriter:
    def __init__(
        self,
        client: AsyncWebClient,
        before_delete: BeforeDelete,
        pace: Pace | None = None,
        *,
        budget: CallBudget | None = None,
    ) -> None:
        """`budget` is the one that counts the client's calls."""
        self._shared = SharedReplyState(client, before_delete, budget or CallBudget())
        self._client, self._limits, self._deleter = (
            self._shared.client,
            self._shared.limits,
            self._shared.deleter,
        )
        self._pace = pace or Pace()

    def reply(self, to: Address, on_posted: OnPosted, guard: Guard) -> Reply:
        return SlackReply(self._shared, to, on_posted, guard, self._pace)

    async def withdraw(self, channel: str, replies: Sequence[str]) -> int:
        return [await self._deleter.delete(channel, ts) for ts in replies].count(False)

    async def withdraw_misplaced(self, to: Address) -> None:
        await misplaced.withdraw_misplaced(self._shared, to)

    async def send_file(
        self, to: Address, name: str, data: bytes, on_created: Callable[[str], Awaitable[None]], guard: Guard
    ) -> str:
        return await uploads.upload(self._shared, to, name, data, on_created, guard)

    async def message_of_file(self, channel: str, file_id: str) -> str:
        return await uploads.message_of(self._shared, channel, file_id)

    async def delete_file(self, file_id: str) -> bool:
        return await self._deleter.delete_file(file_id)

    async def post_chart(self, to: Address, chart: Chart, on_posted: OnPosted, guard: Guard) -> ShownChart:
        return await charts.post_chart(self._shared, to, chart, on_posted, guard)

    async def clear_status(self, to: Address) -> None:
        if sending := self._shared.statuses.set(to.channel, to.thread, "active"):
            await asyncio.wait([sending], timeout=self._pace.patience)

    async def set_status(self, channel: str, thread: str, status: RestingStatus) -> None:
        sending = self._shared.statuses.set(channel, thread, status)
        if sending and (failure := await asyncio.shield(sending)) and not failure.lasting:
            raise failure

    async def tell(self, channel: str, thread: str, person: str, sentence: str) -> None:
        await call(
            self._client.chat_postEphemeral(
                channel=channel, thread_ts=thread or None, user=person, text=sentence
            )
        )

    async def ask_approval(
        self,
        to: Address,
        approval_id: str,
        calls: Sequence[ToolRequest],
        expires_at: float,
        guard: Guard | None = None,
    ) -> str:
        requests = [_spell_out(request) for request in calls]
        question, who = f"<@{to.asker}>, may I run this?", "You or an admin"
        if any(request.asker_approves for request in calls):
            who = "Only you"
        if not is_person(to.asker):
            question, who = "An app asked for this. May I run it?", "A workspace admin"
        card = [
            blocks.section(question),
            *(section for request in requests for section in blocks.plain_sections(request)),
            blocks.actions(
                blocks.button("Approve", "approve", approval_id, style="primary"),
                blocks.button("Deny", "deny", approval_id, style="danger"),
            ),
            blocks.context(
                f"{who} can decide. Otherwise it expires {blocks.when(expires_at)}, and nothing is run."
            ),
        ]
        if sum(map(len, requests)) > APPROVAL_LIMIT or len(card) > blocks.MESSAGE_BLOCKS:
            raise SlackFailure("too_long", lasting=True)
        post = partial(
            self._client.chat_postMessage,
            channel=to.channel,
            thread_ts=to.thread,
            text="A tool needs your approval.",
            blocks=card,
            unfurl_links=False,
            unfurl_media=False,
        )
        try:
            posted = await self._limits.call_patiently(
                post_in(to.channel), guarded(guard, post) if guard else post
            )
        except SlackFailure as failure:
            if "too_long" in failure.code:
                raise SlackFailure("too_long", lasting=True) from None
            raise
        await self._deleter.delete_if_misplaced(to.channel, posted)
        return str(posted["ts"])

    async def settle_approval(self, channel: str, card: str, outcome: str) -> None:
        sentence = defuse_line(without_urls(outcome))
        update = partial(
            self._client.chat_update,
            channel=channel,
            ts=card,
            text=sentence,
            blocks=[blocks.section(sentence)],
        )
        try:
            await self._limits.call_patiently(UPDATE, update)
        except SlackFailure as failure:
            # If the workspace forbids the edit, delete the card, so that its arguments do not stay on show.
            if not failure.lasting or not await self._deleter.delete(channel, card):
                raise


def _spell_out(request: ToolRequest) -> str:
    """Invisible and direction-changing characters are shown as escapes, so that nothing can hide."""
    text = request.preview or f"{request.name}\n{json.dumps(request.arguments, indent=2, ensure_ascii=False)}"
    return "".join(char if char.isprintable() or char == "\n" else json.dumps(char)[1:-1] for char in text)
