"""A busy workspace with Slack's rate limits on. A minute passes in a few seconds."""

import asyncio
import re

import pytest

from handlers.manifest import tailored_manifest
from playground.model import Call, Say
from tests import world as worlds
from tests.acting import forget_by_shortcut
from tests.world import ADA, CY, GENERAL

MINUTE = 4  # long enough for a Retry-After that is worth going round
pytestmark = pytest.mark.usefixtures("deploys")


@pytest.fixture(params=["agent", "plain"])
def app(request, monkeypatch):
    monkeypatch.setattr(worlds, "MANIFEST", tailored_manifest("/wipeboard", plain=request.param == "plain"))
    return request.param


def answer_to(number):
    """Every tenth takes three messages."""
    return " ".join(f"a{number:02}w{n}" for n in range(3000 if number % 10 == 0 else 30))


def script(request):
    number = int(re.findall(r"question (\d+)", request.question)[-1])
    if number % 3 == 1 and not request.tool_results:
        return (
            Call("deploy", {"target": str(number)}) if number % 2 else Call("calculate", {"expression": "1"})
        )
    text = answer_to(number)
    step = len(text) // 8
    return Say(chunks=[text[at : at + step] for at in range(0, len(text), step)], words_per_second=8)


def check_one_whole_answer(world, question, number):
    replies = world.slack.replies(question)
    assert re.findall(r"a\d+w\d+", " ".join(reply.text for reply in replies)) == answer_to(number).split()
    assert ["feedback_buttons" in str(reply.blocks) for reply in replies][::-1] == [True] + [False] * (
        len(replies) - 1
    )
    assert len(replies) == (3 if number % 10 == 0 else 2 if number % 6 == 1 else 1)
    assert not any(reply.streaming for reply in replies)
    assert all(card["status"] == "complete" for reply in replies for card in reply.tasks.values())


def refused(world):
    return {call.method for call in world.slack.calls if call.error == "ratelimited"}


async def test_a_burst_of_thirty_askers_with_long_answers_tools_and_approvals(app, world, deploys):
    slack = world.slack
    slack.agent_features = app == "agent"
    slack.limit_rates(MINUTE)
    world.model.script = script
    people = [slack.add_user(f"UASKER{number}", f"Asker {number}") for number in range(30)]
    slack.channels[GENERAL].members += people
    questions = await asyncio.gather(*(world.mention(f"question {n}", user=people[n]) for n in range(30)))
    await world.idle()
    for number in range(1, 30, 6):
        assert app == "plain" or slack.status(GENERAL, questions[number]) == "suspended"
        await slack.click(people[number], slack.replies(questions[number])[-1], "approve")
    await world.idle()

    for number, question in enumerate(questions):
        check_one_whole_answer(world, question, number)
    assert sorted(map(int, deploys)) == list(range(1, 30, 6))
    assert len(world.model.requests) == 40, "a rate limit cost a second request to the model"
    await slack.until(lambda: set(slack.statuses.values()) <= {"active"})
    assert refused(world)


async def test_a_forget_takes_back_more_replies_than_a_minute_allows(world):
    slack = world.slack
    root, bystander = await world.ask("first"), await world.ask("unrelated", user=CY)
    for _ in range(7):
        await world.mention("more", thread=root)
    await world.idle()
    slack.limit_rates(MINUTE)
    slack.rate_limits["chat.delete"] = 5  # a slow machine would not reach 50 in so short a minute
    receipt = asyncio.create_task(forget_by_shortcut(world, root, user=ADA, withdraw=True))
    await slack.until(lambda: "chat.delete" in refused(world))
    world.model.queue("Anew.")
    await slack.click(bystander.user, slack.replies(bystander)[0], "regenerate")
    assert "deleted 8 replies" in (await receipt).text
    await world.idle()
    assert (world.answers(root), world.answers(bystander)) == ([], ["Anew."])


async def test_a_new_answer_does_not_wait_until_the_old_one_may_be_deleted(world):
    slack, question = world.slack, await world.ask("hello")
    world.model.queue("Anew.")
    with slack.hold("chat.delete"):
        await slack.click(question.user, slack.replies(question)[0], "regenerate")
        await slack.until(
            lambda: (
                [reply.text for reply in slack.replies(question) if not reply.streaming] == ["OK.", "Anew."]
            )
        )
    await world.idle()
    assert world.answers(question) == ["Anew."]
