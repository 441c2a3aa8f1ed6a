"""Which models keep failing, as this process has seen it."""

import logging
import time
from dataclasses import dataclass

from bot import metrics
from bot.model.errors import ModelFailure

FAILING_AFTER = 3  # requests in a row
REST_SECONDS = 60
MAX_REST_SECONDS = 300

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Streak:
    length: int
    failure: ModelFailure
    rests_until: float


class ModelHealth:
    def __init__(self, names: list[str]) -> None:
        self._streaks: dict[str, _Streak] = {}
        for name in names:
            metrics.MODEL_FAILING.labels(name).set(0)

    def failing(self) -> dict[str, ModelFailure]:
        """Each such model with its latest failure."""
        return {name: s.failure for name, s in self._streaks.items() if s.length >= FAILING_AFTER}

    def is_resting(self, name: str) -> bool:
        """Whether to try the others first: it asked for a pause, or it keeps people waiting in vain."""
        return name in self._streaks and time.monotonic() < self._streaks[name].rests_until

    def note_answer(self, name: str) -> None:
        if (streak := self._streaks.pop(name, None)) and streak.length >= FAILING_AFTER:
            log.info("a model works again", extra={"model": name})
            metrics.MODEL_FAILING.labels(name).set(0)

    def note_failure(self, name: str, failure: ModelFailure) -> None:
        length = self._streaks[name].length + 1 if name in self._streaks else 1
        keeps_waiting = length >= FAILING_AFTER and failure.kind in ("timeout", "unreachable")
        rest = min(REST_SECONDS if keeps_waiting else failure.retry_after or 0, MAX_REST_SECONDS)
        # A copy, since the traceback of the one that was raised holds the prompt.
        self._streaks[name] = _Streak(
            length, ModelFailure(failure.kind, failure.provider), time.monotonic() + rest
        )
        metrics.MODEL_FAILURES.labels(name, failure.kind).inc()
        if length == FAILING_AFTER:
            log.error("a model keeps failing", extra={"model": name, "code": failure.kind})
            metrics.MODEL_FAILING.labels(name).set(1)
