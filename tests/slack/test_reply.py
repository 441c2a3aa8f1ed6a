import asyncio
import re

import pytest

from bot.ports.failures import SlackFailure
from bot.ports.writing import ToolRequest
from playground.slack import elements_of
from tests.slack.thread import TurnOver

STATUS = "agents.sessions.setStatus"


async def test_a_short_answer_costs_two_calls(thread):
    reply = await thread.begin("One", append=60)
    assert thread.texts == ["One"]
    for word in (" two", " three"):
        reply.write(word)
        await asyncio.sleep(0)
    await reply.finish(feedback=True)
    await reply.close()
    assert (thread.texts, thread.methods) == (["One two three"], ["startStream", "stopStream"])
    (buttons,) = elements_of(thread.messages[0].blocks)
    assert buttons["action_id"] == "feedback"
    assert (buttons["positive_button"]["value"], buttons["negative_button"]["value"]) == ("up", "down")
    thread.check_ended()


async def test_the_first_text_does_not_wait_behind_a_task_card(slack, thread):
    reply = thread.reply(append=60)
    reply.progress("t1", "Searching <!here> " + "x" * 300, "in_progress")
    await slack.until(lambda: thread.posted)
    reply.progress("t1", "Searched", "complete")
    reply.write("Found")
    await slack.until(lambda: thread.texts == ["Found"])
    assert thread.messages[0].tasks["t1"]["status"] == "complete"
    reply.progress("t2", "Reading", "in_progress")
    await reply.close()
    thread.check_ended(feedback=False)


async def test_closing_stops_a_spinning_card(slack, thread):
    reply = thread.reply()
    reply.progress("t1", "Searching", "in_progress")
    await slack.until(lambda: thread.posted)
    await reply.close()
    assert thread.messages[0].tasks["t1"]["status"] == "error"


@pytest.mark.parametrize("ending", ["close", "nothing", "stream", "post", "failure"])
async def test_silence_shows_a_status_that_every_ending_clears(slack, thread, ending):
    reply = thread.reply(status=0)
    await slack.until(lambda: slack.status("CGENERAL", thread.root) == "processing")
    if ending in ("post", "failure"):
        slack.fail("chat.startStream", 429)
    if ending not in ("close", "nothing"):
        reply.write("Hi")
    if ending == "failure":
        slack.fail("chat.postMessage", "restricted_action_thread_locked")
        with pytest.raises(SlackFailure, match="locked"):
            await reply.finish(feedback=False)
    else:
        await (reply.close() if ending == "close" else reply.finish(feedback=False))
    assert len(slack.calls_to(STATUS)) == (1 if ending == "stream" else 2)
    thread.check_ended(feedback=False)


async def test_a_slow_status_call_neither_delays_text_nor_outlives_it(slack, thread):
    with slack.hold(STATUS) as hold:
        reply = thread.reply(status=0)
        await hold.arrived()
        reply.write("Hi")
        finishing = asyncio.create_task(reply.finish(feedback=True))
        await slack.until(lambda: thread.texts == ["Hi"])
    await finishing
    thread.check_ended()


@pytest.mark.parametrize("streams", [True, False])
@pytest.mark.parametrize("step", [1500, 40_000])
async def test_a_long_answer_arrives_whole(slack, thread, streams, step):
    slack.agent_features = streams
    code = "\n".join(f"print(n{n})" for n in range(1500))
    rows = "\n".join(f"| n{n} | yes |" for n in range(1500, 2300))
    text = f"Intro\n\n```py\n{code}\n```\n\n| a | b |\n|---|---|\n{rows}\n\nThe end."
    assert len(text) > 30_000
    reply = thread.reply()
    for at in range(0, len(text), step):
        reply.write(text[at : at + step])
        await thread.client.auth_test()  # a round trip, for the reply to keep pace
    await reply.finish(feedback=True)
    assert re.findall(r"n\d+", "\n".join(thread.texts)) == re.findall(r"n\d+", text)
    assert all(part.count("```") % 2 == 0 for part in thread.texts)
    assert all("| a | b |" in part for part in thread.texts if "yes" in part)
    assert len(thread.texts) <= 4
    thread.check_ended()


