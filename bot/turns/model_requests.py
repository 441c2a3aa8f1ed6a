"""Every request that a turn makes of the model: only while the turn is current and within its budget."""

from collections.abc import Callable, Sequence

from langchain_core.messages import AIMessage, BaseMessage
from langchain_core.tools import BaseTool

from bot import metrics
from bot.channels.budget import is_used_up
from bot.memory import gate
from bot.model import Models
from bot.turns.plans import Turn
from storage.store import Store
from storage.tables.usage import Usage
from storage.transaction import Tx


class OverBudget(Exception):
    """The channel has used its tokens for today."""


class ModelRequests:
    def __init__(self, store: Store, models: Models, turn: Turn, prompt_tokens: int) -> None:
        self._store = store
        self._models = models
        self._turn = turn
        window = models.window(turn.policy.model)
        self.prompt_tokens = min(prompt_tokens, window * 3 // 4) if window else prompt_tokens
        self.sees_images = models.sees_images(turn.policy.model)
        self.spent = Usage()  # and not yet stored

    async def ask(
        self,
        messages: Sequence[BaseMessage],
        tools: Sequence[BaseTool] = (),
        *,
        on_text: Callable[[str], None] | None = None,
        allow_calls: bool = True,
    ) -> AIMessage:
        """Raises ModelFailure, OverBudget or Evicted."""
        await self._store.read(self._require_allowed)
        return await self._models.ask(
            self._turn.policy.model,
            messages,
            tools,
            on_text=on_text,
            on_usage=self._count,
            allow_calls=allow_calls,
        )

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
