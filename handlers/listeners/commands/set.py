"""`set prompt`, `set model`, `set answer` and `set budget`. Without a value, each shows the one in force."""

from dataclasses import dataclass

from bot.channels.budget import choose_budget, reset_budget
from bot.channels.choices import choose
from bot.channels.policy import ANSWER_MODES, Policy, is_dm, policy_of
from bot.credentials.masking import masked
from bot.credentials.wording import advice_on
from bot.forgetting.channel_prompt import change_prompt
from bot.forgetting.finish import finish_erasures
from bot.model.prices import Prices
from bot.model.providers import with_fallbacks
from bot.money.budgets import FEW_TOKENS, Budget, parse_budget
from bot.permissions import Permissions
from bot.settings import MAX_PROMPT, Settings
from handlers.listeners.commands.arguments import folded, is_off, is_reset, quoted, unwrapped
from handlers.listeners.cost_wording import budget_source, default_prompt, model_name
from handlers.listeners.interaction import Interaction, Refusal
from handlers.listeners.refusals import require, require_open
from handlers.listeners.wording import ANSWERING, listed
from handlers.slack import blocks
from handlers.slack.markup import decode
from storage.store import Store

_STATE_A_PRICE = "Whoever runs Wipeboard can state a price in `WIPEBOARD_PRICES`"


