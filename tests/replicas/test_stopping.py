"""A replica that is told to stop does stop."""

import asyncio
from contextlib import suppress

from procrastinate.manager import JobManager


async def test_it_stops_though_the_queue_loses_a_cancellation(stopped_world, monkeypatch):
    listen, listening = JobManager.listen_for_jobs, asyncio.Event()

    async def deaf_once(manager, **options):
        if not listening.is_set():
            listening.set()
            with suppress(asyncio.CancelledError):
                await asyncio.Event().wait()
        await listen(manager, **options)

    monkeypatch.setattr(JobManager, "listen_for_jobs", deaf_once)
    await stopped_world.start()
    await asyncio.wait_for(listening.wait(), 20)
    await asyncio.wait_for(stopped_world.stop(), 20)
    assert stopped_world.bot is None
