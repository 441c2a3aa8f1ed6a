"""One replica at a time trims and sweeps."""

import asyncio

import pytest

from handlers.service import running_bot
from storage.opening import open_store
from storage.tables import gaps
from tests.world import marker


async def do_chores(bot):
    for name in ("trim", "sweep"):
        job = bot.scheduler.get_job(name)
        await job.func(*job.args, **job.kwargs)


@pytest.mark.settings(keep=2)
async def test_the_newest_replica_trims_and_sweeps_and_the_other_does_once_it_is_alone(world):
    first, second, third = marker(), marker(), marker()
    async with running_bot(world.settings()) as newest:
        await world.ask(first)
        await world.ask(second)
        await do_chores(newest)
        assert not world.on_disk(first)

        await world.ask(third)
        await newest.downtime.note_gap()
        listings = len(world.slack.calls_to("conversations.replies"))
        await do_chores(world.bot)
        assert world.on_disk(second) and len(world.slack.calls_to("conversations.replies")) == listings
    await do_chores(world.bot)
    assert not world.on_disk(second) and len(world.slack.calls_to("conversations.replies")) > listings


async def test_a_chore_writes_nothing_more_once_another_replica_leads(postgres, tmp_path):
    async def chore():
        await old.write(gaps.note, lossy=True)
        noted.append(await old.read(gaps.state))
        await new.lanes.start(asyncio.sleep)
        await old.write(gaps.note, lossy=True)

    noted = []
    async with (
        open_store(tmp_path, postgres.url, owner=True) as old,
        open_store(tmp_path, postgres.url, owner=True) as new,
    ):
        await old.lanes.start(asyncio.sleep)
        await old.lanes.lead(chore)
        assert noted == [await new.read(gaps.state)]
        await asyncio.gather(old.lanes.stop(0), new.lanes.stop(0))
