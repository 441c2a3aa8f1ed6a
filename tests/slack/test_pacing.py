"""Optional calls give way before Slack refuses one that finishes an answer."""

import asyncio
from dataclasses import replace

import pytest

from handlers.slack.call_budget import APPEND, CALLS_PER_MINUTE, START, STATUS, STOP, UPDATE, CallBudget
from handlers.slack.client import make_client
from handlers.slack.writer import WebApiWriter
from tests.slack.thread import QUICK


@pytest.fixture
def paced(slack, session, thread, monkeypatch):
    """Gives the thread a writer with a budget, and makes these the documented limits."""

    def paced(limits, **pace):
        for method, calls in limits.items():
            monkeypatch.setitem(CALLS_PER_MINUTE, method, calls)
        slack.rate_limits = limits
        client = make_client(slack.bot_token, slack.api_url, session, budget := CallBudget())
        thread.writer = WebApiWriter(client, thread.before_delete, replace(QUICK, **pace), budget=budget)

    return paced


def refused(slack):
    return [call.method for call in slack.calls if call.error == "ratelimited"]


async def begin(thread):
    thread.posted.clear()
    return await thread.begin("One ")


@pytest.mark.parametrize(("method", "limit"), [(APPEND, 5), (UPDATE, 6)])
async def test_growing_text_does_not_use_up_a_method(slack, thread, paced, method, limit):
    slack.agent_features = method == APPEND
    paced({method: limit}, spread=0.2)
    reply = await begin(thread)
    async with asyncio.timeout(10):
        while len(slack.calls_to(method)) < 3:
            reply.write("more ")
            await thread.client.auth_test()
    first, second, third = (call.at for call in slack.calls_to(method)[:3])
    await reply.finish(feedback=True)
    assert min(second - first, third - second) >= 0.2 / limit
    assert not refused(slack) and len(thread.posted) == len(thread.messages) == 1


async def test_paused_text_grows_again_once_calls_are_free(slack, thread, paced):
    paced({UPDATE: 1}, spread=0.1)
    slack.agent_features, slack.rate_limits = False, {}
    others = [await begin(thread) for _ in range(30)]  # which makes the next one's pause 3 s
    reply = await begin(thread)
    reply.write("more")
    CALLS_PER_MINUTE[UPDATE] = 1000  # as when the minute has passed
    async with asyncio.timeout(2):
        await slack.until(lambda: slack.calls_to(UPDATE))
    await asyncio.gather(*(each.close() for each in (*others, reply)))


async def test_no_stream_begins_whose_end_slack_would_refuse(slack, thread, paced):
    paced({START: 20, STOP: 2})
    for _ in range(3):
        await (await begin(thread)).finish(feedback=True)
    assert refused(slack) == [STOP]
    slack.calls.clear()
    await (await begin(thread)).finish(feedback=True)
    assert thread.methods == ["postMessage", "update"]


async def test_a_slack_that_allows_more_than_it_documents_gets_more_streams(slack, thread, paced):
    paced({START: 1, STOP: 1})
    slack.rate_limits = {}
    for _ in range(3):
        await (await begin(thread)).finish(feedback=True)
    assert thread.methods == ["startStream", "stopStream"] * 3


async def test_the_status_is_not_shown_if_it_could_not_be_cleared(slack, thread, paced):
    slack.fail(START, "channel_type_not_supported", times=None)
    paced({STATUS: 3}, status=0, release=1)
    for _ in range(2):
        reply = thread.reply()
        await thread.client.auth_test()  # a round trip, in which the status is due
        reply.write("One")
        await reply.finish(feedback=True)
    assert [call.args["status"] for call in slack.calls_to(STATUS)] == ["processing", "active"]
    assert not refused(slack)
