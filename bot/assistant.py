"""Serves the inbox: each kind of job goes to the part that does it."""

import asyncio
import logging
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from functools import partial

from bot import metrics
from bot.forgetting import finish, notice, replay, sent_files, withdrawal
from bot.forgetting.large.recount import recount
from bot.memory.reader import Reader
from bot.model.client import Models
from bot.permissions import Permissions
from bot.ports.failures import SlackFailure
from bot.ports.reading import SlackReader
from bot.ports.writing import SlackWriter
from bot.schedules.runs import Runs, give_up
from bot.settings import Settings
from bot.tools.registry import ToolRegistry
from bot.turns import approvals, credential_warning, retries, stop, thread_status
from bot.turns.cancellation import Cancellation
from bot.turns.stages import Stages
from bot.turns.think import Thinker
from bot.turns.worker import Worker
from storage.store import Store
from storage.tables import channels, inbox
from storage.transaction import Tx

SendReceipt = Callable[[finish.Receipt], Awaitable[None]]

log = logging.getLogger(__name__)


@asynccontextmanager
async def serving_inbox(
    settings: Settings,
    store: Store,
    models: Models,
    reader: Reader,
    slack: SlackReader,
    writer: SlackWriter,
    tool_registry: ToolRegistry,
    permissions: Permissions,
    send_receipt: SendReceipt,
    notifier: notice.Notifier,
    runs: Runs,
) -> AsyncIterator[None]:
    """Leaving it lets running turns finish for `drain_seconds`. The rest run again at the next start."""
    async with AsyncExitStack() as resources:
        cancellation, draining = Cancellation(store), asyncio.Event()
        resources.callback(asyncio.create_task(cancellation.run()).cancel)
        stages = Stages(
            settings,
            store,
            reader,
            slack,
            writer,
            Thinker(settings, store, tool_registry, permissions),
            tool_registry,
        )
        worker = Worker(settings, store, models, stages, cancellation, draining)

        async def serve(job: inbox.Job) -> None:
            tell = partial(_tell, store, job, draining)
            match job.kind:
                case "erasure":
                    await finish.finish_erasures(store)
                case "recount":
                    await recount(store, job.id, notifier.readable)
                case "receipt":
                    await tell(partial(finish.confirm, store, writer, send_receipt, notifier.readable, job))
                case "notice":
                    if await store.write(notice.close, job.id):
                        await tell(partial(notice.deliver, store, notifier, job.id))
                case "withdrawal":
                    await tell(partial(withdrawal.carry_out, store, writer, notifier, job.id))
                case "discard":
                    await tell(partial(sent_files.delete_discarded, store, writer, job))
                case "card":
                    await tell(partial(approvals.update_card, store, writer, job))
                case "status":
                    await tell(partial(thread_status.update, store, writer, job))
                case "stop":
                    await tell(partial(stop.confirm, store, writer, job))
                case "warning":
                    await tell(partial(credential_warning.deliver, writer, job))
                case "run":
                    await tell(partial(runs.start, job.id), take_out=give_up)
                case "schedule news":
                    await tell(partial(runs.tell_owner, job))
                case _:
                    await replay.before_a_turn(store)
                    await worker.serve(job)

        await store.write(channels.make_all_due)  # the operator's limits may have changed
        await store.lanes.start(serve)
        try:
            yield
        finally:
            draining.set()
            await store.lanes.stop(settings.drain_seconds)


async def _tell(
    store: Store,
    job: inbox.Job,
    draining: asyncio.Event,
    tell: Callable[[], Awaitable[None]],
    take_out: Callable[[Tx, inbox.Job], object] = lambda tx, job: inbox.remove(tx, job.id),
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
    await retries.once_stored(lambda: store.write(take_out, job))
