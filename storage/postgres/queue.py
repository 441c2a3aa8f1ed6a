"""Which replica holds which lane. Each is a procrastinate job with the lane as its lock, and no arguments.

Its job manager is used without its worker, which stops for good when the database restarts.
"""

import asyncio
import secrets
from collections.abc import Callable, Collection
from contextlib import suppress
from typing import Any, NamedTuple

from procrastinate import PsycopgConnector
from procrastinate.exceptions import AlreadyEnqueued, ConnectorException
from procrastinate.jobs import Job, Status
from procrastinate.manager import JobManager
from psycopg import AsyncConnection
from psycopg_pool import AsyncConnectionPool
from sqlalchemy import text

from storage.transaction import Tx

RETRY_SECONDS = 1

QueueFailure = ConnectorException

BEAT = "UPDATE procrastinate_workers SET last_heartbeat = now() WHERE id = %(worker)s RETURNING id"
HELD = text("SELECT EXISTS (SELECT FROM procrastinate_jobs WHERE id = :job AND worker_id = :worker)")
NEWEST = text("SELECT max(id) FROM procrastinate_workers")

# A replica's queue connections carry a name of its own. Unlike a heartbeat, and like its socket to Slack,
# they last while the process is frozen and end when it is killed.
PRESENT_REPLICAS = text("""
    SELECT count(DISTINCT application_name) FROM pg_stat_activity
    WHERE datname = current_database() AND application_name ~ ' replica [0-9a-f]{8}$'
""")


class Hold(NamedTuple):
    """A takeover deletes the job and makes a new one, so a hold that is lost never becomes good again."""

    lane: str
    job: int
    worker: int

    def is_good(self, tx: Tx) -> bool:
        return bool(tx.connection.scalar(HELD, {"job": self.job, "worker": self.worker}))


class Queue:
    """On connections of its own, so that a busy store delays no heartbeat. Methods raise QueueFailure."""

    def __init__(self, parameters: dict[str, Any], takeover_seconds: float) -> None:
        self._takeover_seconds = takeover_seconds
        name = f"{parameters['application_name'][:40]} replica {secrets.token_hex(4)}"
        self._pool = AsyncConnectionPool(
            kwargs=parameters | {"application_name": name},
            min_size=1,
            max_size=2,
            open=False,
            timeout=3,
            reconnect_timeout=RETRY_SECONDS,  # or its pauses would grow with the length of an outage
            configure=_configure,
        )
        self._connector = PsycopgConnector()
        self._jobs = JobManager(self._connector)
        self._worker = 0

    async def open(self) -> None:
        await self._pool.open()
        await self._connector.open_async(self._pool)

    async def close(self) -> None:
        with suppress(QueueFailure):
            await self._jobs.unregister_worker(self._worker)
        await self._pool.close()

    async def beat(self) -> None:
        """A replica that is new, or was given up for dead, joins under a new number."""
        if not await self._connector.execute_query_all_async(BEAT, worker=self._worker):
            self._worker = await self._jobs.register_worker()

    def leads(self, tx: Tx) -> bool:
        """Whether this replica does the chores. The newest does, since it has the newest settings."""
        return bool(tx.connection.scalar(NEWEST) == self._worker)

    async def offer(self, lane: str) -> None:
        with suppress(AlreadyEnqueued):
            await self._jobs.defer_job_async(
                Job(queue="lanes", task_name="lane", lock=lane, queueing_lock=lane)
            )

    async def take(self) -> Hold | None:
        job = await self._jobs.fetch_job(None, self._worker)
        return Hold(job.lock, job.id, self._worker) if job and job.lock and job.id else None

    async def release(self, job: int) -> None:
        with suppress(QueueFailure):  # it was taken over, or `tidy` will find it
            await self._jobs.finish_job_by_id_async(job, Status.SUCCEEDED, delete_job=True)

    async def tidy(self, running: Collection[int]) -> set[str | None]:
        """Frees the lanes of stalled replicas, and those that this one holds but no longer runs.

        Returns the lanes that are still offered or held.
        """
        await self._jobs.prune_stalled_workers(self._takeover_seconds)
        lanes = set()
        for job in await self._jobs.list_jobs_async():
            is_forsaken = job.worker_id is None or (job.worker_id == self._worker and job.id not in running)
            if job.id and job.status == Status.DOING.value and is_forsaken:
                await self.release(job.id)
            else:
                lanes.add(job.lock)
        return lanes

    async def listen(self, on_offer: Callable[[], None]) -> None:
        async def notice(**_: object) -> None:
            on_offer()

        while True:
            with suppress(QueueFailure):
                await self._jobs.listen_for_jobs(on_notification=notice)
            await asyncio.sleep(RETRY_SECONDS)


async def _configure(connection: AsyncConnection[Any]) -> None:
    await connection.set_autocommit(True)  # so that a frozen replica keeps no row locked
