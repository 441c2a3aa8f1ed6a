"""Asks the next model when one is out of order, and asks again after a short, passing failure."""

import asyncio
import logging
import random
from collections.abc import Awaitable, Callable, Sequence

from langchain_core.messages import AIMessage, BaseMessage
from langchain_core.tools import BaseTool

from bot import metrics
from bot.model.client import Models, OnUsage
from bot.model.errors import ModelFailure
from bot.model.response import Screen

PAUSES = (0.5, 1.0)  # seconds before each further round, unless the provider names a time
MAX_PAUSE_SECONDS = 5  # for longer than this, a sentence is better than silence

log = logging.getLogger(__name__)


class Fallbacks:
    """One turn's models. The one that answered is asked first in the turn's next step."""

    def __init__(
        self,
        models: Models,
        names: Sequence[str],
        before_request: Callable[[], Awaitable[None]] | None = None,
    ) -> None:
        self._models = models
        self._chosen = names[0]
        self._names = sorted(names, key=models.health.is_resting)
        self._before_request = before_request

    async def ask(
        self,
        messages: Sequence[BaseMessage],
        tools: Sequence[BaseTool] = (),
        *,
        screen: Screen | None = None,
        on_usage: OnUsage | None = None,
    ) -> AIMessage:
        """As `Models.ask`. If every model fails, it raises the failure of the channel's own."""
        failures: dict[str, ModelFailure] = {}
        names, pauses = list(self._names), iter(PAUSES)
        try:
            while True:
                for name in names:
                    try:
                        answer = await self._models.ask(
                            name, messages, tools, screen=screen, on_usage=on_usage, gate=self._before_request
                        )
                    except ModelFailure as failure:
                        if failure.is_outage or failure.kind in ("rejected", "empty"):
                            failures[name] = failure  # many of those two in a row are no question's fault
                            log.warning("a model failed", extra={"model": name, "code": failure.kind})
                        is_unfit = failure.kind == "rejected" and name != self._chosen
                        if failure.has_shown_text or not (failure.is_outage or is_unfit):
                            self._prefer(name)  # a shorter prompt goes to the model that asked for it
                            raise
                    else:
                        failures.pop(name, None)
                        self._note_answer(name)
                        return answer
                names = [name for name in names if _is_worth_a_retry(failures[name])]
                if not names or (pause := next(pauses, None)) is None:
                    raise failures[self._chosen]
                waits = (failures[name].retry_after for name in names)
                await asyncio.sleep(max(wait or pause * random.uniform(0.75, 1) for wait in waits))
        finally:
            for name, last in failures.items():
                self._models.health.note_failure(name, last)

    def _note_answer(self, name: str) -> None:
        self._models.health.note_answer(name)
        self._prefer(name)
        if name != self._chosen:
            metrics.FALLBACKS.labels(name).inc()

    def _prefer(self, name: str) -> None:
        self._names.sort(key=lambda other: other != name)


def _is_worth_a_retry(failure: ModelFailure) -> bool:
    return failure.is_passing and (failure.retry_after or 0) <= MAX_PAUSE_SECONDS
