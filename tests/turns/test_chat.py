"""Questions, answers and what the model is shown."""

import asyncio
from datetime import UTC, datetime

import pytest

from playground.model import Call, Fail, Say
from tests.world import BEN, CY, GENERAL, marker


async def test_a_mention_is_streamed_into_its_thread(world):
    hold = asyncio.Event()
    world.model.queue(Say("Hello there, Ben.", hold=hold, hold_after=2))
    question = await world.mention("hello")
    await world.slack.until(lambda: world.answers(question))
    [reply] = world.slack.replies(question)
    assert reply.streaming and "Ben" not in reply.text

    hold.set()
    await world.idle()
    assert world.answers(question) == ["Hello there, Ben."]
    assert not reply.streaming
    assert len(world.model.requests) == 1  # although Slack sent both `message` and `app_mention`


async def test_a_dm_needs_no_mention(world):
    question = await world.ask("hello", channel=world.slack.dm(BEN))
    assert world.answers(question) == ["OK."]


async def test_the_model_sees_the_speaker_the_date_and_decoded_markup(world):
    world.slack.users[BEN]["tz"] = "UTC"
    before = f"{datetime.now(UTC):%Y-%m-%d}"
    await world.ask(
        f"ask <@{CY}> in <#{GENERAL}|general> if 1 &lt; 2 &amp; see <https://a.example/x|the doc>"
    )
    [request] = world.model.requests
    assert request.question == "Ben: ask @Cy in #general if 1 < 2 & see the doc (https://a.example/x)"
    assert "name" not in request.messages[-1]  # some servers refuse it
    assert before in request.text or f"{datetime.now(UTC):%Y-%m-%d}" in request.text


async def test_memory_survives_a_restart(world):
    world.model.queue(Say("Nice to meet you."))
    question = await world.ask("My name is Teddy")
    await world.restart()
    await world.ask("What is my name?", thread=question)
    assert world.said == [
        ("user", "Ben: My name is Teddy"),
        ("assistant", "Nice to meet you."),
        ("user", "Ben: What is my name?"),
    ]


async def test_a_retried_event_is_not_answered_again(world):
    question = await world.ask("once")
    await world.restart()
    for envelope in list(world.slack.envelopes):
        await world.slack.redeliver(envelope)
    await world.idle()
    assert world.answers(question) == ["OK."]


async def test_a_question_costs_no_slack_call_before_its_first_words(world):
    question = await world.ask("first")
    world.slack.calls.clear()
    await world.ask("second", thread=question)
    methods = [call.method for call in world.slack.calls if call.method != "agents.sessions.setStatus"]
    assert methods == ["chat.startStream", "chat.stopStream"]


@pytest.mark.parametrize(
    "failure",
    [Fail(500), Fail(401), Fail(429), Fail(404), Fail(200), Say("Half an", finish_reason=None), Say("")],
    ids=["500", "401", "429", "404", "in the stream", "cut off", "empty"],
)
async def test_a_model_failure_gets_one_reply_and_the_next_question_works(world, failure):
    world.model.script = lambda _: failure
    question = await world.ask("first")
    world.model.script = None
    await world.ask("second", thread=question)
    apology, answer = world.answers(question)
    assert "model" in apology and "The server had an error" not in apology
    assert answer == "OK."
    assert "first" in world.prompt  # so that "try again" means something


async def test_a_question_that_the_model_refuses_does_not_spoil_its_thread(world):
    poison = marker()
    world.model.script = lambda request: Fail(400, "flagged") if poison in request.text else "OK."
    question = await world.ask("harmless")
    await world.ask(poison, thread=question)
    await world.ask("harmless again", thread=question)
    assert [answer == "OK." for answer in world.answers(question)] == [True, False, True]


@pytest.mark.settings(model_timeout_seconds=0.2)
async def test_a_silent_model_times_out(world):
    world.model.queue(Say("never", hold=asyncio.Event()))
    [apology] = world.answers(await world.ask("hello"))
    assert "model" in apology


@pytest.mark.parametrize("style", ["openai", "llama.cpp"])
async def test_an_overflow_drops_old_turns_and_retries(world, style):
    question = await world.ask("turn0 " + "x" * 3000)
    for number in range(1, 4):
        await world.ask(f"turn{number} " + "x" * 3000, thread=question)
    world.model.context_chars, world.model.overflow_style = 9000, style
    await world.ask("newest", thread=question)
    assert world.model.rejected
    assert world.answers(question)[:4] == ["OK."] * 4
    assert world.answers(question)[4].startswith("OK.\n\n_Some older messages or files")
    assert "turn3" in world.prompt and "turn0" not in world.prompt
    assert "Earlier messages of this conversation are left out" in world.prompt


@pytest.mark.settings(prompt_tokens=1000)
async def test_a_question_over_the_budget_is_cut_and_the_asker_is_told(world):
    question = await world.ask("start " + "word " * 3000 + "finish")
    assert "start" in world.prompt and "finish" not in world.prompt
    assert len(world.prompt) < 3300
    assert "too long for the model" in world.answers(question)[0]


async def test_an_answer_cut_by_the_models_limit_says_so(world):
    world.model.queue(Say("It begins", finish_reason="length"))
    assert world.answers(await world.ask("go")) == [
        "It begins\n\n_The model reached its limit on length here._"
    ]


async def test_stop_ends_the_turn_clears_the_status_and_leaves_a_valid_conversation(world):
    world.model.queue(
        Call("calculate", {"expression": "1+1"}), Say("One two three", hold=asyncio.Event(), hold_after=2)
    )
    question = await world.mention("count")
    await world.slack.until(lambda: "One" in "".join(world.answers(question)))
    await world.slack.stop(BEN, GENERAL, question)
    await world.idle()
    await world.model.until(lambda: not world.model.active)
    await world.slack.until(lambda: world.slack.status(GENERAL, question) == "active")
    assert "three" not in "".join(world.answers(question))

    await world.ask("go on", thread=question)
    assert world.answers(question)[-1] == "OK."
    assert "Ben: count" in world.prompt and "One" in world.prompt


async def test_a_long_answer_arrives_whole_and_pings_nobody(world):
    lines = [f"Line {number} of the report, for <!channel> and @here." for number in range(650)]
    world.model.queue(Say(chunks=["<think>private ", "thoughts</think>", *(line + "\n" for line in lines)]))
    answers = world.answers(await world.ask("report"))
    text = "\n".join(answers).replace("\u200b", "")
    assert len(answers) > 2 and len(text) > 30_000
    assert all(line in text for line in lines)
    assert "thoughts" not in text
    assert world.slack.pings == []


async def test_a_workspace_without_agent_features_gets_the_same_answer(world):
    world.slack.agent_features = False
    table = "| a | b |\n|---|---|\n| 1 | 2 |"
    world.model.queue(Call("calculate", {"expression": "1+1"}), Say(table))
    assert world.answers(await world.ask("table")) == [table]
