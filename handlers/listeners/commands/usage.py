"""`usage` and `usage all`."""

import asyncio
import time
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice

from bot.channels import overview
from bot.channels.policy import is_dm
from bot.channels.spending import grouped
from bot.model.prices import Prices
from bot.settings import Settings
from handlers.listeners.cost_wording import cost, in_full, model_name, spending
from handlers.listeners.interaction import Interaction
from handlers.listeners.wording import counted
from handlers.slack import blocks
from handlers.slack.reader import WebApiReader
from storage.store import Store
from storage.tables import feedback, usage
from storage.tables.usage import UNKNOWN_MODEL, Entry, Usage, first_day, total

DAYS = 30
LISTED = 10  # models, and channels


@dataclass(frozen=True)
class UsageCommands:
    store: Store
    settings: Settings
    slack: WebApiReader
    prices: Prices

    async def here(self, interaction: Interaction, _: str) -> None:
        channel = interaction.channel
        entries = await self.store.read(usage.entries, first_day(time.time(), DAYS), channel=channel)
        here = await self.store.read(overview.of_channel, channel, Counter(), self.settings)
        up, down = await self.store.read(feedback.votes, channel)
        none = f"none. To set one: {interaction.typed('set budget $5')}"
        lines = [
            "*Usage in this channel* (days are UTC)",
            *_periods(entries),
            f"Budget: {spending(here) if here.policy.budget else none}",
            f"Feedback so far: {up:,} good, {down:,} bad",
        ]
        await interaction.tell("\n".join(lines), *self._by_model(entries))

    async def everywhere(self, interaction: Interaction, _: str) -> None:
        entries = await self.store.read(usage.entries, first_day(time.time(), DAYS))
        await interaction.tell(
            "\n".join(["*Usage in all channels and DMs* (days are UTC)", *_periods(entries)]),
            *await self._by_channel(entries, interaction.user),
            *self._by_model(entries),
        )

    def _by_model(self, entries: Sequence[Entry]) -> list[blocks.Block]:
        if not (models := grouped(entries, lambda entry: entry.model)):
            return []
        shown = list(islice(models, LISTED))
        lines = [
            f"• {'Before models were recorded' if name == UNKNOWN_MODEL else model_name(name)}: "
            + in_full(models[name])
            for name in shown
        ]
        lines += _together([used for name, used in models.items() if name not in shown], "more model")
        notes = [
            f"{model_name(name)}: {blocks.escape(str(self.prices[name]))}."
            for name in shown
            if name in self.prices
        ]
        if any(
            used.unpriced_tokens for name, used in models.items() if name not in (UNKNOWN_MODEL, *self.prices)
        ):
            notes.append("Whoever runs Wipeboard can state a missing price in `WIPEBOARD_PRICES`.")
        if estimated := total(*models.values()).estimated_tokens:
            notes.append(f"I estimated {counted(estimated, 'token')} that the provider sent no count for.")
        return [
            blocks.section("\n".join([f"*By model,* last {DAYS} days", *lines])),
            *([blocks.context(" ".join(notes))] if notes else []),
        ]

    async def _by_channel(self, entries: Sequence[Entry], user: str) -> list[blocks.Block]:
        if not (used := grouped(entries, lambda entry: entry.channel)):
            return []
        channels = [channel for channel in used if not is_dm(channel)]
        names = await self._names(channels[:LISTED], user)
        lines = [f"• {name}: {_briefly(used[channel])}" for channel, name in names.items()]
        lines += _together([used[channel] for channel in channels[LISTED:]], "more channel")
        lines += _together([spent for channel, spent in used.items() if is_dm(channel)], "DM")
        return [blocks.section("\n".join([f"*By channel,* last {DAYS} days", *lines]))]

    async def _names(self, channels: Collection[str], user: str) -> Mapping[str, str]:
        """Only those that the person could see in Slack."""
        joined, person = await asyncio.gather(self.slack.channels_of(user), self.slack.person(user))

        async def name(channel: str) -> str:
            if channel in joined:
                return f"<#{channel}|{blocks.escape(joined[channel])}>"
            if person and person.sees_public_channels:
                self.slack.channel_changed(channel)  # it may have been made private since it was cached
                if (found := await self.slack.channel(channel)) and found.kind == "public":
                    return f"<#{channel}|{blocks.escape(found.name)}>"
            return "A conversation that you are not in"

        return dict(zip(channels, await asyncio.gather(*map(name, channels)), strict=True))


def _periods(entries: Sequence[Entry]) -> list[str]:
    lines = []
    for label, days in (("Today", 1), ("Last 7 days", 7), (f"Last {DAYS} days", DAYS)):
        since = first_day(time.time(), days)
        lines.append(f"{label}: {in_full(total(*(entry.used for entry in entries if entry.day >= since)))}")
    return lines


def _together(parts: Sequence[Usage], noun: str) -> list[str]:
    return [f"• {counted(len(parts), noun)}: {_briefly(total(*parts))}"] if parts else []


def _briefly(used: Usage) -> str:
    return f"{counted(used.turns, 'answer')}, {counted(used.tokens, 'token')}, {cost(used)}"
