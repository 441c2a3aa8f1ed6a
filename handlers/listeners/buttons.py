"""The buttons on the bot's messages in threads: Approve, Deny, Retry, Regenerate and feedback."""

from contextlib import suppress
from dataclasses import dataclass, replace

from slack_bolt.async_app import AsyncAck, AsyncApp

from bot.permissions import Permissions
from bot.ports.reading import is_person
from bot.settings import Settings
from bot.tools.registry import ToolRegistry
from bot.turns import asking_again, notices
from bot.turns.approvals import calls_any, decide
from bot.turns.plans import Result
from handlers.listeners.interaction import Interaction, Interactions, Json, Refusal, before_the_ack
from handlers.listeners.refusals import require_open
from storage.store import Store
from storage.tables import approvals, feedback

TOO_LATE = "This request is no longer open: it was already decided or cancelled, or it expired."
NO_NEW_ANSWER: dict[asking_again.PressRefusal, str] = {
    "not_asker": "Only the person who asked can get a new answer. You can ask me yourself.",
    "not_newest": "I can only regenerate the newest answer of a conversation. Please ask in a new message.",
    "erased": "I have forgotten that question. Please ask in a new message.",
    "unknown": "I have no record of that question. Please ask in a new message.",
}


@dataclass(frozen=True)
class Buttons:
    store: Store
    settings: Settings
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

        async def asked_again(ack: AsyncAck, body: Json, action: Json) -> None:
            interaction = interactions.of(body)
            press = asking_again.Press(
                interaction.channel,
                body["container"]["message_ts"],
                interaction.user,
                _team_of(body),
                needs_newest=action["action_id"] == "regenerate",
            )
            refusal = await self.store.write_urgently(asking_again.pressed, press, self.settings)
            if refusal == "not_asker" and await self._may_stand_in(press):
                press = replace(press, is_for_app=True)
                refusal = await self.store.write_urgently(asking_again.pressed, press, self.settings)
            if isinstance(refusal, Result):
                interaction.tell_later(notices.closing(refusal))
            elif refusal:
                interaction.tell_later(NO_NEW_ANSWER[refusal])
            await ack()

        app.action("retry")(asked_again)
        app.action("regenerate")(asked_again)
        app.action("approve")(decided)
        app.action("deny")(decided)
        app.action("feedback")(voted)

    async def _may_stand_in(self, press: asking_again.Press) -> bool:
        with suppress(Refusal):
            async with before_the_ack():
                return await self.permissions.may_ask_again_for_app(
                    press.user, press.user_team, press.channel, press.reply
                )
        return False

    async def _decide(self, interaction: Interaction, approval_id: str, *, approve: bool) -> None:
        require_open(interaction, self.settings)
        user, channel = interaction.user, interaction.channel
        approval = await self.store.read(approvals.find, approval_id)
        if approval is None:
            raise Refusal(TOO_LATE)
        offered = self.tool_registry.for_channel(channel)
        personal = {name for name, spec in offered.items() if spec.asker_approves}
        is_for_another = approve and user != approval.asker
        uses_askers_rights = is_for_another and await self.store.read(calls_any, approval, personal)
        async with before_the_ack():
            refusal = await self.permissions.refusal_to_decide(
                user, channel, approval, uses_askers_rights=uses_askers_rights
            )
        if refusal == "not_asker":
            asker = f"<@{approval.asker}> or " if is_person(approval.asker) else ""
            raise Refusal(f"Only {asker}a workspace admin can decide this.")
        if refusal == "askers_rights":
            raise Refusal(f"Only <@{approval.asker}> can approve this, since it runs with their rights.")
        if refusal:
            raise Refusal(TOO_LATE)
        tools = {name for name, spec in offered.items() if spec.needs_approval}
        if not await self.store.write_urgently(decide, approval_id, user, tools, approve=approve):
            raise Refusal(TOO_LATE)


def _team_of(body: Json) -> str:
    """The presser's. On Enterprise Grid a payload may name only the organization."""
    return str(
        body["user"].get("team_id") or (body.get("team") or body.get("enterprise") or {}).get("id", "")
    )
