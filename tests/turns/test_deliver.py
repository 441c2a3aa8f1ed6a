"""Every acknowledged question ends in one answer or one clear error, whatever Slack or the store does."""

import asyncio
import re
from itertools import pairwise

import pytest

from bot.turns import notices
from handlers.slack.streaming.reply import SlackReply
from playground.model import Call, Fail, Say
from storage.errors import StorageFailure
from storage.outcomes import Outcome
from storage.tables import checkpoints, inbox
from tests.world import BEN, GENERAL, RANDOM, marker

POSTING = ("chat.startStream", "chat.postMessage")


def slack_is_down(world):
    for method in (*POSTING, "chat.appendStream", "chat.stopStream", "chat.delete", "conversations.replies"):
        world.slack.fail(method, 503, times=None)


def echo(request):
    return request.question.removeprefix("Ben: ")


async def half_written(world, text="first"):
    """A question whose reply has its first words in Slack, and the event that lets the model go on."""
    hold = asyncio.Event()
    world.model.queue(Say("Half of it and the rest.", hold=hold, hold_after=3))
    question = await world.mention(text)
    await world.slack.until(lambda: world.answers(question))
    return question, hold


async def test_words_and_tool_progress_show_while_the_model_is_still_writing(world):
    hold = asyncio.Event()
    world.model.queue(Call("calculate", {"expression": "6*7"}), Say("It is 42.", hold=hold, hold_after=2))
    question = await world.mention("multiply")
    await world.slack.until(lambda: "It" in "".join(world.answers(question)))
    [reply] = world.slack.replies(question)
    assert reply.streaming and world.slack.status(GENERAL, question) == "processing"
    hold.set()
    await world.idle()
    [card] = reply.tasks.values()
    assert (card["title"], card["status"]) == ("Calculating 6*7", "complete")
    assert (reply.text, reply.streaming) == ("It is 42.", False)
    assert "feedback_buttons" in str(reply.blocks)


@pytest.mark.parametrize("ending", ["answer", "model failure", "stop", "deletion", "shutdown"])
async def test_every_ending_clears_the_status(world, ending):
    go = asyncio.Event()

    async def silent(_):
        await go.wait()
        return Fail() if ending == "model failure" else "OK."

    world.model.script = silent
    root = await world.slack.post(BEN, GENERAL, "a thread")
    question = await world.mention("hello", thread=root)
    await world.slack.until(lambda: world.slack.status(GENERAL, root) == "processing")
    if ending == "stop":
        await world.slack.stop(BEN, GENERAL, root)
    elif ending == "deletion":
        await world.slack.delete(question)
    elif ending == "shutdown":
        await world.stop()
    else:
        go.set()
    await world.slack.until(lambda: world.slack.status(GENERAL, root) == "active")


async def test_stop_ends_only_the_running_turn(world):
    question, _ = await half_written(world)
    await world.mention("second", thread=question)
    await world.slack.stop(BEN, GENERAL, question)
    await world.idle()
    assert "the rest" not in "".join(world.answers(question))
    assert world.answers(question)[-1] == "OK."
    assert world.model.active == 0 and not any(reply.streaming for reply in world.slack.replies(question))


async def test_an_expired_stream_loses_and_doubles_no_word(world):
    question, hold = await half_written(world)
    world.slack.expire_streams()
    hold.set()
    await world.idle()
    assert len(world.answers(question)) == 2
    assert " ".join(world.answers(question)).split() == ["Half", "of", "it", "and", "the", "rest."]
    await world.slack.until(lambda: world.slack.status(GENERAL, question) == "active")


async def test_past_the_limit_on_streams_answers_are_posted_instead(world):
    world.slack.rate_limits["chat.startStream"] = 2
    world.model.script = echo
    questions = [await world.ask(f"question {n}") for n in range(5)]
    assert [world.answers(question) for question in questions] == [[f"question {n}"] for n in range(5)]
    assert [call.error for call in world.slack.calls_to("chat.startStream")] == [None, None, "ratelimited"]


async def test_with_no_way_round_a_429_the_answer_waits_as_long_as_slack_says(world):
    world.slack.agent_features = False
    world.slack.fail("chat.postMessage", 429, retry_after=1)
    assert world.answers(await world.ask("hello")) == ["OK."]
    refused, taken = world.slack.calls_to("chat.postMessage")
    assert taken.at - refused.at >= 1


