"""SIGTERM lets running turns finish for the stated time, and leaves the rest to the next start."""

import asyncio
import signal
import time

from tests.crashes.staging import answer_to, half_written, idle, unfinished
from tests.world import RANDOM

DRAIN_SECONDS = 3


async def test_sigterm_drains_for_the_stated_time_and_loses_nothing(world, bot):
    await bot.start(drain_seconds=DRAIN_SECONDS)
    go_on = asyncio.Event()
    quick = await half_written(world, "quick", until=go_on)
    await world.mention("queued", thread=quick)
    endless = await half_written(world, "endless", channel=RANDOM)

    signalled = time.monotonic()
    bot.signal(signal.SIGTERM)
    await world.slack.until(lambda: not world.slack.connections)
    meanwhile = await world.mention("meanwhile", wait=False)
    go_on.set()
    assert await bot.ended() == 0
    assert time.monotonic() - signalled >= DRAIN_SECONDS
    assert world.answers(quick)[0] == answer_to("quick")
    assert world.answers(endless) == ["Re:"] and not unfinished(world)
    assert [line for line in bot.logs if line["level"] != "info"] == []

    await bot.start(drain_seconds=3600)
    await idle(world)
    assert world.answers(quick) == [answer_to("quick"), answer_to("queued")]
    assert world.answers(endless) == [answer_to("endless")]
    assert world.answers(meanwhile) == [answer_to("meanwhile")]
    assert world.model.script.asked == {"quick": 1, "queued": 1, "endless": 2, "meanwhile": 1}

    # A job that only waits for Slack to come back is no reason to stay.
    for method in ("chat.startStream", "conversations.replies"):
        world.slack.fail(method, 503, times=None)
    await world.mention("during an outage")
    await bot.until(lambda: "could not reply" in bot.output)
    assert await bot.terminate() == 0