@dataclass(frozen=True)
class SetCommands:
    store: Store
    settings: Settings
    permissions: Permissions
    bot_user: str
    prices: Prices

    async def prompt(self, interaction: Interaction, text: str) -> None:
        words = decode(unwrapped(text))
        if not words:
            await require(
                self.permissions, interaction, "read_memory", command="set prompt", bot_user=self.bot_user
            )
            current = (await self._policy(interaction)).prompt
            await interaction.tell(
                f"{'These are my standing instructions here.' if current else self._no_own_prompt()} "
                "To change that: "
                f"{interaction.typed('set prompt Answer in French.')} or "
                f"{interaction.typed('set prompt reset')}",
                *blocks.plain_sections(current),
                *default_prompt(self.settings),
            )
        elif is_reset(text) or is_off(text):
            await self._change_prompt(interaction, None)
            await interaction.tell(f"Done. {self._no_own_prompt()}", *default_prompt(self.settings))
        elif len(words) > MAX_PROMPT:
            raise Refusal(
                f"That is {len(words):,} characters, and a prompt can have {MAX_PROMPT:,}. "
                "Nothing was changed."
            )
        else:
            require_open(interaction, self.settings)
            words, found = masked(words)
            await self._change_prompt(interaction, words)
            await interaction.tell(
                f"Done.{advice_on(found)} I follow this in every answer here, and members can read it in "
                "`status`:",
                blocks.plain(words),
                *default_prompt(self.settings),
            )

    async def model(self, interaction: Interaction, text: str) -> None:
        settings = self.settings
        offered = {folded(name): name for name in (settings.model, *settings.models)}
        chosen = settings.model if is_reset(text) else offered.get(folded(decode(text)))
        if chosen:
            budget = (await self._policy(interaction)).budget
            self._require_price(budget, chosen, f"{_STATE_A_PRICE}.")
            await self._choose(interaction, "model", None if chosen == settings.model else chosen)
            await interaction.tell(f"Done. Here I use {model_name(chosen)}.")
            return
        cause = f"{quoted(text)} is not on the list. " if text else ""
        await interaction.tell(
            f"{cause}Here I use {model_name((await self._policy(interaction)).model)}. You can choose "
            f"{listed([model_name(name) for name in offered.values()], 'or')}, as in "
            f"{interaction.typed(f'set model {blocks.escape(settings.model)}')}. "
            "Whoever runs Wipeboard can add models to `WIPEBOARD_MODELS`."
        )

    async def answer(self, interaction: Interaction, text: str) -> None:
        if is_dm(interaction.channel):
            raise Refusal("In a DM I answer every message. Use this command in a channel.")
        mode = {"mention": "mentions", "top-level": "top", "top level": "top"}.get(folded(text), folded(text))
        if mode in ANSWER_MODES or is_reset(text):
            await self._choose(interaction, "answer", mode if mode in ANSWER_MODES else None)
            policy = await self._policy(interaction)
            await interaction.tell(f"Done. Here I answer {ANSWERING[policy.answer]}.")
            return
        cause = f"{quoted(text)} is not one of the choices. " if text else ""
        options = "\n".join(
            f"{interaction.typed(f'set answer {name}')}  {what}" for name, what in ANSWERING.items()
        )
        await interaction.tell(
            f"{cause}This channel is set to `{(await self._policy(interaction)).answer}`.\n{options}"
        )

    async def budget(self, interaction: Interaction, text: str) -> None:
        typed, who_and_where = interaction.typed, (interaction.user, interaction.channel)
        how = (
            f"To change that: {typed('set budget $5')}, {typed('set budget 200k')} for tokens, "
            f"{typed('set budget off')}, or {typed('set budget reset')} for the default."
        )
        before = await self._policy(interaction)
        if not text:
            await interaction.tell(f"{self._budget_in_force(before)} {how}")
            return
        if is_reset(text):
            await self.store.write(reset_budget, *who_and_where)
        else:
            try:
                budget = None if is_off(text) else parse_budget(folded(text))
            except ValueError as error:
                raise Refusal(
                    f"I cannot use {quoted(text)}: a budget {error}. {self._budget_in_force(before)} {how}"
                ) from None
            instead = f"{_STATE_A_PRICE}, or you can limit tokens, as in {typed('set budget 200k')}."
            self._require_price(budget, before.model, instead)
            await self.store.write(choose_budget, *who_and_where, budget)
        after = await self._policy(interaction)
        is_tiny = text.isdecimal() and int(text) < FEW_TOKENS
        hint = f" If you meant dollars: {typed(f'set budget ${int(text)}')}" if is_tiny else ""
        await interaction.tell(f"Done. {self._budget_in_force(after)}{hint}")

    def _budget_in_force(self, policy: Policy) -> str:
        budget, default, source = policy.budget, self.settings.budget, budget_source(policy)
        limit = f"may use {budget} a day" if budget else "has no daily budget"
        sentences = [f"This channel {limit}."]
        if budget:
            sentences.append("Past that I decline questions until 00:00 UTC.")
        if source:
            sentences.append(f"{source.capitalize()}." if policy.has_own_budget else f"This is {source}.")
        if default and policy.has_own_budget:
            sentences.append(f"The default is {default}.")
        if budget and budget.in_dollars:
            models = with_fallbacks(policy.model, self.settings)
            if unpriced := [model_name(name) for name in models if name not in self.prices]:
                effect = "fall back to it" if policy.model in self.prices else "answer"
                sentences.append(
                    f"I do not know the price of {listed(unpriced, 'or')}, so I will not {effect} here. "
                    f"{_STATE_A_PRICE}."
                )
        return " ".join(sentences)

    def _require_price(self, budget: Budget | None, model: str, remedy: str) -> None:
        if budget and budget.in_dollars and model not in self.prices:
            raise Refusal(
                f"I do not know the price of {model_name(model)}, so I could not keep to a budget of "
                f"{budget} with it. Nothing was changed. {remedy}"
            )

    def _no_own_prompt(self) -> str:
        if self.settings.prompt:
            return "This channel has no standing instructions of its own. Those below apply everywhere."
        return "I have no standing instructions here."

    async def _policy(self, interaction: Interaction) -> Policy:
        return await self.store.read(policy_of, interaction.channel, self.settings)

    async def _change_prompt(self, interaction: Interaction, text: str | None) -> None:
        if await self.store.write(change_prompt, interaction.user, interaction.channel, text):
            await finish_erasures(self.store)  # so that "Done" means gone

    async def _choose(self, interaction: Interaction, name: str, value: int | str | None) -> None:
        await self.store.write(choose, interaction.user, interaction.channel, name, value)