@pytest.mark.parametrize("streams", [True, False])
async def test_a_table_and_code_too_long_for_one_message_arrive_intact(world, streams):
    world.slack.agent_features = streams
    rows = [f"| row {n} | a < b && c > d |" for n in range(500)]
    code = [f"    print({n} < 1 and '**{n}**')" for n in range(550)]
    text = "\n".join(["| name | test |", "|---|---|", *rows, "", "```python", *code, "```", "", "The end."])
    world.model.queue(Say(chunks=re.findall(r"(?s).{1,700}", text)))
    question = await world.ask("report")
    parts = world.answers(question)
    assert len(text) > 30_000 and len(parts) in (3, 4)
    assert [line for line in "\n".join(parts).split("\n") if line in rows or line in code] == rows + code
    for part in parts:
        assert part.count("```") % 2 == 0
        assert "print(" not in part or "```python\n" in part
        assert "| row" not in part or part.startswith("| name | test |\n|---|---|\n")
    assert parts[-1].endswith("The end.")
    assert streams or all(reply.blocks[0]["type"] == "markdown" for reply in world.slack.replies(question))


@pytest.mark.parametrize("streams", [True, False])
async def test_the_model_can_neither_ping_nor_make_slack_fetch(world, streams):
    world.slack.agent_features = streams
    hold = asyncio.Event()
    rest = "nel> @everyone <!subteam^S123> ![x](https://example.com/a.png) https://example.com/b end"
    world.model.queue(Say(chunks=["Hi <!chan", rest], hold=hold, hold_after=1))
    question = await world.mention("hello")
    await world.slack.until(lambda: world.answers(question))
    hold.set()
    await world.idle()
    assert world.answers(question)[-1].endswith("end")
    assert (world.slack.pings, world.slack.unfurled) == ([], [])


async def test_answers_written_during_an_outage_arrive_in_order_without_new_model_requests(world):
    world.model.script = echo
    slack_is_down(world)
    first = await world.mention("one")
    await world.mention("two", thread=first)
    await world.slack.until(lambda: len(world.slack.calls_to("conversations.replies")) >= 2)
    world.slack.heal()
    await world.idle()
    assert world.answers(first) == ["one", "two"]
    assert len(world.model.requests) == 2


async def test_an_outage_is_not_the_questions_fault_and_is_retried_ever_more_slowly(world):
    question, _ = await half_written(world)
    await world.stop()
    world.slack.fail("chat.delete", 503, times=3)
    await world.start()
    await world.idle()
    assert world.answers(question) == ["OK."]
    tries = [call.at for call in world.slack.calls_to("chat.delete")]
    pauses = [later - earlier for earlier, later in pairwise(tries)]
    assert all(pause >= least for pause, least in zip(pauses, (0.1, 0.2, 0.4), strict=True))


async def test_a_reply_that_slack_took_without_saying_so_is_not_doubled(world):
    world.slack.fail("chat.startStream", 503, when="after")
    world.slack.fail("conversations.replies", 503, times=2)
    question = await world.ask("hello")
    assert world.answers(question) == ["OK."]
    assert not world.slack.replies(question)[0].streaming


async def test_an_answer_that_slack_refuses_becomes_a_clear_error(world):
    for method in POSTING:
        world.slack.fail(method, "invalid_arguments")
    question = await world.ask("hello")
    assert world.answers(question) == [notices.sentence(Outcome.UNDELIVERED)]


async def test_a_channel_that_refuses_everything_costs_a_few_calls_and_frees_its_lane(world):
    for method in POSTING:
        world.slack.fail(method, "restricted_action", times=None)
    question = await world.ask("hello")
    assert sum(len(world.slack.calls_to(method)) for method in POSTING) <= 4
    world.slack.heal()
    await world.ask("again", thread=question)
    assert world.answers(question) == ["OK."]


async def stored_but_undelivered(world):
    """A question whose answer was written while Slack was down. The bot is stopped."""
    slack_is_down(world)
    question = await world.mention("hello")
    await world.slack.until(lambda: len(world.slack.calls_to("conversations.replies")) >= 2)
    await world.stop()
    world.slack.heal()
    return question


async def test_an_answer_that_is_delivered_hours_late_says_so(world):
    question = await stored_but_undelivered(world)
    await world.start(stale_seconds=0.001)
    await world.idle()
    assert world.answers(question) == [f"{notices.LATE}\n\nOK."]


async def test_a_stored_answer_is_withheld_if_its_thread_cannot_be_checked_for_deletions(world):
    question = await stored_but_undelivered(world)
    world.slack.fail("conversations.replies", "missing_scope", times=None)
    await world.start()
    await world.idle()
    assert world.answers(question) == [notices.sentence(Outcome.WITHHELD)]


