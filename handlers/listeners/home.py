"""Opening the Home tab, its buttons, and the dialog behind Forget me."""

from dataclasses import dataclass, replace
from functools import partial

from pydantic import BaseModel
from slack_bolt.async_app import AsyncAck, AsyncApp
from slack_sdk.web.async_client import AsyncWebClient

from bot.forgetting.preview import CountsGrew
from bot.forgetting.requests import ForgetMe
from handlers.listeners.clock import Opened
from handlers.listeners.confirmation import Confirmation, question
from handlers.listeners.exports import Exports
from handlers.listeners.greetings import Greetings
from handlers.listeners.home_view import HomeView
from handlers.listeners.interaction import Interaction, Interactions, Json
from handlers.listeners.wording import COUNTS_GREW
from handlers.slack import blocks
from handlers.slack.client import call

DIALOG = "forget_me"
CONFIRMED = "Confirmed. Your receipt comes in the Messages tab."


class _Metadata(BaseModel):
    """Travels through Slack with the dialog. A dialog that an earlier version opened has none."""

    counts: dict[str, int] | None = None
    opened: Opened | None = None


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
            metadata = _Metadata.model_validate_json(body["view"].get("private_metadata") or "{}")
            at = metadata.opened.now_by_slack() if metadata.opened else None
            interaction = replace(interactions.of(body), at=at)
            try:
                await self.confirmation.carry_out(
                    interaction, ForgetMe(), metadata.counts, body["view"]["id"]
                )
            except CountsGrew:
                await ack(response_action="update", view=await self._dialog(interaction, again=True))
            else:
                background.start(self.view.publish(interaction, CONFIRMED))
                await ack()

        app.event("app_home_opened")(opened)
        app.action("export_me")(pressed)
        app.action("forget_me")(pressed)
        app.view(DIALOG)(submitted)

    async def _export(self, interaction: Interaction) -> None:
        await self.view.publish(interaction, f"{await self.exports.send(interaction)} See the Messages tab.")

    async def _ask_to_forget(self, interaction: Interaction, trigger_id: str) -> None:
        await call(self.client.views_open(trigger_id=trigger_id, view=await self._dialog(interaction)))

    async def _dialog(self, interaction: Interaction, *, again: bool = False) -> Json:
        opened = Opened.at(interaction.at)
        counts = await self.confirmation.count(interaction, ForgetMe())
        return blocks.dialog(
            "Forget me",
            *([blocks.section(f"*{COUNTS_GREW}*")] if again else []),
            blocks.section(question(ForgetMe(), counts)),
            submit="Erase",
            callback_id=DIALOG,
            metadata=_Metadata(counts=counts, opened=opened).model_dump_json(),
        )
