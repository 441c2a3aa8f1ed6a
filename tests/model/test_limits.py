"""The timeout and the cap on length hold for all output, whether or not anyone sees it."""

import asyncio

import pytest

from bot.model.errors import ModelFailure
from bot.model.response import MAX_CHARACTERS
from playground.model import Call, Say
from tests.model.harness import HELLO, LUNA, add, connect, delta, events, failure_of, replaying

LONG = "x" * (MAX_CHARACTERS // 10)
HUGE = 10_000_000
SLOWLY = {"words_per_second": 200}


@pytest.mark.parametrize("field", ["reasoning_content", "reasoning"])
async def test_reasoning_is_counted_but_neither_shown_nor_stored(server, models, field):
    server.queue(Say("Four", reasoning="word " * 80, reasoning_field=field, usage=False))
    answer = await models.ask(LUNA, HELLO)
    assert (answer.content, answer.additional_kwargs) == ("Four", {})
    assert answer.usage_metadata["output_tokens"] == 101


@pytest.mark.parametrize(
    "response",
    [
        Say(reasoning="hm", repeat_from=0, **SLOWLY),
        Say(chunks=["<think>", "hm"], repeat_from=1, **SLOWLY),
        Say(chunks=["So", ""], repeat_from=1, **SLOWLY),
        Say(chunks=["So", "\n"], repeat_from=1, **SLOWLY),
        Say(repeat_from=0, **SLOWLY),
        Call("add", '{"a": 11111111', repeat_from=2, **SLOWLY),
    ],
    ids=["reasoning", "think tag", "empty chunks", "blank lines", "keep-alives", "arguments"],
)
async def test_output_that_nobody_sees_does_not_put_off_the_timeout(server, response):
    server.queue(response)
    async with asyncio.timeout(10), connect(server.url, model_timeout_seconds=0.2) as models:
        assert (await failure_of(models)).kind == "timeout"
    await server.until(lambda: not server.active)


@pytest.mark.parametrize(
    "response",
    [
        Say(reasoning=LONG, repeat_from=0),
        Say(reasoning=LONG, reasoning_field="reasoning", repeat_from=0),
        Say(chunks=["<think>", LONG], repeat_from=1),
        Say(reasoning="hm", finish_reason="length"),
    ],
    ids=["reasoning_content", "reasoning", "think tag", "the provider's limit"],
)
async def test_reasoning_stops_at_the_limit_on_length(server, models, response):
    server.queue(response)
    async with asyncio.timeout(10):
        assert (await failure_of(models)).kind == "overlong"
    await server.until(lambda: not server.active)


async def test_a_thought_that_the_cap_cuts_off_stays_hidden(server, models):
    server.queue(Say(chunks=["So far.<think>", LONG], repeat_from=1))
    answer = await models.ask(LUNA, HELLO)
    assert (answer.content[:20], answer.response_metadata) == ("So far.", {"truncated": True})


async def test_empty_chunks_count_toward_the_cap(server, models, monkeypatch):
    monkeypatch.setattr("bot.model.response.MAX_CHARACTERS", 100)
    server.queue(Say(chunks=[""] * 200 + ["Late"]))
    assert (await failure_of(models)).kind == "overlong"


async def test_reasoning_blocks_of_the_responses_api_count_toward_the_cap():
    place = {"item_id": "rs_1", "output_index": 0, "summary_index": 0}
    thought = {"type": "response.reasoning_summary_text.delta", "delta": LONG, **place}
    transport, _ = replaying(events(*[thought] * 11))
    async with connect(None, key="sk-test", transport=transport) as models:
        with pytest.raises(ModelFailure, match="overlong"):
            await models.ask("gpt-5.5-pro", HELLO)


@pytest.mark.parametrize("letter", ["x", "<"])
async def test_one_huge_chunk_is_cut_to_the_cap(server, models, letter):
    server.queue(Say(chunks=["A", letter * HUGE]))
    shown = []
    answer = await models.ask(LUNA, HELLO, on_text=shown.append)
    assert MAX_CHARACTERS - 10 < len(answer.content) <= MAX_CHARACTERS
    assert len("".join(shown)) == len(answer.content)
    assert answer.response_metadata == {"truncated": True}


@pytest.mark.parametrize(
    "functions",
    [
        [{"name": "add", "arguments": '{"a": "' + "x" * HUGE + '"}'}],
        [{"name": "x" * HUGE, "arguments": "{}"}],
        [{"name": "add", "arguments": "{}"}] * 1000,
    ],
    ids=["arguments", "name", "number"],
)
async def test_calls_past_the_cap_cannot_run(functions):
    calls = [{"index": n, "id": str(n), "function": function} for n, function in enumerate(functions)]
    transport, _ = replaying(events(delta("tool_calls", tool_calls=calls)))
    async with connect("http://127.0.0.1/v1", transport=transport) as models:
        answer = await models.ask("local", HELLO, [add])
    assert answer.tool_calls == []
    assert 0 < len(answer.invalid_tool_calls) < 200
    assert answer.usage_metadata["output_tokens"] <= MAX_CHARACTERS // 4 + 1


@pytest.mark.settings(model_timeout_seconds=0.5)
async def test_whoever_asks_a_model_that_reasons_for_ever_gets_one_sentence(world):
    world.model.queue(Say(reasoning="hm", repeat_from=0, **SLOWLY))
    assert world.answers(await world.ask("Hello")) == [ModelFailure("timeout").sentence]
