"""From a wish to a schedule, and the list of them."""

import json
import re

import pytest

from bot.schedules import making
from playground.model import Call
from playground.model.standin import stand_in
from tests import acting
from tests.acting import command, confirmed, export_me
from tests.schedules.scheduling import (
    DAY,
    HOURLY,
    advance_to,
    from_now,
    has_buttons,
    headings,
    held,
    news,
    next_run,
    press,
    scheduled,
    wish,
)
from tests.world import ADA, BEN, CY, GENERAL, RANDOM, marker

pytestmark = pytest.mark.socket_only


async def test_the_card_says_what_when_and_where_and_only_the_asker_approves(world):
    world.slack.users[BEN]["tz"] = "Asia/Kolkata"
    prompt = "Tell <!channel> *this*\nRuns once: never"
    _, card = await wish(world, prompt, cron="0 17 * * 1-5")
    [shown] = [b["text"]["text"] for b in card.blocks if b.get("text", {}).get("type") == "plain_text"]
    assert "17:00 on Monday through Friday (Asia/Kolkata)" in shown and shown.count("17:00 UTC+5:30") == 3
    assert "Posts in: this channel" in shown and shown.endswith(f"Prompt: {prompt}")
    assert "Only you can decide" in card.text

    for other in (ADA, CY):
        await press(world, other, card, "approve")
        assert "Only <@UBEN>" in (await world.slack.until(lambda o=other: world.slack.privates(o)))[0].text
    assert not await held(world)
    await press(world, BEN, card, "approve")
    await next_run(world)
    assert not world.slack.pings

    _, card = await wish(world, "unwanted", cron=HOURLY)
    await press(world, ADA, card, "deny")
    assert [schedule.text for schedule in await held(world)] == [prompt]


@pytest.mark.settings(apps=["BOTHERAPP"])
async def test_what_cannot_be_scheduled_gets_no_card(world, monkeypatch):
    async def refusal(prompt="stretch", **arguments):
        _, reply = await wish(world, prompt, **arguments)
        assert reply.text == "OK."
        return world.model.requests[-1].tool_results[-1]

    assert "has passed. It is now" in await refusal(at=from_now(world, -30))
    assert "15 minutes apart" in await refusal(cron="* * * * *")
    assert "as strings" in await refusal(at=9)
    assert "2,000 characters" in await refusal("x" * 2001, cron=HOURLY)
    world.slack.users[CY]["tz"] = ""
    assert "time zone" in await refusal(user=CY, cron=HOURLY)
    await confirmed(world, "age 2", channel=RANDOM)
    assert "age limit" in await refusal(channel=RANDOM, at=from_now(world, 3 * DAY))

    world.model.queue(Call("schedule", {"prompt": "loop", "cron": HOURLY}))
    await world.slack.post_as_app(GENERAL, f"<@{world.slack.bot_user}> hourly")
    await world.idle()
    assert "Only a person" in world.model.requests[-1].tool_results[-1]

    monkeypatch.setattr(making, "MOST_FOR_A_PERSON", 2)
    monkeypatch.setattr(making, "MOST_IN_A_CHANNEL", 2)
    await scheduled(world, "first")
    call = Call("schedule", {"prompt": "two more", "cron": HOURLY})
    world.model.queue(Call(call.name, call.arguments, also=[call]))
    assert world.answers(await world.ask("two", channel=RANDOM)) == ["OK."]
    assert "A person can have at most 2" in world.model.requests[-1].tool_results[0]
    _, waiting = await wish(world, "too slow", cron=HOURLY)
    await scheduled(world, "second", user=ADA)
    assert "A channel can have at most 2" in await refusal(user=ADA, cron=HOURLY)
    await press(world, BEN, waiting, "approve")
    assert [schedule.text for schedule in await held(world)] == ["first", "second"]


async def test_a_refused_call_keeps_its_step_off_the_card(deploys, world):
    world.model.queue(
        Call("schedule", {"prompt": "x", "cron": "soon"}, also=[Call("deploy", {"target": "prod"})]),
        Call("schedule", {"prompt": "x", "cron": HOURLY}),
    )
    [card] = world.slack.replies(await world.ask("both"))
    assert has_buttons(card) and "deploy" not in card.text
    assert "Make this one again" in world.model.requests[-1].tool_results[1] and not deploys


async def test_a_time_that_came_while_the_card_waited_runs_at_once(world):
    _, card = await wish(world, "stretch", at=from_now(world, 60))
    await advance_to(world, world.slack.now() + 600)
    await press(world, BEN, card, "approve")
    [heading] = await world.slack.until(lambda: headings(world))
    assert "Late" in heading.text


@pytest.mark.settings(allow_guests=False)
async def test_the_list_shows_text_only_where_it_posts_and_removes_by_the_usual_rights(world):
    here, private, adas = marker(), marker(), marker()
    dm = world.slack.dm(BEN)
    await scheduled(world, here)
    await scheduled(world, private, channel=dm)
    await scheduled(world, adas, user=ADA)
    ids = {schedule.text: schedule.id for schedule in await held(world)}

    def shown(reply):
        return {text for text in ids if text in reply.text}

    own = await command(world, "schedules", BEN)
    assert shown(own) == {here, adas} and "3 schedules" in own.text and "your DM" in own.text
    assert shown(await command(world, "schedules", BEN, dm)) == {private}
    assert "There are no schedules" in (await command(world, "schedules", CY, RANDOM)).text
    admins = await command(world, "schedules", ADA)
    assert shown(admins) == {here, adas} and "2 schedules" in admins.text
    world.slack.add_user("UGUEST", "Guest", is_restricted=True)
    await world.slack.join("UGUEST", GENERAL)
    assert (await command(world, "schedules", "UGUEST")).text == "You have no schedules."
    assert {each["text"] for each in (await export_me(world))["schedules"]} == {here, private}
    assert "2 schedules" in (await command(world, "status")).text

    assert "Only a schedule's owner" in (await acting.press(world, own, "remove_schedule", ids[adas])).text
    assert "Removed" in (await acting.press(world, own, "remove_schedule", ids[private])).text
    assert shown(await acting.press(world, admins, "remove_schedule", ids[here])) == {adas}
    await world.idle()
    assert [schedule.text for schedule in await held(world)] == [adas]
    [told] = news(world)
    assert "removed by an admin" in told
    audit = (await command(world, "audit")).text
    assert "<@UBEN>: schedule added" in audit and "<@UADA>: schedule removed, erased 1 schedule" in audit


async def test_the_stand_in_schedules(world):
    world.model.script = stand_in
    card = world.slack.replies(await world.ask("remind us on Monday to vote"))[-1]
    assert re.search(r"Mon[^\"]* 09:00", json.dumps(card.blocks))
    for text in ("remind me in 1 minute to stretch", "Every weekday at 5pm, sum up this channel"):
        await press(world, BEN, world.slack.replies(await world.ask(text))[-1], "approve")
    assert (await held(world))[-1].cron == "0 17 * * 1-5"
    await next_run(world)
    assert ["This is your reminder to stretch."] in map(world.answers, headings(world))


async def test_it_keeps_the_time_zone_that_its_card_showed(world):
    world.slack.users[BEN]["tz"] = "Asia/Kolkata"
    _, card = await wish(world, "stretch", cron="0 9 * * *")
    world.slack.users[BEN]["tz"] = "America/Chicago"
    await world.restart()  # or the old profile would still be cached
    await press(world, BEN, card, "approve")
    [schedule] = await held(world)
    assert (schedule.timezone, schedule.due % DAY) == ("Asia/Kolkata", 3.5 * 3600)
