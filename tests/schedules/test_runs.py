"""What happens when a schedule is due."""

import asyncio
from datetime import datetime

import pytest
from sqlalchemy import func, select

from bot.schedules import ending, runs
from bot.turns import retries
from playground.model import Call, Say
from storage import schema
from storage.tables import inbox
from tests.acting import command, confirmed, forget_by_shortcut
from tests.schedules.scheduling import (
    DAY,
    HOUR,
    HOURLY,
    advance_to,
    from_now,
    headings,
    held,
    news,
    next_run,
    press,
    scheduled,
)
from tests.sending.extras import kinds, live_files
from tests.world import ADA, BEN, CY, GENERAL, RANDOM, marker

pytestmark = pytest.mark.socket_only


async def test_a_reminder_comes_by_itself_and_its_thread_goes_on(deploys, world):
    await world.ask("an earlier question")
    await scheduled(world, "Remind me to stretch", at=from_now(world, 3))
    world.model.script = lambda request: "Stretch!"
    [heading] = await world.slack.until(lambda: headings(world))
    await world.idle()
    assert (
        heading.text.startswith("Scheduled by <@UBEN>\nRemind me to stretch") and "Late" not in heading.text
    )
    assert world.answers(heading) == ["Stretch!"] and not await held(world)
    [(_, aside), (_, question)] = world.said
    assert "scheduled run" in aside and "due now" in aside and question == "Ben: Remind me to stretch"
    assert not {"schedule", "deploy"} & set(world.model.requests[-1].tools)

    await world.restart()  # the check after an outage finds no message of Ben's there
    await press(world, BEN, world.slack.replies(heading)[-1], "regenerate")
    assert not heading.deleted and world.answers(heading) == ["Stretch!"]
    assert "schedule" not in world.model.requests[-1].tools
    await world.slack.post(BEN, GENERAL, "again in an hour", thread=heading)
    await world.idle()
    assert [text for _, text in world.said] == [
        "Ben: Remind me to stretch",
        "Stretch!",
        "Ben: again in an hour",
    ]
    assert "schedule" in world.model.requests[-1].tools
    await world.ask("a new thread")
    assert "Remind me" not in world.prompt


async def test_a_run_sums_up_its_channel_within_the_budget_and_leaves_nothing_behind(world):
    await scheduled(world, "Sum up this channel")
    await world.slack.post(CY, GENERAL, "we ship on Friday")
    world.model.queue(
        Call("schedule", {"prompt": "more", "cron": HOURLY}),
        Call("remember", {"quote": "Sum up"}),
        Call("summarize", {"scope": "channel"}),
        "Friday.",
        "You ship on Friday.",
    )
    assert world.answers(await next_run(world)) == ["You ship on Friday."]
    assert "we ship on Friday" in world.model.requests[-2].text
    no_tool, no_note, _ = world.model.requests[-1].tool_results
    assert "no such tool" in no_tool and "Not noted" in no_note

    await command(world, "set budget 1000")
    asked = len(world.model.requests)
    await world.bot.store.write(
        lambda tx: tx.connection.execute(schema.usage.update().values(input_tokens=1000))
    )
    [answer] = world.answers(await next_run(world))
    assert "budget" in answer and len(world.model.requests) == asked


async def test_a_run_is_told_how_to_reach_a_table_and_what_it_sends_goes_with_its_schedule(world):
    file = await world.slack.upload("sales.csv", b"region,amount\nNorth,3\nSouth,4\n")
    await world.slack.post(CY, GENERAL, "figures", files=[file])
    asked = await scheduled(world, "Chart sales.csv and send it")
    assert "You cannot change or remove" in world.model.requests[-1].tool_results[-1]
    chart = Call("chart", {"title": "Sales", "sql": "FROM sales"})
    both = Call("send_file", {"name": "out.csv", "sql": "FROM sales"}, also=[chart])
    world.model.queue(chart, Call("read_slack", {}), both, "Here.")
    heading = await next_run(world)
    assert "`read_slack`" in world.model.requests[-1].tool_results[0]
    assert kinds(world, heading) == ["chart", "file", "text"]
    await forget_by_shortcut(world, asked, withdraw=True)
    assert not kinds(world, heading) and not live_files(world)


async def test_in_a_dm_it_leaves_the_conversation_alone(world):
    dm = world.slack.dm(BEN)
    await scheduled(world, "Remind me to stretch", channel=dm, text="my cat is Tom")
    world.model.queue("Stretch!")
    assert world.answers(await next_run(world, dm)) == ["Stretch!"] and "Tom" not in world.prompt
    await world.ask("and my cat?", channel=dm)
    assert "my cat is Tom" in world.prompt and "Stretch!" not in world.prompt


