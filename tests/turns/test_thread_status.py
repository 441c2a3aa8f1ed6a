"""The status is `suspended` while an approval waits, and Stop always leaves it right."""

import asyncio

import pytest

from handlers.slack.streaming.reply import SlackReply
from playground.model import Say
from tests.acting import forget_by_shortcut
from tests.turns.test_approvals import press, request
from tests.world import BEN, CY, GENERAL

STATUS = "agents.sessions.setStatus"
pytestmark = pytest.mark.usefixtures("deploys")


def on_call(monkeypatch, name):
    """An event that is set once that method of a reply is called."""
    called, method = asyncio.Event(), getattr(SlackReply, name)
    monkeypatch.setattr(SlackReply, name, lambda *args, **more: called.set() or method(*args, **more))
    return called


def confirmations(world, question):
    said = [*world.answers(question), *(private.text for private in world.slack.privates(BEN))]
    return sum("Stopped" in text for text in said)


@pytest.mark.parametrize("way_out", ["approve", "deny", "new question", "forget", "restart"])
async def test_a_thread_is_suspended_until_its_request_is_settled(world, way_out):
    question, card = await request(world)
    assert world.slack.status(GENERAL, question) == "suspended"
    if way_out == "new question":
        await world.ask("and me?", user=CY, thread=question)
        assert world.slack.status(GENERAL, question) == "suspended"  # Ben's request still waits
        await world.ask("never mind", thread=question)
    elif way_out == "forget":
        await forget_by_shortcut(world, question, shortcut="forget_thread")
    elif way_out == "restart":
        world.slack.fail("chat.startStream", "feature_disabled")  # whose end would clear the status
        outage = world.slack.fail(STATUS, 503, times=None)
        await world.slack.click(BEN, card, "deny")
        await world.slack.until(lambda: "OK." in world.answers(question))
        await world.stop()
        outage.clear()
        await world.start()
    else:
        await press(world, BEN, card, way_out)
    await world.idle()
    assert world.slack.status(GENERAL, question) == "active"


@pytest.mark.settings(approval_seconds=0.5)
async def test_an_expired_request_ends_the_suspension(world):
    question, card = await request(world)
    await world.slack.until(lambda: "expired" in card.text)
    await world.idle()
    assert world.slack.status(GENERAL, question) == "active"


@pytest.mark.parametrize("thread", ["answered", "unknown", "waiting for approval"])
async def test_stop_with_nothing_running_sets_the_status_and_confirms_once(world, thread):
    if thread == "waiting for approval":
        question, _ = await request(world)
    else:
        question = await (world.ask("hi") if thread == "answered" else world.slack.post(BEN, GENERAL, "hi"))
    world.slack.statuses[GENERAL, question.ts] = "processing"
    for _ in range(1 if thread == "unknown" else 2):
        await world.slack.stop(BEN, GENERAL, question)
        await world.idle()
    assert world.slack.status(GENERAL, question) == ("suspended" if "approval" in thread else "active")
    assert confirmations(world, question) == 1


@pytest.mark.parametrize("pressed", ["while the model writes", "after it has finished"])
@pytest.mark.parametrize("streams", [True, False])
async def test_stop_drops_unsent_words_and_is_confirmed_once(world, monkeypatch, streams, pressed):
    slack, go_on = world.slack, asyncio.Event()
    slack.agent_features = streams
    slack.fail("chat.appendStream", "message_not_in_streaming_state", times=None)  # just as after expiry
    is_writing = pressed == "while the model writes"
    reached = {name: on_call(monkeypatch, name) for name in ("halt", "finish")}
    text = "One" + " unsent" * (1000 if is_writing else 1)
    world.model.queue(Say(text, hold=go_on, hold_after=1, words_per_second=50))
    with slack.hold("chat.startStream" if streams else "chat.postMessage", when="after") as first_words:
        question = await world.mention("count")
        await first_words.arrived()
        written = on_call(monkeypatch, "write")
        go_on.set()
        await asyncio.wait_for((written if is_writing else reached["finish"]).wait(), 20)
        await slack.stop(BEN, GENERAL, question)
        await asyncio.wait_for(reached["halt"].wait(), 20)
    await world.idle()
    assert world.answers(question)[0].strip() == "One" and "unsent" not in str(world.answers(question))
    assert confirmations(world, question) == 1 and slack.status(GENERAL, question) != "processing"


async def test_stop_is_confirmed_while_the_status_cannot_be_set(world):
    question = await world.ask("hi")
    world.slack.fail(STATUS, 429, times=None, retry_after=600)
    await world.slack.stop(BEN, GENERAL, question)
    await world.slack.until(lambda: confirmations(world, question))


@pytest.mark.parametrize("ending", ["Stop", "the last word"])
async def test_a_status_that_slack_failed_to_clear_is_cleared_later(world, ending):
    slack, go_on = world.slack, asyncio.Event()
    slack.fail("chat.startStream", "feature_disabled")  # whose end would clear the status
    world.model.queue(Say("One", hold=go_on))
    question = await world.mention("count")
    await slack.until(lambda: slack.status(GENERAL, question) == "processing")
    slack.fail(STATUS, 503, times=5 if ending == "Stop" else 1)
    if ending == "Stop":
        await slack.stop(BEN, GENERAL, question)
    else:
        go_on.set()
    await slack.until(lambda: slack.status(GENERAL, question) == "active")
