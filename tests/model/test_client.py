import asyncio
import os
import random
import socket

import langsmith.utils
import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer
from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.messages import HumanMessage
from langchain_core.runnables import RunnableLambda

from bot.agent.graph import refuse_calls
from bot.model.client import Models, set_tracing
from bot.model.errors import ContextOverflow, ModelFailure
from bot.model.response import MAX_CHARACTERS
from bot.model.think_tags import ThinkFilter
from bot.settings import Settings
from playground.model import Call, Fail, LocalModel, Say
from tests.model.harness import HELLO, LUNA, add, connect, delta, events, failure_of, replaying


async def test_text_shows_before_the_answer_ends_and_the_message_is_minimal(server, models):
    hold, shown = asyncio.Event(), asyncio.Queue()
    server.queue(Say("One two three", hold=hold, hold_after=1))
    asking = asyncio.create_task(models.ask(LUNA, HELLO, on_text=shown.put_nowait))
    assert await shown.get() == "One"
    hold.set()
    answer = await asking
    assert answer.content == "One two three"
    assert answer.usage_metadata == {"input_tokens": 3, "output_tokens": 3, "total_tokens": 6}
    assert answer.response_metadata == answer.additional_kwargs == {}


async def test_usage_is_estimated_when_the_server_sends_none(server, models):
    server.queue(Say("word " * 80, usage=False))
    usage = (await models.ask(LUNA, [HumanMessage("word " * 800)])).usage_metadata
    assert usage["input_tokens"] == pytest.approx(1000, rel=0.1)
    assert usage["output_tokens"] == pytest.approx(100, rel=0.1)


async def test_an_answer_at_the_length_limit_is_marked(server, models):
    server.queue(Say("It began", finish_reason="length"))
    assert (await models.ask(LUNA, HELLO)).response_metadata == {"truncated": True}


