"""Opening the Home tab, its buttons, and the dialog behind Forget me."""

from dataclasses import dataclass
from functools import partial

from slack_bolt.async_app import AsyncAck, AsyncApp
from slack_sdk.web.async_client import AsyncWebClient

from bot.forgetting.requests import ForgetMe
from handlers.listeners.confirmation import Confirmation, question
from handlers.listeners.exports import Exports
from handlers.listeners.greetings import Greetings
from handlers.listeners.home_view import HomeView
from handlers.listeners.interaction import Interaction, Interactions, Json
from handlers.slack import blocks
from handlers.slack.client import call

DIALOG = "forget_me"
CONFIRMED = "Confirmed. Your receipt comes in the Messages tab."


@dataclass(frozen=True)
class Home:
    client: AsyncWebClient
    view: HomeView
    confirmation: Confirmation
    exports: Exports
    greetings: Greetings

    def register(self, app: AsyncApp, interactions: Interactions) -> None:
        background = interactions.background

        async def opened(event: Json) -> None:
            if event.get("tab") == "messages":
                background.start(self.greetings.suggest_prompts(event["channel"]))
            else:
                background.start(self.view.publish(interactions.in_home(event["user"])))

        async def pressed(ack: AsyncAck, body: Json, action: Json) -> None:
            interaction = interactions.of(body)
            if action["action_id"] == "export_me":
                interaction.later(partial(self._export, interaction))
            else:
                interaction.later(partial(self._ask_to_forget, interaction, body["trigger_id"]))
            await ack()

        async def submitted(ack: AsyncAck, body: Json) -> None:
            interaction = interactions.of(body)
            await self.confirmation.carry_out(interaction, ForgetMe())
            background.start(self.view.publish(interaction, CONFIRMED))
            await ack()

        app.event("app_home_opened")(opened)
        app.action("export_me")(pressed)
        app.action("forget_me")(pressed)
        app.view(DIALOG)(submitted)

    async def _export(self, interaction: Interaction) -> None:
        await self.view.publish(interaction, f"{await self.exports.send(interaction)} See the Messages tab.")

    async def _ask_to_forget(self, interaction: Interaction, trigger_id: str) -> None:
        counts = await self.confirmation.count(interaction, ForgetMe())
        asked = blocks.section(question(ForgetMe(), counts))
        dialog = blocks.dialog("Forget me", asked, submit="Erase", callback_id=DIALOG)
        await call(self.client.views_open(trigger_id=trigger_id, view=dialog))
