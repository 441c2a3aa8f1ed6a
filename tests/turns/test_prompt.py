"""What the model is told about time, place and order, and how a long conversation is fitted."""

import json
import os
import re
from datetime import datetime
from itertools import pairwise
from zoneinfo import ZoneInfo

import pytest
from langchain_core.tools import tool

from bot.tools import plugins
from bot.tools.spec import ToolSpec
from handlers.listeners.commands.table import COMMANDS
from playground.model import Call, Fail
from tests.world import ADA, BEN, CY, GENERAL, RANDOM, marker

TOO_LONG = "out of my view"


def shared_with_the_next(requests):
    """For each request, the share of it with which the next one begins."""
    texts = [json.dumps([request.body.get("tools"), *request.messages]) for request in requests]
    return [len(os.path.commonprefix(pair)) / len(pair[0]) for pair in pairwise(texts)]  # noqa: RUF071 - no paths


async def test_it_has_the_askers_time_and_the_channels_name_and_topic(world):
    topic = marker()
    world.slack.users[BEN]["tz"] = "Asia/Kolkata"
    await world.slack.set_topic(ADA, GENERAL, "an old topic")
    question = await world.ask(f"how long until 17:00? look at <#{RANDOM}>")
    there = datetime.fromtimestamp(float(question.ts), ZoneInfo("Asia/Kolkata"))
    asked = f"From: Ben\nSent: {there:%a %Y-%m-%d %H:%M} UTC+5:30\n\nhow long until 17:00? look at #random"
    assert world.model.requests[-1].messages[-1]["content"].endswith(f"an old topic\n\n---\n\n{asked}")
    assert "public channel #general" in world.prompt and "topic: an old topic" in world.prompt
    await world.slack.set_topic(ADA, GENERAL, topic)
    await world.slack.settled()
    await world.ask("and now?", thread=question)
    assert topic in world.prompt and "an old topic" not in world.prompt and not world.on_disk(topic)


async def test_typing_a_private_channels_id_does_not_reveal_its_name(world):
    hidden = world.slack.add_channel("GHIDDEN", "layoffs", [CY, world.slack.bot_user], "group")
    await world.ask(f"what is <#{hidden}>?")
    assert "#GHIDDEN" in world.prompt and "layoffs" not in world.prompt


async def test_it_says_what_the_bot_can_do_and_names_every_command(world):
    await world.ask("hello")
    system = world.model.requests[0].messages[0]["content"]
    assert [command.name for command in COMMANDS if f"`{command.name}" not in system] == []
    assert "`recall`" in system and "briefly" not in system


async def test_peoples_posts_stand_in_their_true_order_among_the_answers(world):
    world.model.queue("Roll back.", "Then roll forward.")
    question = await world.ask("what now?")
    await world.slack.post(CY, GENERAL, "no wait, roll forward", question)
    await world.ask("well?", thread=question)
    await world.ask("sum it up", thread=question)
    assert [text.splitlines()[-1] for _, text in world.said] == [
        *("Ben: what now?", "Roll back.", "Cy: no wait, roll forward"),
        *("Ben: well?", "Then roll forward.", "Ben: sum it up"),
    ]
    assert re.search(r"Cy \(.* \d\d:\d\d UTC.*\): no wait", world.model.requests[-1].text)


@pytest.mark.settings(tools="open_file")  # with `query_table`, the prompt gets only a preview
async def test_two_large_files_are_shortened_before_any_turn_is_dropped(world):
    rows = {name: "".join(f"{name}-{n},{n * 7}\n" for n in range(4000)) for name in ("north", "south")}
    files = [await world.slack.upload(f"{name}.csv", text.encode()) for name, text in rows.items()]
    world.model.queue("The north is larger.")
    question = await world.ask("compare these", files=files)
    await world.ask("by how much?", thread=question)
    assert all(part in world.prompt for part in ("compare these", "north is larger", "north-99", "south-99"))
    assert "north-3999" not in world.prompt


async def test_old_tool_results_are_shortened_before_any_turn_is_dropped(stopped_world, monkeypatch):
    @tool
    def logs() -> str:
        """Read the logs."""
        return "a line of the log\n" * 200

    monkeypatch.setattr(plugins, "specs", lambda: [ToolSpec(logs)])
    world, question = stopped_world, None
    await world.start(prompt_tokens=4000)
    for number in range(6):
        world.model.queue(Call("logs"), f"answer {number}")
        question = await world.ask(f"question {number}", thread=question)
    assert all(f"question {number}" in world.prompt for number in range(6))
    assert "cut to fit" in world.prompt and TOO_LONG not in str(world.answers(question))


@pytest.mark.parametrize("limit", [{"prompt_tokens": 4000}, {"keep": 64}])
@pytest.mark.socket_only
async def test_most_of_a_request_in_a_long_thread_begins_the_next(stopped_world, limit):
    world = stopped_world
    await world.start(**limit)
    world.model.script = lambda request: f"{marker()} " * 8
    root = await world.ask("let us begin")
    for number in range(70):
        if number % 9 == 0:
            await world.slack.post(ADA, GENERAL, "a remark from the side", root)
        world.slack.clock_offset += 61
        await world.ask(f"question {number} {marker()}", user=(BEN, CY)[number % 2], thread=root)
    assert "let us begin" not in world.prompt and "question 60" in world.prompt
    shares = shared_with_the_next(world.model.requests[38:])  # from here on, history has to be dropped
    assert sum(shares) / len(shares) >= 0.85, shares
    assert sum(TOO_LONG in answer for answer in world.answers(root)) == 1


@pytest.mark.settings(keep=6)
@pytest.mark.parametrize("in_dm", [False, True])
async def test_turns_that_were_trimmed_are_marked_and_told_of_once(world, in_dm):
    root = await world.ask("the port is 6432", channel=world.slack.dm(BEN) if in_dm else GENERAL)
    for _ in range(3):
        await (world.ask("more", thread=root) if in_dm else world.ask("something else", user=CY))
    await world.trim()
    for _ in range(2):
        await world.ask("which port?", thread=root)
        assert "6432" not in world.prompt and "left out" in world.prompt
    assert sum(TOO_LONG in answer for answer in world.answers(root)) == 1


async def test_a_question_that_the_provider_refused_does_not_count_as_trimmed(world):
    world.model.queue(Fail(400))
    root = await world.ask("first")
    await world.ask("second", thread=root)
    assert world.answers(root)[-1] == "OK." and "left out" not in world.prompt


@pytest.mark.settings(allow_guests=True)
@pytest.mark.parametrize("who", ["guest asks", "guest has posted", "outsider is a member"])
async def test_a_public_channels_name_is_kept_from_those_who_cannot_see_it(world, who):
    slack = world.slack
    flags = {"team_id": "TOTHER"} if "outsider" in who else {"is_restricted": True}
    await slack.join(visitor := slack.add_user("UGUS", "Gus", **flags), GENERAL)
    slack.add_channel("CMERGER", "acquire-initech", [ADA])
    root = await slack.post(visitor if who == "guest has posted" else BEN, GENERAL, "what is <#CMERGER>?")
    await world.ask("any idea?", user=visitor if who == "guest asks" else BEN, thread=root)
    assert "#CMERGER" in world.prompt and "initech" not in world.prompt


async def test_a_name_with_a_colon_stays_whole(world):
    await world.slack.join(dee := world.slack.add_user("UDEE", "Dee: on call"), GENERAL)
    root = await world.slack.post(dee, GENERAL, "it is down")
    await world.ask("why?", user=dee, thread=root)
    assert "From: Dee: on call\n" in (sent := world.model.requests[-1].text) and "Dee: on call (" in sent