async def test_an_answer_with_too_many_headings_is_split(slack, thread):
    slack.agent_features = False
    text = "".join(f"# Part {n}\n\nText.\n\n" for n in range(90))
    reply = thread.reply()
    reply.write(text)
    await reply.finish(feedback=True)
    assert "".join(thread.texts) == text
    thread.check_ended()


async def test_no_ping_is_assembled_from_chunks(slack, thread):
    reply = await thread.begin("Hey <!chan")
    reply.write("nel> and @he")
    await slack.until(lambda: "and" in thread.texts[0])
    reply.write("re")
    await reply.finish(feedback=True)
    assert thread.texts[0].replace("\u200b", "") == "Hey <!channel> and @here"
    thread.check_ended()


@pytest.mark.parametrize(
    ("first", "second", "texts"),
    [
        ("One", " two", ["One", " two"]),
        ("One", "", ["One"]),
        ("```py\na\n", "b\n```", ["```py\na\n```", "```py\nb\n```"]),
        ("At https://x.test ", "too", ["At https://x.test ", "too"]),
        ("At https://x.test ", "", ["At https://x.test ", ""]),
    ],
)
async def test_an_expired_stream_goes_on_in_a_new_message(slack, thread, first, second, texts):
    reply = await thread.begin(first)
    slack.expire_streams()
    reply.write(second)
    await reply.finish(feedback=True)
    assert thread.texts == texts
    thread.check_ended()


async def test_a_429_on_starting_falls_back_at_once_and_fetches_nothing(slack, thread):
    slack.fail("chat.startStream", 429, retry_after=600)
    reply = await thread.begin("See ")
    reply.write("[this](https://x.test/a)")
    await reply.finish(feedback=True)
    assert thread.methods == ["startStream", "postMessage", "update"]
    assert thread.texts == ["See this (`https://x.test/a`)"]
    assert "x.test" not in slack.calls[-1].args["text"]
    thread.check_ended()


async def test_a_workspace_without_streams_is_asked_once(slack, thread):
    slack.agent_features = False
    for _ in range(2):
        reply = thread.reply()
        reply.write("See https://x.test")
        await reply.finish(feedback=False)
    assert thread.methods == ["startStream", "postMessage", "postMessage"]
    assert thread.texts == ["See https://x.test"] * 2
    thread.check_ended(feedback=False)


@pytest.mark.parametrize("method", ["startStream", "appendStream", "stopStream", "postMessage", "update"])
@pytest.mark.parametrize(("error", "when"), [(429, "before"), (503, "before"), ("internal_error", "after")])
async def test_a_passing_fault_loses_and_doubles_nothing(slack, thread, method, error, when):
    slack.agent_features = "Stream" in method
    slack.fail(f"chat.{method}", error, when=when, retry_after=0)
    reply = await thread.begin("One")
    reply.write(" two")
    await slack.until(lambda: thread.texts == ["One two"])
    reply.write(" three")
    await reply.finish(feedback=True)
    assert (thread.texts, len(thread.posted)) == (["One two three"], 1)
    assert any(call.error for call in slack.calls_to(f"chat.{method}"))
    thread.check_ended()


@pytest.mark.parametrize("error", [429, 503])
async def test_retries_come_to_an_end(slack, thread, error):
    reply = await thread.begin("One")
    slack.fail("chat.stopStream", error, times=None, retry_after=0)
    with pytest.raises(SlackFailure) as caught:
        await reply.finish(feedback=True)
    assert not caught.value.lasting
    assert slack.status("CGENERAL", thread.root) == "active"


async def test_text_does_not_wait_for_a_rate_limited_stop(slack, thread):
    reply = await thread.begin("One", append=60)
    slack.fail("chat.stopStream", 429, retry_after=600)
    reply.write(" two")
    finishing = asyncio.create_task(reply.finish(feedback=False))
    await slack.until(lambda: thread.texts == ["One two"])
    await reply.close()
    await finishing
    thread.check_ended(feedback=False)


