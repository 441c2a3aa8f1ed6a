"""The buttons on the bot's messages in threads: Approve, Deny and feedback."""

from dataclasses import dataclass

from slack_bolt.async_app import AsyncAck, AsyncApp

from bot.permissions import Permissions
from bot.tools.registry import ToolRegistry
from bot.turns.approvals import decide
from handlers.listeners.interaction import Interaction, Interactions, Json, Refusal, before_the_ack
from storage.store import Store
from storage.tables import approvals, feedback

TOO_LATE = "This request is no longer open: it was already decided or cancelled, or it expired."


@dataclass(frozen=True)
class Buttons:
    store: Store
    tool_registry: ToolRegistry
    permissions: Permissions

    def register(self, app: AsyncApp, interactions: Interactions) -> None:
        async def decided(ack: AsyncAck, body: Json, action: Json) -> None:
            interaction = interactions.of(body)
            try:
                await self._decide(interaction, action["value"], approve=action["action_id"] == "approve")
            except Refusal as refusal:
                interaction.tell_later(str(refusal))
            await ack()

        async def voted(ack: AsyncAck, body: Json, action: Json) -> None:
            voter, ts = interactions.of(body), body["container"]["message_ts"]
            await self.store.write_urgently(
                feedback.vote, voter.channel, ts, voter.user, up=action["value"] == "up"
            )
            await ack()

        app.action("approve")(decided)
        app.action("deny")(decided)
        app.action("feedback")(voted)

    async def _decide(self, interaction: Interaction, approval_id: str, *, approve: bool) -> None:
        user, channel = interaction.user, interaction.channel
        approval = await self.store.read(approvals.find, approval_id)
        if approval is None:
            raise Refusal(TOO_LATE)
        async with before_the_ack():
            refusal = await self.permissions.refusal_to_approve(user, channel, approval)
        if refusal == "not_asker":
            raise Refusal(f"Only <@{approval.asker}> or a workspace admin can decide this.")
        if refusal:
            raise Refusal(TOO_LATE)
        tools = {
            name for name, spec in self.tool_registry.for_channel(channel).items() if spec.needs_approval
        }
        if not await self.store.write_urgently(decide, approval_id, user, tools, approve=approve):
            raise Refusal(TOO_LATE)
