"""A run is answered once, wherever the process dies."""

from playground.model import Call
from tests.crashes.staging import answer_to, ask, idle, rows, stalling, unfinished
from tests.schedules.scheduling import HOURLY, headings, set_clock
from tests.world import BEN


async def test_a_run_is_answered_once_across_kills(world, bot):
    slack = world.slack
    await bot.start()
    question = await ask(world, "every hour", Call("schedule", {"prompt": "stretch", "cron": HOURLY}))
    await idle(world)
    await slack.click(BEN, slack.replies(question)[-1], "approve")
    await idle(world)
    [(due,)] = rows(world, "SELECT due FROM schedules")

    # Slack has the heading, and the store does not know it.
    with slack.hold("chat.postMessage", "after", times=1) as posting:
        await set_clock(world, due + 5)
        await posting.arrived()
        await bot.kill()
    world.model.script.plans["stretch"].append(stalling("Half of it", after=1))
    await bot.start()
    [heading] = headings(world)
    await slack.until(lambda: slack.replies(heading))
    await bot.kill()
    await bot.start()
    await idle(world)

    assert headings(world) == [heading] and world.answers(heading) == [answer_to("stretch")]
    assert rows(world, "SELECT due FROM schedules") == [(due + 3600,)] and not unfinished(world)
