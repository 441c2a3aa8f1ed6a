"""`usage`."""

from collections import Counter

from bot.channels import overview
from bot.settings import Settings
from handlers.listeners.interaction import Interaction
from handlers.listeners.wording import counted, spending
from storage.store import Store
from storage.tables import feedback, usage


async def show_usage(store: Store, settings: Settings, interaction: Interaction, _: str) -> None:
    channel = interaction.channel
    here = await store.read(overview.of_channel, channel, Counter(), settings)
    lines = ["*Usage in this channel* (days are UTC)"]
    for label, days in (("Today", 1), ("Last 7 days", 7), ("Last 30 days", 30)):
        used = await store.read(usage.recent, channel, days)
        lines.append(
            f"{label}: {counted(used.turns, 'answer')}, {counted(used.tokens, 'token')} "
            f"({used.input_tokens:,} in, {used.output_tokens:,} out)"
        )
    up, down = await store.read(feedback.votes, channel)
    budget = (
        spending(here) if here.policy.budget else f"none. To set one: {interaction.typed('set budget 200k')}"
    )
    await interaction.tell(
        "\n".join([*lines, f"Budget: {budget}", f"Feedback so far: {up:,} good, {down:,} bad"])
    )