async def test_missed_runs_happen_once_and_late_or_are_skipped_with_a_word(world):
    secret = marker()
    await scheduled(world, "often", cron="*/15 * * * *")
    await scheduled(world, secret, at=from_now(world, HOUR), channel=RANDOM)
    often, _ = await held(world)
    await world.stop()
    world.slack.clock_offset = often.due + DAY + 300 - world.slack.now()
    await world.start()
    await advance_to(world, world.slack.now())
    [late], [skipped] = headings(world), headings(world, RANDOM)
    assert f"Late: this was due <!date^{often.due + DAY:.0f}^" in late.text and world.answers(late) == ["OK."]
    assert "I skipped" in skipped.text and secret not in skipped.text and not world.answers(skipped)
    assert [schedule.due for schedule in await held(world)] == [often.due + DAY + 900]


async def test_each_night_has_one_run_when_the_clocks_change(world):
    world.slack.users[BEN]["tz"] = "America/New_York"
    year = datetime.now().year + 1
    for month, first, expected in ((3, 8, ["03:00"]), (11, 1, ["01:30"])):
        day = next(d for d in range(first, first + 7) if datetime(year, month, d).weekday() == 6)
        midnight = datetime.fromisoformat(f"{year}-{month:02}-{day:02}T04:55Z").timestamp()
        await advance_to(world, midnight)
        asked = await scheduled(world, "nightly", cron=f"30 {2 if month == 3 else 1} * * *")
        before = len(world.model.requests)
        for half_hours in range(8):
            await advance_to(world, midnight + 305 + half_hours * 1800)
        times = [request.text.rpartition("Sent: ")[2].split()[2] for request in world.model.requests[before:]]
        assert times == expected
        await world.delete(asked)


@pytest.mark.settings(allow_guests=False)
async def test_it_has_its_owners_rights_as_they_are_then(world):
    await scheduled(world, "hourly")
    world.slack.users[BEN]["is_restricted"] = True
    assert not await next_run(world) and not await next_run(world)
    [told] = news(world)
    assert "was skipped" in told
    world.slack.users[BEN]["is_restricted"] = False
    assert await next_run(world)

    for options in ({"channels": [RANDOM]}, {"channels": [], "tools": ["calculate"]}):
        await world.restart(**options)
        assert not await next_run(world)
    await world.restart(tools=None)
    assert await next_run(world)
    await world.slack.archive(GENERAL, says_left=False)
    assert not await next_run(world)
    assert len(news(world)) == 3 and "did not let me post" in news(world)[-1]


async def test_it_waits_for_a_slack_that_fails_and_posts_one_heading(world):
    await scheduled(world, "hourly")
    for method in ("users.info", "conversations.members", "chat.postMessage"):
        world.slack.fail(method, "internal_error", times=1)
        assert world.answers(await next_run(world)) == ["OK."]
    world.slack.fail("chat.postMessage", "internal_error", times=1, when="after")
    await next_run(world)
    world.slack.fail("chat.postMessage", 429, times=2, retry_after=0)
    await next_run(world)
    assert [world.answers(heading) for heading in headings(world)] == [["OK."]] * 5 and not news(world)


async def test_a_run_that_is_given_up_ends_its_reminder_with_a_word(world, monkeypatch):
    await scheduled(world, secret := marker(), at=from_now(world, HOUR))
    monkeypatch.setattr(retries, "MAX_PAUSE_SECONDS", retries.FIRST_PAUSE_SECONDS)
    monkeypatch.setattr(retries, "PATIENCE_SECONDS", 0)
    world.slack.fail("conversations.members", "internal_error", times=100)
    assert not await next_run(world) and not await held(world)
    [told] = news(world)
    assert "was skipped" in told and secret not in told


async def test_a_restore_does_not_repeat_a_run(world):
    await scheduled(world, "once", at=from_now(world, HOUR))
    backup = world.back_up()
    await next_run(world)
    await world.stop()
    world.restore(backup)
    await world.start()
    await advance_to(world, world.slack.now() + 600)
    assert [world.answers(heading) for heading in headings(world)] == [["OK."]] and not await held(world)


