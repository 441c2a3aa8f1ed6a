"""Takes a question's job from its lane to one finished reply, however often it is interrupted."""

import asyncio
import logging
from contextlib import AsyncExitStack
from typing import Literal

from bot import metrics
from bot.memory.gate import Evicted
from bot.ports import SlackFailure, SlackWriter
from bot.turns import retries, state
from bot.turns.cancellation import Watch, Watched
from bot.turns.deliver import Answering
from bot.turns.prepare import Thinker
from bot.turns.state import MAX_ATTEMPTS, Turn
from storage.errors import StorageFailure
from storage.tables import inbox

# Only "failed" counts against the question. "postponed" is Slack's fault, or a shutdown.
Ending = Literal["finished", "evicted", "postponed", "failed"]

log = logging.getLogger(__name__)


class Turns:
    def __init__(self, thinker: Thinker, voice: SlackWriter, watch: Watch, draining: asyncio.Event) -> None:
        self._thinker = thinker
        self._store = thinker.store
        self._voice = voice
        self._watch = watch
        self._draining = draining
        self._slots = asyncio.Semaphore(thinker.settings.max_turns)
        self._last_attempt = asyncio.Lock()  # one at a time, so that a deadly question takes no other along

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
            if job.closing is None:
                await held.enter_async_context(self._slots)
            if self._draining.is_set():
                return "postponed"
            # An evicted turn keeps its slot: what it has posted must not wait in the queue to be removed.
            while (ending := await self._attempt(job, last_try=last_try)) == "evicted":
                pass
            return ending

    async def _attempt(self, job: inbox.Job, *, last_try: bool) -> Ending:
        try:
            turn = await self._store.write(state.begin, job, self._thinker.settings)
        except StorageFailure:
            raise
        except Exception:
            _report(job)
            await self._store.write(state.count_failure, job.id)
            return "failed"
        if turn is None:
            return "finished"
        ending: Ending = "postponed"
        async with AsyncExitStack() as replying:
            with self._watch.over(turn.reader, job.id) as watched:
                try:
                    ending = await self._answer(turn, watched, replying, last_try=last_try)
                finally:
                    # Before the reply is closed: an erasure waits for this, and must not wait for Slack.
                    await self._end(turn, ending)
        return ending

    async def _answer(
        self, turn: Turn, watched: Watched, replying: AsyncExitStack, *, last_try: bool
    ) -> Ending:
        answering = Answering(turn, self._thinker, self._voice, self._watch, watched, replying)
        try:
            async with asyncio.timeout(None) as watched.whole:
                metrics.TURNS.labels(await answering.run()).inc()
        except Evicted:
            return "evicted"
        except StorageFailure:
            raise
        except SlackFailure as failure:
            metrics.ERRORS.labels("slack").inc()
            log.warning("could not reply", extra={"lane": turn.job.lane, "code": failure.code})
            if not (failure.lasting or last_try):
                return "postponed"
            return "finished" if turn.plan == "deliver" else "failed"
        except Exception:
            if watched.whole and watched.whole.expired():
                return "evicted"
            _report(turn.job)
            return "failed"
        return "finished"

    async def _end(self, turn: Turn, ending: Ending) -> None:
        finished = ending == "finished"

        async def end() -> None:
            await self._store.write(state.end, turn, finished=finished, failed=ending == "failed")

        await (retries.once_stored(end) if finished else end())


def _report(job: inbox.Job) -> None:
    metrics.ERRORS.labels("turn").inc()
    log.exception("a turn failed", extra={"lane": job.lane})
