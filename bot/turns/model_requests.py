"""Every request that a turn makes of the model: only while the turn is current and within its budget."""

from collections.abc import Sequence
from decimal import Decimal

from langchain_core.messages import AIMessage, BaseMessage
from langchain_core.tools import BaseTool

from bot import metrics
from bot.agent.masked_prompt import masked_prompt
from bot.channels.budget import is_used_up
from bot.memory import gate
from bot.model.client import Models
from bot.model.fallbacks import Fallbacks
from bot.model.providers import with_fallbacks
from bot.model.response import Screen
from bot.model.tokens import Tokens
from bot.settings import Settings
from bot.turns.plans import Turn
from storage.outcomes import Outcome
from storage.store import Store
from storage.tables.usage import Usage, total
from storage.transaction import Tx


class OverBudget(Exception):
    """The channel's budget allows no further request."""

    def __init__(self, outcome: Outcome, **facts: str) -> None:
        self.outcome, self.facts = outcome, facts


class ModelRequests:
    def __init__(self, store: Store, models: Models, turn: Turn, settings: Settings) -> None:
        self._turn = turn
        self._prices = models.prices
        name, most = turn.policy.model, settings.prompt_tokens
        names = [each for each in with_fallbacks(name, settings) if each == name or self._is_countable(each)]
        self._models = Fallbacks(models, names, lambda: store.read(self._require_allowed))
        window = models.window(name)
        self.prompt_tokens = min(most, window * 3 // 4) if window else most
        self.sees_images = models.sees_images(name)
        # By model, the one asked last at the end, and not yet stored. The store's thread reads it too, so it
        # is replaced and never changed.
        self.spent: dict[str, Usage] = {}

    async def ask(
        self, messages: Sequence[BaseMessage], tools: Sequence[BaseTool] = (), *, screen: Screen | None = None
    ) -> AIMessage:
        """Raises ModelFailure, OverBudget or Evicted."""
        messages = await masked_prompt(messages, self._turn.job.ts)
        return await self._models.ask(messages, tools, screen=screen, on_usage=self._count)

    def mark_stored(self) -> None:
        self.spent = {}

    def _is_countable(self, model: str) -> bool:
        """A model without a price would never use up a budget in dollars."""
        budget = self._turn.policy.budget
        return not (budget and budget.in_dollars) or model in self._prices

    def _require_allowed(self, tx: Tx) -> None:
        turn, policy = self._turn, self._turn.policy
        gate.require_current(tx, turn.key)
        if not self._is_countable(policy.model):
            raise OverBudget(Outcome.UNPRICED, limit=str(policy.budget), model=policy.model)
        if is_used_up(tx, turn.job.channel, policy.budget, *self.spent.values()):
            raise OverBudget(Outcome.OVER_BUDGET, limit=str(policy.budget))

    def _count(self, model: str, tokens: Tokens) -> None:
        price = self._prices.get(model)
        used = Usage(
            input_tokens=tokens.input,
            output_tokens=tokens.output,
            cache_read_tokens=tokens.cache_read,
            cache_write_tokens=tokens.cache_write,
            estimated_tokens=tokens.estimated,
            unpriced_tokens=0 if price else tokens.input + tokens.output,
            dollars=price.cost(tokens) if price else Decimal(),
        )
        others = {name: spent for name, spent in self.spent.items() if name != model}
        self.spent = others | {model: total(used, self.spent.get(model, Usage()))}
        metrics.TOKENS.labels("input").inc(tokens.input)
        metrics.TOKENS.labels("output").inc(tokens.output)