async def test_a_heading_that_a_forget_overtakes_is_taken_back(world):
    for error in (None, "internal_error"):
        asked = await scheduled(world, secret := marker())
        with world.slack.hold("chat.postMessage", "after", times=1) as posting:
            running = asyncio.create_task(next_run(world))
            await posting.arrived()
            await world.slack.delete(asked)
            await world.slack.until(lambda: news(world))
            if error:
                world.slack.fail("chat.postMessage", error, times=2, when="after")
        assert not await running and not world.on_disk(secret)


async def test_it_follows_its_channels_new_id(world):
    asked = await scheduled(world, secret := marker())
    await next_run(world)
    await world.slack.change_channel_id(GENERAL, "CNEW")
    await next_run(world, "CNEW")
    assert [world.answers(heading) for heading in headings(world, "CNEW")] == [["OK."]] * 2
    await world.delete(asked)
    assert not world.on_disk(secret)


@pytest.mark.settings(keep=2)
async def test_rows_level_off(world, monkeypatch):
    def rows(tx):
        tables = schema.metadata.sorted_tables
        return {t.name: tx.connection.scalar(select(func.count()).select_from(t)) for t in tables}

    monkeypatch.setattr(runs, "KEPT_RUNS", 1)
    await scheduled(world, "hourly")
    followed_up = await next_run(world)
    await world.ask("thanks", thread=followed_up)
    counts = []
    await command(world, "about me I like lists", BEN)
    for _ in range(7):
        world.model.queue(Call("read_slack", {}))
        await next_run(world)
        await world.trim()
        counts.append(await world.bot.store.read(rows) | {"usage": 0})
    assert counts[3] == counts[-1] and counts[-1]["conversations"] <= 6
    for heading in (followed_up, headings(world)[1]):
        assert world.answers(await world.ask("still there?", thread=heading))[-1].startswith("OK.")


async def test_a_run_that_is_being_written_is_stopped_by_a_forget(world):
    asked = await scheduled(world, secret := marker())
    world.model.queue(Say("Never.", hold=asyncio.Event()))
    running = asyncio.create_task(next_run(world))
    await world.model.until(lambda: world.model.active)
    await world.slack.delete(asked)
    assert not world.answers(await running) and not world.on_disk(secret)


@pytest.mark.settings(keep=2)
async def test_a_run_that_is_being_written_ends_with_its_schedule_and_with_no_other(world):
    secret = marker()
    sibling = Call("schedule", {"prompt": secret, "cron": "0 0 29 2 *"})
    world.model.queue(Call("schedule", {"prompt": secret, "cron": HOURLY}, also=[sibling]))
    await press(world, BEN, world.slack.replies(await world.ask("twice"))[-1], "approve")

    async def answers_after_removing(schedule):
        world.model.queue(Say("Done.", hold=(go := asyncio.Event())))
        world.model.script = lambda request: "Done."
        running = asyncio.create_task(next_run(world))
        await world.model.until(lambda: world.model.active)
        await world.bot.store.write(ending.remove, schedule.id, BEN)
        go.set()
        return world.answers(await running)

    hourly, rare = sorted(await held(world), key=lambda schedule: schedule.due)
    assert await answers_after_removing(rare) == ["Done."]
    await world.trim()
    assert await answers_after_removing(hourly) == [] and not world.on_disk(secret)


async def test_a_regenerated_run_does_not_read_the_run_before(world):
    await scheduled(world, "hourly")
    first, second = await next_run(world), await next_run(world)
    world.model.queue(Call("read_slack", {}))
    await press(world, BEN, world.slack.replies(second)[-1], "regenerate")
    assert "do it later" in world.prompt and world.slack.permalink(first) not in world.prompt


@pytest.mark.settings(max_turns=1)
async def test_the_heading_of_a_run_that_waits_its_turn_is_deleted_with_the_replies(world):
    asked = await scheduled(world, secret := marker())
    world.model.queue(Say("Slow.", hold=(go := asyncio.Event())))
    await world.mention("slow", user=CY, channel=RANDOM)
    await world.model.until(lambda: world.model.active)
    running = asyncio.create_task(next_run(world))

    async def is_queued():
        return len(await world.bot.store.read(inbox.unanswered)) == 2

    await world.slack.until(is_queued)
    await forget_by_shortcut(world, asked, withdraw=True)
    go.set()
    assert not await running and not world.on_disk(secret)


async def test_an_admins_forget_all_counts_it(world):
    await scheduled(world, secret := marker())
    await next_run(world)
    assert "2 questions, 2 answers and 1 schedule" in (await confirmed(world, "forget all", ADA)).text
    await world.idle()
    assert not world.on_disk(secret) and "has ended" in news(world)[0]
