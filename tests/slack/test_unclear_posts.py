"""A post whose response is lost is looked for in the thread, whatever this machine's clock says."""

import pytest

from tests.slack.thread import Thread


@pytest.fixture(params=[-120, 0, 120])
async def thread(request, slack, client, say):
    slack.clock_offset = request.param
    return Thread(slack, client, await say())


@pytest.fixture(params=["chat.startStream", "chat.postMessage"])
def method(request, slack):
    slack.agent_features = request.param == "chat.startStream"
    return request.param


async def answer(thread, *, feedback=False):
    reply = thread.reply(append=0)  # from a writer of its own, as after a restart
    reply.write("OK.")
    await reply.finish(feedback=feedback)


async def test_a_post_that_arrived_is_not_repeated(slack, thread, method):
    slack.fail(method, 503, when="after")
    await answer(thread)
    assert thread.texts == ["OK."]
    thread.check_ended(feedback=False)


@pytest.mark.parametrize("earlier", ["before the question", "some seconds ago", "just now, with buttons"])
async def test_another_answer_with_the_same_words_is_not_taken_over(
    slack, client, say, thread, method, earlier
):
    await answer(thread, feedback=earlier == "just now, with buttons")
    if earlier == "before the question":
        thread = Thread(slack, client, thread.root, question=await say("Again?", thread.root))
    elif earlier == "some seconds ago":
        slack.clock_offset += 4
    slack.fail(method, 503)
    await answer(thread)
    assert thread.texts == ["OK.", "OK."]
