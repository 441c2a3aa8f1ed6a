"""`forget me`, `forget all` and `forget FILTERS`."""

from dataclasses import dataclass

from bot.forgetting import requests
from bot.forgetting.requests import ForgetAll, ForgetMe
from bot.memory.filters import Filters
from handlers.listeners.commands.filters import FilterParser
from handlers.listeners.confirmation import Confirmation
from handlers.listeners.interaction import Interaction, Refusal
from storage.store import Store


@dataclass(frozen=True)
class ForgetCommands:
    store: Store
    filters: FilterParser
    confirmation: Confirmation

    async def forget_me(self, interaction: Interaction, _: str) -> None:
        await self.confirmation.ask(interaction, ForgetMe())

    async def forget_all(self, interaction: Interaction, _: str) -> None:
        await self.confirmation.ask(interaction, ForgetAll())

    async def forget_matching(self, interaction: Interaction, text: str) -> None:
        filters = await self.filters.parse(interaction, "forget", text)
        if filters == Filters():
            raise Refusal(
                f"Say what to forget: {interaction.typed('forget last:2')}, "
                f"{interaction.typed('forget from:@name')}, "
                f"{interaction.typed('forget me')} or {interaction.typed('forget all')}."
            )
        if filters.types == {"human", "tool"}:
            raise Refusal(
                "Forgetting a question erases its answer too, while `type:tool` keeps the answer. Choose "
                f"{interaction.typed('forget type:human')} or {interaction.typed('forget type:tool')}."
            )
        request = await self.store.read(requests.by_filters, interaction.channel, filters)
        if request is None:
            raise Refusal(
                f"Nothing that I hold here matches. {interaction.typed('history')} shows what I hold."
            )
        await self.confirmation.ask(interaction, request)