async def test_an_endless_answer_is_stopped(server, models):
    server.queue(Say(chunks=["x" * (MAX_CHARACTERS // 4)] * 9, hold=asyncio.Event(), hold_after=8))
    assert (await models.ask(LUNA, HELLO)).response_metadata == {"truncated": True}
    await server.until(lambda: not server.active)


async def test_thoughts_are_neither_shown_nor_stored(server, models):
    server.queue(Say(chunks=["<th", "ink>private</th", "ink>\n\nPub", "lic <"]))
    shown = []
    answer = await models.ask(LUNA, HELLO, on_text=shown.append)
    assert "".join(shown) == answer.content == "Public <"


@pytest.mark.parametrize(
    ("raw", "visible"),
    [
        ("\n<think>a < b</think>\n\nYes", "Yes"),
        ("A<think>`x</think>B<think></think>C", "ABC"),
        ("<think>never closed", ""),
        ("1 <<2 and <thin> <b>x</b> <thi", "1 <<2 and <thin> <b>x</b> <thi"),
        ("Use `<think>` and `</think>`.", "Use `<think>` and `</think>`."),
        ("```\n<think>x</think>\n```<think>y</think>", "```\n<think>x</think>\n```"),
        ("The <think> tag opens it.", "The <think> tag opens it."),
        ("Hm, a < b.\n</think>\n\nYes", "Yes"),
        ("Hm </think>\nYes", "Yes"),
        ("They typed ` alone.\n</think>\nYes", "Yes"),
        ("```\nHm\n</think>\n```", "```\nHm\n</think>\n```"),
        ("End with `</think>`.", "End with `</think>`."),
        ("R1 ends its thought with </think> and answers.", "R1 ends its thought with </think> and answers."),
        ("Hm</think>It ends with </think>.", "It ends with </think>."),
        ("<think>a</think>So </think> ends it", "So </think> ends it"),
    ],
)
def test_visible_text_does_not_depend_on_the_chunking(raw, visible):
    chance = random.Random(1)
    for _ in range(200):
        cuts = sorted(chance.sample(range(len(raw)), chance.randrange(len(raw))))
        pieces = [raw[start:end] for start, end in zip([0, *cuts], [*cuts, None], strict=True)]
        thoughts, shown = ThinkFilter(), ""
        for piece in pieces:
            more = thoughts.feed(piece)
            shown = more if thoughts.take_retraction() else shown + more
        assert shown + thoughts.finish() == visible


async def test_the_default_model_makes_a_tool_round_trip_behind_a_custom_url(server, models):
    twin = Call("add", {"a": 3, "b": 4}, id="0")
    server.queue(Call("add", {"a": 1, "b": 2}, id="0", text="Adding.", also=[twin]), "3 and 7")
    calling = await models.ask(LUNA, HELLO, [add])
    results = [add.invoke(call) for call in calling.tool_calls]
    answer = await models.ask(LUNA, [*HELLO, calling, *results], [add])
    assert (calling.content, answer.content) == ("Adding.", "3 and 7")
    assert server.requests[1].tool_results == ["3", "7"]
    assert server.requests[0].body["reasoning_effort"] == "none"
    assert "store" not in server.requests[0].body


async def test_other_models_are_sent_no_reasoning_effort(server, models):
    await models.ask("codex-local", HELLO, [add])
    assert "reasoning_effort" not in server.requests[0].body


@pytest.mark.parametrize(
    "call",
    [
        Call("add", '{"a": 1, "b": 2'),
        Call("add", '{"a": 1, "b": 2', finish_reason="length"),
        Call("add", {"a": 1, "b": 2}, finish_reason="length"),
        Call("add", "[1, 2]"),
        Call("add", '{"a": "half an emoji \\ud83d"}'),
        Call("add", {"a": 1, "b": 2}, also=[Call("no such.tool", "{oops")]),
    ],
)
async def test_broken_calls_cannot_run_and_can_be_answered(server, models, call):
    server.queue(call)
    message = await models.ask(LUNA, HELLO, [add])
    assert (message.tool_calls, message.response_metadata) == ([], {})
    assert message.invalid_tool_calls[0]["name"] == "add"
    assert (await models.ask(LUNA, [*HELLO, *refuse_calls(message)], [add])).content == "OK."
    assert "Not run" in server.requests[-1].tool_results[0]


async def test_calls_without_an_index_are_told_apart():
    calls = [{"id": str(n), "function": {"name": "add", "arguments": f'{{"a": {n}}}'}} for n in (1, 2)]
    transport, _ = replaying(events(delta(tool_calls=calls), {"choices": [{"finish_reason": "stop"}]}))
    async with connect("http://127.0.0.1/v1", transport=transport) as models:
        message = await models.ask("local", HELLO, [add])
    assert [call["args"] for call in message.tool_calls] == [{"a": 1}, {"a": 2}]


async def test_a_request_without_tools_ends_in_text_even_if_the_model_calls_one(server, models):
    server.queue(Call("add", text="So far: 3."))
    answer = await models.ask(LUNA, HELLO)
    assert (answer.content, answer.tool_calls) == ("So far: 3.", [])


async def test_nothing_is_sent_to_openai_without_a_key():
    transport, seen = replaying()
    async with connect(None, transport=transport) as models:
        assert (await failure_of(models)).kind == "no_key"
    assert seen == []


@pytest.mark.parametrize(
    ("response", "kind"),
    [
        (Fail(400, "quoted-text"), "rejected"),
        (Fail(422, "quoted-text"), "rejected"),
        (Fail(400, "gemma does not support tools"), "no_tools"),
        (Fail(400, code="content_filter"), "filtered"),
        (Fail(400, body={"detail": [{"msg": "quoted-text", "input": "my credit balance"}]}), "rejected"),
        (Fail(401, "quoted-text"), "auth"),
        (Fail(403), "forbidden"),
        (Fail(404), "not_found"),
        (Fail(429), "rate_limit"),
        (Fail(429, code="insufficient_quota"), "quota"),
        (Fail(503, "quoted-text"), "server"),
        (Fail(200, "quoted-text"), "server"),
        (Say("Half an", finish_reason=None), "cut_off"),
        (Call("add", {"a": 1, "b": 2}, finish_reason=None), "cut_off"),
        (Say("So", finish_reason="content_filter"), "filtered"),
        (Say("<think>hm</think> "), "empty"),
    ],
)
async def test_a_failure_is_named_and_the_next_question_works(server, models, response, kind):
    server.queue(response)
    with pytest.raises(ModelFailure) as caught:
        await models.models.ask(LUNA, HELLO, [add])
    failure = caught.value
    assert failure.kind == kind
    assert failure.rejected == (getattr(response, "status", 0) in (400, 422))
    assert "quoted-text" not in f"{failure} {failure.sentence} {failure.__cause__}"
    assert (await models.ask(LUNA, HELLO)).content == "OK."


async def test_a_passing_error_is_retried(server, models):
    server.queue(Fail(429, retry=True), Fail(500, retry=True), "Third time")
    assert (await models.ask(LUNA, HELLO)).content == "Third time"


@pytest.mark.parametrize("style", ["openai", "llama.cpp", "vllm", "sglang"])
async def test_a_prompt_past_the_window_overflows(server, models, style):
    server.context_chars, server.overflow_style = 4, style
    assert isinstance(await failure_of(models), ContextOverflow)


@pytest.mark.parametrize(
    "response",
    [
        Fail(400, body={"object": "error", "message": "This model's maximum context length is 4096 tokens."}),
        Fail(400, "Too long.", code="context_length_exceeded"),
        Fail(400, "prompt is too long: 9 tokens > 8 maximum"),
        Fail(200, "Your input exceeds the context window of this model."),
        Fail(413),
    ],
)
async def test_other_spellings_of_overflow(server, models, response):
    server.queue(response)
    assert isinstance(await failure_of(models), ContextOverflow)


async def test_the_key_is_sent(server):
    server.api_key = "sk-right"
    async with connect(server.url, key="sk-wrong") as wrong, connect(server.url, key="sk-right ") as right:
        assert (await failure_of(wrong)).kind == "auth"
        assert (await right.ask(LUNA, HELLO)).content == "OK."


@pytest.mark.parametrize("stall", [{"delay": 60}, {"hold": asyncio.Event(), "hold_after": 1}])
async def test_a_silent_model_times_out(server, stall):
    server.queue(Say("One two", **stall))
    async with connect(server.url, model_timeout_seconds=0.2) as models:
        assert (await failure_of(models)).kind == "timeout"


async def test_an_answer_may_take_longer_than_the_timeout_while_it_keeps_coming(server):
    server.queue(Say("word " * 60, words_per_second=40))
    async with connect(server.url, model_timeout_seconds=1.2) as models:
        assert (await models.ask(LUNA, HELLO)).content == "word " * 60


async def test_a_server_that_is_down_is_unreachable():
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        async with connect(f"http://127.0.0.1:{unheard.getsockname()[1]}/v1") as models:
            assert (await failure_of(models)).kind == "unreachable"


async def test_a_server_that_dies_cuts_the_answer_off():
    server, began = await LocalModel().__aenter__(), asyncio.Event()
    server.queue(Say("One two", hold=asyncio.Event(), hold_after=1))
    async with connect(server.url) as models:
        asking = asyncio.create_task(failure_of(models, on_text=lambda _: began.set()))
        await began.wait()
        await server.__aexit__()
        assert (await asking).kind == "cut_off"


async def test_a_web_page_is_not_an_answer():
    async def page(_):
        return web.Response(text="<html>Sign in</html>", content_type="text/html")

    app = web.Application()
    app.router.add_post("/chat/completions", page)
    async with TestServer(app) as site, connect(str(site.make_url("/"))) as models:
        assert (await failure_of(models)).kind == "garbled"


async def test_cancelling_hangs_up(server, models):
    began = asyncio.Event()
    server.queue(Say("One two", hold=asyncio.Event(), hold_after=1))
    asking = asyncio.create_task(models.ask(LUNA, HELLO, on_text=lambda _: began.set()))
    await began.wait()
    asking.cancel()
    await server.until(lambda: not server.active)
    await asyncio.wait([asking])
    assert asking.cancelled()


async def test_the_callers_own_error_is_not_blamed_on_the_model(server, models):
    server.queue(Say("One two", hold=asyncio.Event(), hold_after=1))
    with pytest.raises(ZeroDivisionError):
        await models.ask(LUNA, HELLO, on_text=lambda _: 1 / 0)
    await server.until(lambda: not server.active)


async def test_the_graphs_callbacks_see_the_tokens(server, models):
    tokens = []

    class Listener(BaseCallbackHandler):
        def on_llm_new_token(self, token, **_):
            tokens.append(token)

    async def node(messages):
        return await models.ask(LUNA, messages)

    await RunnableLambda(node).ainvoke(HELLO, {"callbacks": [Listener()]})
    assert "OK." in tokens


@pytest.mark.parametrize("variable", ["LANGSMITH_TRACING", "LANGCHAIN_TRACING_V2", "LANGCHAIN_TRACING"])
def test_only_the_setting_turns_tracing_on(monkeypatch, variable):
    monkeypatch.setitem(os.environ, variable, "true")
    langsmith.utils.get_env_var.cache_clear()
    try:
        langsmith.configure(enabled=None)
        assert langsmith.utils.tracing_is_enabled()
        Models(Settings(_env_file=None, OPENAI_BASE_URL="http://127.0.0.1/v1"))
        assert not langsmith.utils.tracing_is_enabled()
        assert RunnableLambda(str.upper).invoke("runs") == "RUNS"
        set_tracing(True)
        assert langsmith.utils.tracing_is_enabled()
    finally:
        set_tracing(False)
        langsmith.utils.get_env_var.cache_clear()


async def test_what_a_model_can_take_in(server):
    async with connect(server.url) as plain, connect(server.url, vision=True) as told:
        models = plain.models
        assert models.sees_images(LUNA) and models.window(LUNA) > 100_000
        assert (models.sees_images("local"), models.window("local")) == (None, None)
        assert told.models.sees_images("local")


@pytest.mark.parametrize(
    ("response", "kind"),
    [
        (Fail(403, "This model requires moderation. Your input was flagged."), "filtered"),
        (Fail(200, "Invalid prompt.", code="invalid_prompt"), "filtered"),
        (Fail(200, "Slow down.", code="rate_limit_exceeded"), "rate_limit"),
        (Fail(200, "It could not be verified.", code="invalid_encrypted_content"), "rejected"),
        (Call("add", "", finish_reason="abort"), "server"),
        (Say("Half an", finish_reason="error"), "server"),
    ],
)
async def test_a_cause_that_the_status_does_not_tell(server, models, response, kind):
    server.script = lambda _: response
    with pytest.raises(ModelFailure, match=kind):
        await models.models.ask(LUNA, HELLO, [add])


async def test_a_call_cut_off_under_another_name_for_the_limit_does_not_run(server, models):
    server.queue(Call("add", "", finish_reason="model_length"))
    assert (await models.ask(LUNA, HELLO, [add])).tool_calls == []


async def test_only_a_server_with_a_chat_template_can_send_a_lone_closing_tag():
    transport, _ = replaying(events(delta("stop", content="It ends with\n</think>\nand answers.")))
    async with connect(None, key="sk-test", model_api="chat", transport=transport) as models:
        assert (await models.ask(LUNA, HELLO)).text.startswith("It ends with")


async def test_a_failure_ends_the_holding_back_of_text(server, models):
    server.queue("Hm\n</think>\nYes", *[Say("It began", finish_reason="length")] * 2)
    await models.ask(LUNA, HELLO)
    assert (await failure_of(models)).kind == "overlong"
    assert (await models.ask(LUNA, HELLO)).text == "It began"
