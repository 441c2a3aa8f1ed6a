"""`keep` and `age`, which set a channel's limits, and `trim`, which applies them now."""

from dataclasses import dataclass

from bot.channels.choices import choose
from bot.channels.policy import policy_of
from bot.forgetting.requests import Trim
from bot.settings import Settings
from handlers.listeners.commands.arguments import is_off, is_reset, number, quoted
from handlers.listeners.confirmation import Confirmation
from handlers.listeners.interaction import Interaction
from handlers.listeners.refusals import require_within_ceilings
from handlers.listeners.wording import ceilings, in_words, limits
from storage.store import Store

MAX_KEEP = 100_000
MAX_DAYS = 36_500

_MESSAGES = dict.fromkeys(("message", "messages", "msgs"), 1) | {"k": 1000}
_DAYS = dict.fromkeys(("d", "day", "days"), 1) | dict.fromkeys(("w", "week", "weeks"), 7)
_DAYS |= dict.fromkeys(("month", "months"), 30) | dict.fromkeys(("y", "year", "years"), 365)


@dataclass(frozen=True)
class LimitCommands:
    store: Store
    settings: Settings
    confirmation: Confirmation

    async def keep(self, interaction: Interaction, text: str) -> None:
        amount = number(text, _MESSAGES, MAX_KEEP)
        if amount is None and not is_reset(text):
            most = min(self.settings.keep_limit or MAX_KEEP, MAX_KEEP)
            needed = f"a number of messages from 1 to {most:,}"
            await self._explain(interaction, text, needed, f"keep {min(100, most)}", "keep reset")
        else:
            await self._limit(interaction, Trim(limits={"keep": amount}))

    async def age(self, interaction: Interaction, text: str) -> None:
        days = 0 if is_off(text) else number(text, _DAYS, MAX_DAYS)
        if days is None and not is_reset(text):
            ceiling = self.settings.age_limit_days
            most = ceiling or MAX_DAYS
            examples = f"age {min(30, most)}", "age reset" if ceiling else "age off"
            await self._explain(interaction, text, f"a number of days from 1 to {most:,}", *examples)
        else:
            await self._limit(interaction, Trim(limits={"age_days": days}))

    async def trim(self, interaction: Interaction, _: str) -> None:
        if in_words(await self.confirmation.count(interaction, Trim())):
            await self.confirmation.ask(interaction, Trim())
        else:
            await interaction.tell(f"There is nothing to trim. {await self._in_force(interaction)}")

    async def _limit(self, interaction: Interaction, change: Trim) -> None:
        require_within_ceilings(change, self.settings)
        if in_words(await self.confirmation.count(interaction, change)):
            await self.confirmation.ask(interaction, change)
            return
        for name, value in change.limits.items():
            await self.store.write(choose, interaction.user, interaction.channel, name, value)
        await interaction.tell(f"Done. {await self._in_force(interaction)} Nothing had to go.")

    async def _explain(self, interaction: Interaction, text: str, needed: str, *examples: str) -> None:
        cause = f"I need {needed}, not {quoted(text)}. " if text else ""
        await interaction.tell(
            f"{cause}{await self._in_force(interaction)} To change that: "
            f"{' or '.join(map(interaction.typed, examples))}"
        )

    async def _in_force(self, interaction: Interaction) -> str:
        policy = await self.store.read(policy_of, interaction.channel, self.settings)
        return f"Here I keep {limits(policy)}. {ceilings(self.settings)}".rstrip()