async def test_where_editing_is_barred_the_rest_is_posted(slack, thread):
    slack.agent_features = False
    slack.fail("chat.update", "edit_window_closed", times=None)
    reply = await thread.begin("One")
    reply.write(" two")
    await reply.finish(feedback=True)
    assert thread.texts == ["One", " two"]
    thread.check_ended()


async def test_the_stop_button_ends_the_answer_quietly(slack, thread):
    reply = await thread.begin("One")
    await slack.stop("UBEN", "CGENERAL", thread.root, deliver=False)
    reply.write(" two")
    await reply.finish(feedback=True)
    assert thread.texts == ["One"]
    thread.check_ended(feedback=False)


@pytest.mark.parametrize("streams", [True, False])
async def test_a_message_deleted_midway_is_written_again(slack, thread, streams):
    slack.agent_features = streams
    reply = await thread.begin("One")
    await slack.delete(thread.messages[0], deliver=False)
    reply.write(" two")
    await reply.finish(feedback=True)
    assert thread.texts == ["One two"]
    thread.check_ended()


@pytest.mark.parametrize("streams", [True, False])
async def test_a_reply_to_a_deleted_parent_is_taken_down(slack, thread, streams):
    slack.agent_features = streams
    await slack.delete(thread.root, deliver=False)
    reply = thread.reply()
    reply.write("One")
    with pytest.raises(SlackFailure) as caught:
        await reply.finish(feedback=True)
    assert caught.value.lasting
    assert slack.messages("CGENERAL") == []


async def test_the_guard_is_asked_again_before_a_retry(slack, thread):
    reply = await thread.begin("One")
    slack.fail("chat.appendStream", 429, retry_after=0)
    with slack.hold("chat.appendStream") as hold:
        reply.write(" secret")
        await hold.arrived()
        thread.over = True
    with pytest.raises(TurnOver):
        await reply.finish(feedback=True)
    assert thread.texts == ["One"]
    thread.check_ended(feedback=False)


async def test_a_post_in_flight_is_reported_despite_cancelling_and_closing(slack, thread):
    with slack.hold("chat.startStream", when="after") as hold:
        reply = thread.reply()
        reply.write("One")
        finishing = asyncio.create_task(reply.finish(feedback=True))
        await hold.arrived()
        finishing.cancel()
        closing = asyncio.create_task(reply.close())
        await asyncio.sleep(0)
    await closing
    assert thread.posted == [thread.messages[0].ts]
    thread.check_ended(feedback=False)


async def test_withdrawing_counts_only_refusals(thread):
    reply = await thread.begin("One")
    assert await thread.writer.withdraw("CGENERAL", [*thread.posted, "1.000000", thread.root.ts]) == 1
    assert thread.messages == []
    await reply.close()
    thread.check_ended(feedback=False)


async def test_an_approval_shows_the_exact_arguments_until_it_is_settled(slack, thread):
    body = "<!channel> *https://x.test* " + "x" * 7000
    ts = await thread.writer.ask_approval(
        thread.to, "a1", [ToolRequest("send", {"body": body + "\u202e"})], 0
    )
    (card,) = thread.messages
    assert f'"body": "{body}\\u202e"' in card.text.replace("\n", "")
    assert [(each["action_id"], each["value"]) for each in elements_of(card.blocks)] == [
        ("approve", "a1"),
        ("deny", "a1"),
    ]
    assert slack.pings == slack.unfurled == []
    await thread.writer.settle_approval("CGENERAL", ts, "Denied.")
    assert (card.text, elements_of(card.blocks)) == ("Denied.", [])

    with pytest.raises(SlackFailure, match="too_long") as caught:
        await thread.writer.ask_approval(thread.to, "a2", [ToolRequest("send", {"body": body * 2})], 0)
    assert caught.value.lasting
