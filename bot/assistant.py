"""Puts the bot's parts together, and serves the inbox for as long as it is open."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass

from bot import approvals, metrics
from bot.memory import eraser
from bot.memory.downtime import Downtime
from bot.model import Models
from bot.ports import Directory, SlackFailure, Voice
from bot.settings import Settings
from bot.tools.toolbox import Toolbox, open_toolbox
from bot.turns.runner import MAX_PAUSE_SECONDS, Turns
from bot.turns.thinking import Thinker
from bot.turns.watch import Watch
from storage import channels, inbox
from storage.store import Store

SendReceipt = Callable[[eraser.Receipt], Awaitable[None]]

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Assistant:
    toolbox: Toolbox
    downtime: Downtime


@asynccontextmanager
async def open_assistant(
    settings: Settings, store: Store, directory: Directory, voice: Voice, send_receipt: SendReceipt
) -> AsyncIterator[Assistant]:
    """Leaving it lets running turns finish for `drain_seconds`. The rest run again at the next start."""
    async with AsyncExitStack() as resources:
        models = Models(settings)
        resources.push_async_callback(models.aclose)
        downtime = Downtime(store, directory)
        resources.push_async_callback(downtime.close)
        toolbox = await resources.enter_async_context(open_toolbox(settings, downtime))
        watch = Watch(store)
        resources.callback(asyncio.create_task(watch.run()).cancel)
        thinker = Thinker(settings, store, directory, models, toolbox, downtime)
        turns = Turns(settings, store, directory, voice, thinker, watch)

        async def serve(job: inbox.Job) -> None:
            if job.kind == "erasure":
                await eraser.finish_erasures(store)
            elif job.kind == "receipt":
                await _tell(store, job, settings, eraser.confirm(store, voice, send_receipt, job))
            elif job.kind == "card":
                await _tell(store, job, settings, approvals.settle_card(store, voice, job))
            else:
                await turns.serve(job)

        await downtime.note_gap()
        await store.write(channels.make_all_due)  # the operator's limits may have changed
        await store.lanes.start(serve)
        try:
            yield Assistant(toolbox, downtime)
        finally:
            turns.draining = True
            await store.lanes.stop(settings.drain_seconds)


async def _tell(store: Store, job: inbox.Job, settings: Settings, telling: Awaitable[None]) -> None:
    """Finishes a job that only tells Slack something, unless trying again may help."""
    try:
        await telling
    except SlackFailure as failure:
        metrics.ERRORS.labels("slack").inc()
        log.warning("could not tell Slack", extra={"lane": job.lane, "code": failure.code})
        age = time.time() - job.received_at
        if not failure.lasting and age < settings.stale_seconds:
            await asyncio.sleep(min(age / 4, MAX_PAUSE_SECONDS))
            return
    await store.write(inbox.remove, job.id)
