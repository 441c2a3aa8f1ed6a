"""A rate-limited method holds up no answer that another method can finish."""

import asyncio

import pytest

STATUS = "agents.sessions.setStatus"


@pytest.mark.parametrize(
    "limited",
    [
        "startStream",
        "appendStream",
        "stopStream",
        "postMessage",
        "appendStream stopStream",
        "startStream update",
        "startStream appendStream stopStream update",
    ],
)
async def test_the_answer_is_finished_by_another_call(slack, thread, limited):
    for method in limited.split():
        slack.fail(f"chat.{method}", 429, times=None, retry_after=600)
    for _ in range(2):
        thread.posted.clear()
        async with asyncio.timeout(20):
            reply = await thread.begin("One")
            reply.progress("t1", "Searching", "complete")
            reply.write(" two")
            await thread.client.auth_test()  # a round trip, for the reply to try
            reply.write(" three")
            await reply.finish(feedback=True)
        assert thread.texts == ["One two three"] and list(thread.messages[0].tasks) == ["t1"]
        thread.check_ended()
        await slack.delete(thread.messages[0], deliver=False)
    refused = [call.method for call in slack.calls if call.error]
    assert len(refused) == len(set(refused)), "a method was called again before its time"


async def test_a_limit_on_posts_sends_the_answer_back_to_a_stream(slack, thread):
    slack.fail("chat.startStream", 429, retry_after=1)
    slack.fail("chat.postMessage", 429, retry_after=600)
    reply = thread.reply()
    reply.write("One")
    await asyncio.wait_for(reply.finish(feedback=True), 20)
    assert thread.texts == ["One"]


async def test_a_withdrawal_outlasts_many_refusals(slack, thread):
    await (await thread.begin("One")).close()
    slack.fail("chat.delete", 429, times=8, retry_after=0)
    assert await thread.writer.withdraw("CGENERAL", thread.posted) == 0
    assert thread.messages == []


async def test_a_status_that_had_to_wait_does_not_replace_a_newer_one(slack, thread):
    slack.fail(STATUS, 429, retry_after=1)
    older = asyncio.create_task(thread.writer.set_status("CGENERAL", thread.root.ts, "active"))
    await slack.until(lambda: any(call.error for call in slack.calls))
    await thread.writer.set_status("CGENERAL", thread.root.ts, "suspended")
    await older
    assert slack.status("CGENERAL", thread.root) == "suspended"


@pytest.mark.parametrize("method", [STATUS, "chat.startStream"])
async def test_not_authorized_says_nothing_of_other_channels(slack, thread, say, method):
    slack.fail(method, "not_authorized")
    await thread.writer.set_status("CGENERAL", thread.root.ts, "suspended")
    await (await thread.begin("One")).finish(feedback=False)
    other = await say(channel="CRANDOM")
    await thread.writer.set_status("CRANDOM", other.ts, "suspended")
    assert slack.status("CRANDOM", other) == "suspended"
    thread.to = thread.to.__class__("CRANDOM", other.ts, "UBEN", slack.team_id)
    thread.posted.clear()
    reply = await thread.begin("Two")
    assert slack.replies(other)[0].streaming
    await reply.close()
