"""Every replica fires schedules, and each run is answered once."""

import asyncio

import pytest

from bot.schedules.firing import fire_due
from handlers.service import running_bot
from playground.model import Call
from tests.replicas.pair import asker, running_pair
from tests.schedules.scheduling import HOURLY, headings, held, scheduled, set_clock
from tests.world import BEN


async def test_two_replicas_that_fire_at_once(world):
    for prompt in ("one", "two", "three"):
        await scheduled(world, prompt)
    due = max(schedule.due for schedule in await held(world))
    async with running_bot(world.settings()) as other:
        world.slack.clock_offset = due + 5 - world.slack.now()
        await other.reconciler.note_listening(world.slack.clock_offset)
        await asyncio.gather(*(fire_due(bot.store, world.settings()) for bot in (world.bot, other) * 2))
        await world.idle()
    assert [world.answers(heading) for heading in headings(world)] == [["OK."]] * 3


@pytest.mark.long
async def test_the_survivor_answers_under_the_heading_that_the_other_posted(stopped_world):
    world, slack = stopped_world, stopped_world.slack
    async with running_pair(world) as pair:
        world.model.queue(Call("schedule", {"prompt": "stretch", "cron": HOURLY}))
        await slack.click(BEN, slack.replies(await pair.ask("every hour"))[-1], "approve")
        await pair.idle()
        [(due,)] = pair.database.sql("SELECT due FROM schedules")
        with slack.hold("chat.postMessage", "after", times=1) as posting:
            with pair.only(pair.a):
                await set_clock(world, due + 5)
                await posting.arrived()
            await pair.a.kill()
        await pair.idle(timeout=60)
        assert [world.answers(heading) for heading in headings(world)] == [["OK."]]
        assert asker(world.model.requests[-1]) == "b"
