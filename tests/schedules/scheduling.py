"""Making schedules as a person does, and a clock that tests can move."""

from datetime import UTC, datetime

from bot.schedules.firing import fire_due
from playground.model import Call
from storage.tables import schedules
from tests.world import BEN, CY, GENERAL, RANDOM

HOUR, DAY = 3600, 86_400
HOURLY = "0 * * * *"


def from_now(world, seconds):
    return datetime.fromtimestamp(world.slack.now() + seconds, UTC).isoformat(timespec="seconds")


def has_buttons(message):
    return any(block["type"] == "actions" for block in message.blocks)


async def wish(world, prompt, user=BEN, channel=GENERAL, thread=None, text="do it later", **when):
    """Returns the question, and the bot's last message after it, which is the card if there is one."""
    world.model.queue(Call("schedule", {"prompt": prompt, **when}))
    question = await world.ask(text, user=user, channel=channel, thread=thread)
    return question, world.slack.replies(question)[-1]


async def press(world, user, message, button):
    await world.slack.click(user, message, button)
    await world.idle()


async def scheduled(world, prompt, user=BEN, at=None, cron=HOURLY, **where):
    """Returns the message that asked for it."""
    question, card = await wish(world, prompt, user, **where, **({"at": at} if at else {"cron": cron}))
    await press(world, user, card, "approve")
    assert world.model.requests[-1].tool_results[-1].startswith("Scheduled.")
    return question


async def held(world):
    return await world.bot.store.read(schedules.of)


async def set_clock(world, at):
    """Schedules go by Slack's clock, which a bot learns from any event. It only moves forwards."""
    world.slack.clock_offset += max(at - world.slack.now(), 0)
    await world.slack.join(CY, RANDOM)


async def advance_to(world, at):
    """Returns once all that is due by then has been answered. It spares the test the scheduler's tick."""
    await set_clock(world, at)
    await world.bot.reconciler.note_listening(world.slack.clock_offset)
    await fire_due(world.bot.store, world.settings())
    await world.idle()


async def next_run(world, channel=GENERAL):
    """Moves on to the schedule that is due first, and returns the heading of its run, if there is one."""
    before = len(headings(world, channel))
    await advance_to(world, min(schedule.due for schedule in await held(world)) + 5)
    return next(iter(headings(world, channel)[before:]), None)


def headings(world, channel=GENERAL):
    return [m for m in world.slack.messages(channel) if m.text.startswith("Scheduled by")]


def news(world, user=BEN):
    return [m.text for m in world.slack.messages(world.slack.dm(user)) if m.text.startswith("Your <")]
