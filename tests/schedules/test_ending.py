"""A schedule outlives trimming. When it ends, its prompt leaves the files and later prompts."""

import pytest

from playground.model import Call
from tests.acting import confirmed, forget_by_shortcut
from tests.schedules.scheduling import (
    DAY,
    HOURLY,
    advance_to,
    has_buttons,
    headings,
    held,
    news,
    next_run,
    press,
    scheduled,
    set_clock,
)
from tests.world import ADA, BEN, CY, GENERAL, RANDOM, marker

pytestmark = [pytest.mark.socket_only, pytest.mark.settings(keep=2)]


async def trimmed_and_run(world, secret, answer="Done.", **more):
    """Only the schedule and its run hold the secret. Returns the message that asked, and the heading."""
    asked = await scheduled(world, secret, **more)
    world.model.queue(answer)
    heading = await next_run(world)
    await world.trim()
    assert len(await held(world)) == 1 and world.on_disk(secret)
    return asked, heading


async def gone(world, *texts):
    await world.slack.until(lambda: not any(map(world.on_disk, texts)))
    await world.idle()
    assert not await held(world)


@pytest.mark.long
async def test_it_goes_with_its_message_or_what_its_answer_read_and_takes_its_runs(world):
    async def while_down(message):
        await world.stop()
        await world.slack.delete(message, deliver=False)
        await world.start()

    ways = {
        "deleted": lambda asked, read: world.slack.delete(asked),
        "narrowly": lambda asked, read: forget_by_shortcut(world, asked, rule="narrow"),
        "its answer": lambda asked, read: world.slack.delete(world.slack.replies(asked)[-1]),
        "what it read": lambda asked, read: world.slack.delete(read),
        "while down": lambda asked, read: while_down(asked),
        "what it read, while down": lambda asked, read: while_down(read),
        "its author": lambda asked, read: confirmed(world, "forget me", CY),
    }
    for way in ways.values():
        secret, reworded = marker(), marker()
        read = await world.slack.post(CY, GENERAL, "the plan")
        asked, heading = await trimmed_and_run(world, secret, reworded, thread=read)
        await way(asked, read)
        await gone(world, secret, reworded)
        world.model.queue(Call("read_slack", {"link": world.slack.permalink(heading)}))
        await world.ask("what was that?", thread=heading)
        assert secret not in world.prompt and reworded not in world.prompt
    assert len(news(world)) == len(ways) - 1  # not after the owner's own forget, which has a receipt


async def test_a_run_waits_for_the_check_after_an_outage(world):
    asked = await scheduled(world, secret := marker())
    [schedule] = await held(world)
    await world.stop()
    await world.slack.delete(asked, deliver=False)
    world.slack.fail("conversations.replies", "internal_error", times=3)
    await world.start()
    await set_clock(world, schedule.due + 5)
    await gone(world, secret)
    assert not headings(world)


@pytest.mark.settings(keep=200)
async def test_forgetting_it_reaches_who_recalled_a_run_and_can_delete_the_headings(world):
    asked = await scheduled(world, f"feed the walrus {(secret := marker())}")
    heading = await next_run(world)
    world.model.queue(Call("recall", {"query": "walrus"}), echo := marker())
    await world.ask("what about it?", user=CY)
    assert secret in world.prompt
    await forget_by_shortcut(world, asked, withdraw=True)
    await gone(world, secret, echo)
    assert heading.deleted or heading.subtype == "tombstone"


async def test_deleting_a_run_or_what_it_read_leaves_the_schedule(world):
    _, heading = await trimmed_and_run(world, "hourly", answer := marker())
    await world.delete(heading)
    assert not world.on_disk(answer)
    said = await world.slack.post(CY, GENERAL, "oops")
    world.model.queue(Call("summarize", {"scope": "channel"}), "Oops.", answer)
    await next_run(world)
    await world.delete(said)
    assert not world.on_disk(answer) and await next_run(world)


async def test_an_edit_of_what_it_read_ends_it_only_if_it_quotes_that(world):
    secret = marker()
    read = await world.slack.post(CY, GENERAL, f"renew {secret} at the kiosk")
    await trimmed_and_run(world, f"Remind me of {secret}", thread=read)
    await world.slack.edit(read, f"renew {secret} at the office")
    await world.idle()
    assert await held(world)
    await world.slack.edit(read, "renew it at the office")
    await gone(world, secret)


@pytest.mark.settings(keep=200)
async def test_regenerate_keeps_it_and_an_edit_replaces_it(world):
    secret = marker()
    asked = await scheduled(world, secret, text="at nine")
    world.model.queue(answer := marker())
    await next_run(world)
    world.model.queue(Call("schedule", {"prompt": "again", "cron": HOURLY}))
    await press(world, BEN, world.slack.replies(asked)[-1], "regenerate")
    assert [schedule.text for schedule in await held(world)] == [secret] and world.on_disk(answer)
    await world.delete(asked)
    await gone(world, secret, answer)

    asked = await scheduled(world, secret, text="at nine")
    world.model.queue(Call("schedule", {"prompt": "at ten", "cron": HOURLY}))
    await world.slack.edit(asked, f"<@{world.slack.bot_user}> at ten")
    await gone(world, secret)
    card = world.slack.replies(asked)[-1]
    assert "was edited" in news(world)[-1] and has_buttons(card)
    await press(world, BEN, card, "approve")
    assert [schedule.text for schedule in await held(world)] == ["at ten"]


async def test_it_ends_with_the_age_limit(world):
    world.slack.clock_offset = -2 * DAY
    await world.restart(stale_seconds=3 * DAY)
    await scheduled(world, secret := marker(), cron="0 0 1 1 *")
    await confirmed(world, "age 3")
    assert await held(world)
    assert "1 schedule" in (await confirmed(world, "age 1")).text
    await gone(world, secret)
    assert "age limit" in news(world)[0]

    world.slack.clock_offset = 0
    await scheduled(world, secret)
    await advance_to(world, world.slack.now() + DAY + 5)  # with no trim since
    assert not headings(world) and not await held(world)


async def test_it_ends_when_its_owner_or_the_bot_leaves(world):
    slack = world.slack

    async def unheard(change, then):
        change()
        await then()

    def restore():
        slack.users[BEN]["deleted"] = False
        slack.channels[GENERAL].members = [ADA, BEN, CY, slack.bot_user]

    changes = [
        lambda: slack.channels[GENERAL].members.remove(BEN),
        lambda: slack.users[BEN].update(deleted=True),
        lambda: slack.channels[GENERAL].members.remove(slack.bot_user),
    ]
    ways = [lambda: slack.leave(BEN, GENERAL), lambda: unheard(changes[0], world.restart)]
    ways += [lambda: slack.emit(slack.event("user_change", user=slack.users[BEN] | {"deleted": True}))]
    ways += [lambda change=change: unheard(change, lambda: next_run(world)) for change in changes]
    for way in ways:
        await trimmed_and_run(world, secret := marker())
        runs = len(headings(world))
        await slack.leave(CY, GENERAL)
        await slack.join(BEN, RANDOM)
        await slack.leave(BEN, RANDOM)
        assert await held(world)
        await way()
        await gone(world, secret)
        assert len(headings(world)) == runs
        restore()
