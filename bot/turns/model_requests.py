"""Every request that a turn makes of the model: only while the turn is current and within its budget."""

from collections.abc import Sequence

from langchain_core.messages import AIMessage, BaseMessage
from langchain_core.tools import BaseTool

from bot import metrics
from bot.channels.budget import is_used_up
from bot.memory import gate
from bot.model import Fallbacks, Models
from bot.model.providers import with_fallbacks
from bot.model.response import Screen
from bot.settings import Settings
from bot.turns.plans import Turn
from storage.store import Store
from storage.tables.usage import Usage
from storage.transaction import Tx


class OverBudget(Exception):
    """The channel has used its tokens for today."""


class ModelRequests:
    def __init__(self, store: Store, models: Models, turn: Turn, settings: Settings) -> None:
        self._turn = turn
        name, most = turn.policy.model, settings.prompt_tokens
        self._models = Fallbacks(
            models, with_fallbacks(name, settings), lambda: store.read(self._require_allowed)
        )
        window = models.window(name)
        self.prompt_tokens = min(most, window * 3 // 4) if window else most
        self.sees_images = models.sees_images(name)
        self.spent = Usage()  # and not yet stored

    async def ask(
        self, messages: Sequence[BaseMessage], tools: Sequence[BaseTool] = (), *, screen: Screen | None = None
    ) -> AIMessage:
        """Raises ModelFailure, OverBudget or Evicted."""
        return await self._models.ask(messages, tools, screen=screen, on_usage=self._count)

    def mark_stored(self) -> None:
        self.spent = Usage()

    def _require_allowed(self, tx: Tx) -> None:
        turn = self._turn
        gate.require_current(tx, turn.key)
        if is_used_up(tx, turn.job.channel, turn.policy.budget, self.spent.tokens):
            raise OverBudget

    def _count(self, read: int, written: int) -> None:
        self.spent = Usage(0, self.spent.input_tokens + read, self.spent.output_tokens + written)
        metrics.TOKENS.labels("input").inc(read)
        metrics.TOKENS.labels("output").inc(written)
