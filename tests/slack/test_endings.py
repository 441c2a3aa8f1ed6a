"""However a reply ends, our sentence stands outside any code block and no task card goes on running."""

import pytest
from markdown_it import MarkdownIt

from tests.slack.thread import TurnOver

STOPPED = "_Stopped._"


def check_remark_is_a_paragraph(thread):
    pages = [MarkdownIt().render(text) for text in thread.texts]
    assert pages[-1].endswith("<p><em>Stopped.</em></p>\n")
    assert "".join(thread.texts).count(STOPPED) == 1
    assert not any("></code>" in page for page in pages), "an empty code block"
    assert all(text.count("```") % 2 == text.count("~~~~") % 2 == 0 for text in thread.texts)


def statuses(thread):
    return [task["status"] for message in thread.messages for task in message.tasks.values()]


async def with_running_card(thread, text="One", **pace):
    reply = thread.reply(**pace)
    reply.write(text)
    reply.progress("t1", "Searching", "in_progress")
    await thread.slack.until(lambda: statuses(thread) and thread.posted)
    return reply


async def press_stop(thread):
    await thread.slack.stop("UBEN", "CGENERAL", thread.root, deliver=False)


@pytest.mark.parametrize("streams", [True, False])
@pytest.mark.parametrize(
    "text",
    [
        "",
        "Prose",
        "```py\na",
        "```py\na\n",
        "~~~~\n```\n```\na",
        "```\na\n```",
        "1. Do\n   ```\n   a",
        "> ```\n> a",
    ],
)
async def test_a_remark_closes_an_open_code_block(slack, thread, streams, text):
    slack.agent_features = streams
    reply = await thread.begin(text) if text else thread.reply()
    reply.remark(STOPPED)
    await reply.finish(feedback=False)
    assert len(thread.texts) == 1 and thread.texts[0].startswith(text or STOPPED)
    check_remark_is_a_paragraph(thread)


@pytest.mark.parametrize("split", ["already", "later", "by expiry"])
async def test_a_remark_closes_a_code_block_that_spans_messages(slack, thread, split):
    reply = await thread.begin("```py\nfirst()")
    if split == "by expiry":
        slack.expire_streams()
    else:
        reply.write("\nprint(123456789)" * 1000)
    if split == "already":
        await slack.until(lambda: len(thread.texts) == 2)
    reply.remark(STOPPED)
    await reply.finish(feedback=False)
    assert len(thread.texts) == 2
    check_remark_is_a_paragraph(thread)


async def test_text_after_a_remark_starts_a_new_paragraph(thread):
    reply = thread.reply()
    reply.remark("_Late._")
    reply.write("One")
    reply.write(" two")
    await reply.finish(feedback=False)
    assert thread.texts == ["_Late._\n\nOne two"]


@pytest.mark.parametrize("noticed", ["by an append", "at the end"])
@pytest.mark.parametrize("text", ["One", "At https://x.test now", "```py\na"])
async def test_after_stop_unsent_words_are_dropped_and_the_remark_shows_once(slack, thread, noticed, text):
    reply = await thread.begin(text, append=0 if noticed == "by an append" else 60)
    await press_stop(thread)
    reply.write(" unsent")
    if noticed == "by an append":
        await slack.until(lambda: any(call.error for call in slack.calls))
        await thread.client.auth_test()  # a round trip, for the refusal to reach the reply
        reply.write(" unsent")
    reply.remark(STOPPED)
    await reply.finish(feedback=False)
    await reply.close()
    assert thread.texts == [text + "\n```" * text.count("```"), STOPPED]
    thread.check_ended(feedback=False)


@pytest.mark.parametrize("text", ["", "One"])
@pytest.mark.parametrize("stream", ["open", "stopped", "expired"])
@pytest.mark.parametrize("ending", ["finish", "remark", "close", "eviction"])
async def test_no_card_runs_on_after_the_reply_has_ended(slack, thread, text, stream, ending):
    reply = await with_running_card(thread, text)
    if stream == "stopped":
        await press_stop(thread)
    elif stream == "expired":
        slack.expire_streams()
    if ending == "remark":
        reply.remark(STOPPED)
    if ending == "eviction":
        thread.over = True
        reply.write(" secret")
        with pytest.raises(TurnOver):
            await reply.finish(feedback=False)
    elif ending != "close":
        await reply.finish(feedback=False)
    await reply.close()
    assert set(statuses(thread)) <= {"error"}
    assert "".join(thread.texts).replace(STOPPED, "").strip() == text
    assert "secret" not in str(slack.calls)
    thread.check_ended(feedback=False)


@pytest.mark.parametrize("cause", ["expiry", "length"])
async def test_a_card_in_an_earlier_message_gets_its_true_result(slack, thread, cause):
    reply = await with_running_card(thread)
    if cause == "expiry":
        slack.expire_streams()
    reply.write(" word" * (1 if cause == "expiry" else 3000))
    await slack.until(lambda: len(thread.messages) == 2)
    reply.progress("t1", "Searching", "complete")
    await reply.finish(feedback=True)
    assert thread.messages[0].tasks["t1"]["status"] == "complete"
    assert set(statuses(thread)) == {"complete"}
    thread.check_ended()


async def test_a_new_card_is_not_put_into_a_full_message(slack, thread):
    reply = await with_running_card(thread, "See https://x.test" + " word" * 3000)
    reply.progress("t1", "Searching", "complete")
    await reply.finish(feedback=True)
    assert statuses(thread) == ["complete"]
    assert "update" not in thread.methods  # which would turn the link into code


async def test_a_card_ends_although_its_append_got_no_clear_answer(slack, thread):
    reply = await thread.begin("One", retry=60)
    slack.fail("chat.appendStream", 503, when="after")
    reply.progress("t1", "Searching", "in_progress")
    await slack.until(lambda: statuses(thread))
    await reply.close()
    assert statuses(thread) == ["error"]


@pytest.mark.parametrize(
    ("text", "method", "error", "texts"),
    [
        ("One", "chat.stopStream", 503, ["One"]),
        ("One", "chat.update", 503, ["One"]),
        ("One", "chat.update", "invalid_blocks", ["One"]),
        ("", "chat.update", "edit_window_closed", []),
    ],
)
async def test_a_card_ends_although_slack_refuses_the_first_try(slack, thread, text, method, error, texts):
    reply = await with_running_card(thread, text)
    if method == "chat.update":
        slack.expire_streams()
    slack.fail(method, error)
    await reply.close()
    assert "in_progress" not in statuses(thread) and thread.texts == texts
    assert len(thread.announced) == len(slack.calls_to("chat.delete"))
    thread.check_ended(feedback=False)
