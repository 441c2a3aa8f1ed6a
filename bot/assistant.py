"""Puts the bot's parts together, and serves the inbox for as long as it is open."""

import asyncio
import logging
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from functools import partial

from bot import metrics
from bot.forgetting import finish
from bot.memory.reader import Reader
from bot.memory.reconcile import Reconciler
from bot.model import Models
from bot.ports import SlackFailure, SlackReader, SlackWriter
from bot.settings import Settings
from bot.tools.toolbox import Toolbox, open_toolbox
from bot.turns import approvals, retries
from bot.turns.cancellation import Watch
from bot.turns.prepare import Thinker
from bot.turns.worker import Turns
from storage.store import Store
from storage.tables import channels, inbox

SendReceipt = Callable[[finish.Receipt], Awaitable[None]]

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Assistant:
    toolbox: Toolbox
    reconciler: Reconciler
    reader: Reader


@asynccontextmanager
async def open_assistant(
    settings: Settings, store: Store, directory: SlackReader, voice: SlackWriter, send_receipt: SendReceipt
) -> AsyncIterator[Assistant]:
    """Leaving it lets running turns finish for `drain_seconds`. The rest run again at the next start."""
    async with AsyncExitStack() as resources:
        models = Models(settings)
        resources.push_async_callback(models.aclose)
        downtime = Reconciler(store, directory)
        resources.push_async_callback(downtime.close)
        toolbox = await resources.enter_async_context(open_toolbox(settings, downtime))
        watch = Watch(store)
        resources.callback(asyncio.create_task(watch.run()).cancel)
        thinker = Thinker(settings, store, directory, models, toolbox, downtime)
        draining = asyncio.Event()
        turns = Turns(thinker, voice, watch, draining)

        async def serve(job: inbox.Job) -> None:
            if job.kind == "erasure":
                await finish.finish_erasures(store)
            elif job.kind == "receipt":
                await _tell(store, job, draining, partial(finish.confirm, store, voice, send_receipt, job))
            elif job.kind == "card":
                await _tell(store, job, draining, partial(approvals.settle_card, store, voice, job))
            else:
                await turns.serve(job)

        await downtime.note_gap()
        await store.write(channels.make_all_due)  # the operator's limits may have changed
        await store.lanes.start(serve)
        try:
            yield Assistant(toolbox, downtime, Reader(store, downtime))
        finally:
            draining.set()
            await store.lanes.stop(settings.drain_seconds)


async def _tell(
    store: Store, job: inbox.Job, draining: asyncio.Event, tell: Callable[[], Awaitable[None]]
) -> None:
    """Finishes a job that only tells Slack something, for as long as trying again may help."""
    for pause in retries.pauses():
        try:
            await tell()
            break
        except SlackFailure as failure:
            metrics.ERRORS.labels("slack").inc()
            log.warning("could not tell Slack", extra={"lane": job.lane, "code": failure.code})
            if failure.lasting or retries.is_last_try(job, pause):
                break
        if not await retries.rest(pause, draining):
            return
    await retries.once_stored(lambda: store.write(inbox.remove, job.id))