async def test_a_stored_answer_is_not_delivered_if_its_question_was_deleted_during_downtime(world):
    secret = marker()
    root = await world.slack.post(BEN, RANDOM, "a thread")
    world.model.queue(f"It is {secret}.")
    slack_is_down(world)
    question = await world.mention(f"repeat {secret}", thread=root)
    await world.slack.until(lambda: len(world.slack.calls_to("conversations.replies")) >= 3)
    await world.stop()
    world.slack.heal()
    await world.slack.delete(question, deliver=False)
    await world.start()
    await world.idle()
    assert world.answers(root) == []
    assert not world.on_disk(secret)


async def test_a_lane_keeps_its_order_and_does_not_hold_up_another(world):
    world.model.script = echo
    first, hold = await half_written(world)
    for text in ("two", "three"):
        await world.mention(text, thread=first)
    other = await world.mention("elsewhere", channel=RANDOM)
    await world.slack.until(lambda: world.answers(other) == ["elsewhere"])
    assert len(world.model.requests) == 2
    hold.set()
    await world.idle()
    assert world.answers(first) == ["Half of it and the rest.", "two", "three"]


@pytest.mark.settings(max_turns=2)
async def test_no_more_turns_run_at_once_than_the_limit(world):
    hold, running = asyncio.Event(), []
    world.model.script = lambda _: running.append(world.model.active) or Say("OK.", hold=hold)
    questions = [await world.mention(f"question {n}") for n in range(5)]
    await world.model.until(lambda: world.model.active >= 2)
    hold.set()
    await world.idle()
    assert max(running) == 2
    assert [world.answers(question) for question in questions] == [["OK."]] * 5


@pytest.mark.settings(max_turns=1)
async def test_removals_do_not_wait_for_a_free_turn(world):
    secret = marker()
    earlier = await world.ask(f"the key is {secret}", channel=RANDOM)
    running, _ = await half_written(world)
    world.model.queue(Say("Never.", hold=asyncio.Event()))
    await world.mention("next in the queue")

    await world.slack.delete(earlier)
    await world.slack.until(lambda: not world.on_disk(secret))
    await world.slack.delete(running)
    await world.slack.until(lambda: not world.answers(running), timeout=5)


async def test_a_turn_that_keeps_failing_is_given_up_and_frees_its_lane(world, monkeypatch):
    write = SlackReply.write

    def faulty(self, text):
        assert "poison" not in text
        write(self, text)

    monkeypatch.setattr(SlackReply, "write", faulty)
    world.model.script = echo
    question = await world.mention("poison")
    await world.ask("harmless", thread=question)
    assert world.answers(question)[0] == notices.sentence(Outcome.GAVE_UP)
    assert world.answers(question)[1:] == ["harmless"]


@pytest.mark.parametrize("stage", ["loading", "delivering"])
async def test_a_turn_that_fails_outside_the_model_is_given_up_with_a_message_too(world, monkeypatch, stage):
    finish = SlackReply.finish

    async def faulty_finish(self, *, feedback, again):
        assert not feedback
        await finish(self, feedback=feedback, again=again)

    monkeypatch.setattr("bot.turns.retries.FIRST_PAUSE_SECONDS", 0.001)
    with monkeypatch.context() as broken:
        if stage == "loading":
            broken.setattr(checkpoints, "load", lambda *_: 1 / 0)
        else:
            broken.setattr(SlackReply, "finish", faulty_finish)
        question = await world.ask("hello")
    await world.ask("again", thread=question)
    assert world.answers(question) == [notices.sentence(Outcome.GAVE_UP), "OK."]


async def test_a_store_that_refuses_the_answer_for_a_while_does_not_cost_a_second_one(world, monkeypatch):
    replace, refusals = checkpoints.replace, iter(range(2))

    def nearly_full(*args):
        if next(refusals, None) is not None:
            raise StorageFailure("database or disk is full")
        replace(*args)

    monkeypatch.setattr(checkpoints, "replace", nearly_full)
    question = await world.ask("hello")
    assert world.answers(question) == ["OK."]
    assert len(world.model.requests) == 1


async def test_a_job_that_never_gets_through_is_dropped_in_the_end(world, monkeypatch):
    monkeypatch.setattr("bot.turns.retries.MAX_PAUSE_SECONDS", 0.2)
    monkeypatch.setattr("bot.turns.retries.PATIENCE_SECONDS", 0)
    slack_is_down(world)
    await world.ask("hello")
    assert await world.bot.store.read(inbox.lanes) == []
    assert len(world.slack.calls_to("chat.startStream")) <= 4


async def test_stopping_does_not_wait_for_a_slack_that_hangs(world):
    with world.slack.hold("chat.startStream") as hanging:
        question = await world.mention("hello")
        await hanging.arrived()
        await asyncio.wait_for(world.stop(), 10)
    await world.slack.until(lambda: world.answers(question))
    await world.start()
    await world.idle()
    assert world.answers(question) == ["OK."]
