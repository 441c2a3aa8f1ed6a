"""The dialog behind the Home tab's About me."""

from dataclasses import dataclass
from functools import partial

from slack_bolt.async_app import AsyncAck, AsyncApp
from slack_sdk.web.async_client import AsyncWebClient

from bot.memory.reader import Reader
from handlers.listeners.commands.about_me import GOES_EVERYWHERE, MAX_CHARACTERS, save
from handlers.listeners.home_view import HomeView
from handlers.listeners.interaction import Interactions, Json, Refusal
from handlers.slack import blocks
from handlers.slack.client import call
from storage.store import Store

DIALOG = FIELD = "about_me"


@dataclass(frozen=True)
class AboutMeForm:
    client: AsyncWebClient
    store: Store
    reader: Reader
    home: HomeView

    def register(self, app: AsyncApp, interactions: Interactions) -> None:
        async def pressed(ack: AsyncAck, body: Json) -> None:
            interaction = interactions.of(body)
            interaction.later(partial(self._open, interaction.user, body["trigger_id"]))
            await ack()

        async def submitted(ack: AsyncAck, body: Json) -> None:
            interaction = interactions.of(body)
            text = body["view"]["state"]["values"][FIELD][FIELD].get("value") or ""
            try:
                done = await save(self.store, interaction.user, text.strip())
            except Refusal as refusal:
                await ack(response_action="errors", errors={FIELD: str(refusal)})
            else:
                interactions.background.start(self.home.publish(interaction, done))
                await ack()

        app.action("edit_about_me")(pressed)
        app.view(DIALOG)(submitted)

    async def _open(self, user: str, trigger_id: str) -> None:
        box = blocks.text_box(
            "What should I know when I answer you?",
            FIELD,
            await self.reader.about(user),
            limit=MAX_CHARACTERS,
            placeholder="I run the payments team. Keep answers short, and use metric units.",
        )
        hint = blocks.context(f"{GOES_EVERYWHERE} Save it empty to clear it.")
        dialog = blocks.dialog("About me", box, hint, submit="Save", callback_id=DIALOG)
        await call(self.client.views_open(trigger_id=trigger_id, view=dialog))
