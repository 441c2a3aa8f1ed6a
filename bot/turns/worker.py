"""Takes a question's job from its lane to one finished reply, however often it is interrupted."""

import asyncio
import logging
from contextlib import AsyncExitStack

from bot import metrics
from bot.memory.gate import Evicted
from bot.model.client import Models
from bot.ports.failures import SlackFailure
from bot.settings import Settings
from bot.turns import retries, state
from bot.turns.begin import MAX_ATTEMPTS, begin
from bot.turns.cancellation import Cancellation
from bot.turns.model_requests import ModelRequests
from bot.turns.plans import Plan
from bot.turns.stages import Stages
from bot.turns.state import Ending
from storage.errors import StorageFailure
from storage.outcomes import Outcome
from storage.store import Store
from storage.tables import inbox

# The released labels of the metric for turns. Any other outcome counts as "refused".
_LABELS = {
    **dict.fromkeys((Outcome.ANSWERED, Outcome.WORDED), "answered"),
    **dict.fromkeys((Outcome.STOPPED, Outcome.CALL_INTERRUPTED), "stopped"),
    **dict.fromkeys(
        (Outcome.MODEL_FAILED, Outcome.STEP_LIMIT, Outcome.UNDELIVERED, Outcome.WITHHELD), "failed"
    ),
    **dict.fromkeys((Outcome.GAVE_UP, Outcome.KEPT_CHANGING), "failed"),
    Outcome.PAUSED: "paused",
    Outcome.OVER_BUDGET: "over_budget",
    Outcome.WITHDRAWN: "withdrawn",
}

log = logging.getLogger(__name__)


class Worker:
    def __init__(
        self,
        settings: Settings,
        store: Store,
        models: Models,
        stages: Stages,
        cancellation: Cancellation,
        draining: asyncio.Event,
    ) -> None:
        self._settings = settings
        self._store = store
        self._models = models
        self._stages = stages
        self._cancellation = cancellation
        self._draining = draining
        self._slots = asyncio.Semaphore(settings.max_turns)
        # Last attempts run one at a time, so a question that crashes the process cannot use up another's.
        self._last_attempt = asyncio.Lock()

    async def serve(self, job: inbox.Job) -> None:
        """Raises StorageFailure, after which the lane offers the job again."""
        for pause in retries.pauses():
            ending = await self._take_turn(job, last_try=retries.is_last_try(job, pause))
            if ending == "finished" or not await retries.rest(pause, self._draining):
                return
            found = await self._store.read(inbox.find, job.id)
            if found is None or found.lane != job.lane:
                return
            job = found

    async def _take_turn(self, job: inbox.Job, *, last_try: bool) -> Ending:
        async with AsyncExitStack() as held:
            if job.attempts == MAX_ATTEMPTS - 1:
                await held.enter_async_context(self._last_attempt)
            if job.outcome is None:
                await held.enter_async_context(self._slots)
            if self._draining.is_set():
                return "postponed"
            # An evicted turn keeps its slot, so that its half-written reply is deleted without a wait.
            while (ending := await self._attempt(job, last_try=last_try)) == "evicted":
                pass
            return ending

    async def _attempt(self, job: inbox.Job, *, last_try: bool) -> Ending:
        try:
            plan = await self._store.write(begin, job, self._settings)
        except StorageFailure:
            raise
        except Exception:
            _report(job)
            await self._store.write(state.count_failure, job.id)
            return "failed"
        if plan is None:
            return "finished"
        model = ModelRequests(self._store, self._models, plan.turn, self._settings)
        ending: Ending = "postponed"

        async def end() -> None:
            await self._store.write(state.end, plan.turn, ending, model.spent)

        async with AsyncExitStack() as open_replies:
            try:
                ending = await self._carry_out(plan, model, open_replies, last_try=last_try)
            finally:
                # Before the replies are closed: an erasure waits for this, and must not wait for Slack.
                await (retries.once_stored(end) if ending == "finished" else end())
        return ending

    async def _carry_out(
        self, plan: Plan, model: ModelRequests, open_replies: AsyncExitStack, *, last_try: bool
    ) -> Ending:
        job = plan.turn.job
        try:
            async with self._cancellation.watching(plan.turn.key, job) as running:
                outcome = await self._stages.carry_out(plan, running, model, open_replies)
        except Evicted:
            return "evicted"
        except StorageFailure:
            raise
        except SlackFailure as failure:
            metrics.ERRORS.labels("slack").inc()
            log.warning("could not reply", extra={"lane": job.lane, "code": failure.code})
            return "refused by Slack" if failure.lasting or last_try else "postponed"
        except Exception:
            _report(job)
            return "failed"
        metrics.TURNS.labels(_LABELS.get(outcome, "refused")).inc()
        return "finished"


def _report(job: inbox.Job) -> None:
    metrics.ERRORS.labels("turn").inc()
    log.exception("a turn failed", extra={"lane": job.lane})
