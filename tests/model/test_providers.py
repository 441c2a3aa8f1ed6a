"""Each client library against a server that is as strict as its provider."""

import asyncio
import json
import os
import socket
import types
from contextlib import aclosing

import httpx2
import pytest
from langchain_core.messages import HumanMessage, SystemMessage, ToolMessage

from bot.agent.graph import refuse_calls
from bot.model.chats import Chats
from bot.model.client import Models
from bot.model.errors import ModelFailure
from bot.model.providers import endpoint_of
from bot.settings import Settings
from playground.model import Call, Fail, Say, failures
from tests.model.harness import HELLO, LUNA, add, connect, delta, events, replaying
from tests.model.providers import MODELS, using

each_api = pytest.mark.parametrize("api", MODELS)
IMAGE = HumanMessage(
    [
        {"type": "text", "text": "See"},
        {"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA"}},
    ]
)


@pytest.fixture
async def client(server, api):
    async with connect(server.url, key="test-key", **using(api, server)) as client:
        yield client


async def kind_of(client, name, messages=HELLO):
    with pytest.raises(ModelFailure) as caught:
        await client.models.ask(name, messages, [add])
    return caught.value.kind


@each_api
async def test_a_round_trip_streams_counts_tokens_and_hides_the_reasoning(server, client, api):
    shown, used, name = [], [], MODELS[api]
    twin = Call("add", {"a": 3, "b": 4})
    server.queue(
        Call("add", {"a": 1, "b": 2}, text="Adding.", also=[twin], reasoning="Let me see"), "3 and 7"
    )
    options = {"on_text": shown.append, "on_usage": lambda _, tokens: used.append(tokens)}
    calling = await client.ask(name, HELLO, [add], **options)
    await client.ask(name, [*HELLO, calling, *map(add.invoke, calling.tool_calls)], [add], **options)
    assert shown[:2] == ["Adding.", "3"] and "".join(shown[2:]) == " and 7"
    assert server.rejected == [] and [request.api for request in server.requests] == [api, api]
    assert server.requests[1].tool_results == ["3", "7"]
    assert "Let me see" in json.dumps(server.requests[1].body)
    assert len(used) == 2 and 0 < used[0][0] < used[1][0] and 3 <= used[1][1] < 20


@each_api
async def test_a_call_that_is_cut_off_never_runs(server, client, api):
    server.queue(Call("add", {"a": 1, "b": 2}, finish_reason=None))
    assert await kind_of(client, MODELS[api]) == "cut_off"
    broken = [Call("add", {"a": 1, "b": 2}, finish_reason="length")]
    if api != "gemini":  # which sends whole calls only
        broken.append(Call("add", '{"a": 1, "b": 2'))
    for call in broken:
        server.queue(call)
        message = await client.ask(MODELS[api], HELLO, [add])
        assert (message.tool_calls, len(message.invalid_tool_calls)) == ([], 1)
        await client.ask(MODELS[api], [*HELLO, *refuse_calls(message)], [add])
        assert "Not run" in server.requests[-1].text and server.rejected == []


@each_api
async def test_each_failure_is_named_for_its_cause(server, client, api):
    name = MODELS[api]
    for response, kind in [
        (failures.bad_key(api), "auth"),
        (failures.out_of_credit(api), "quota"),
        (failures.rate_limited(api, 55), "rate_limit"),
        (failures.overloaded(api), "server"),
        (failures.image_refused(api), "no_images"),
        (Fail(404), "not_found"),
        (Fail(400), "rejected"),
        (Fail(200), "server"),
        (Say("Half an", finish_reason=None), "cut_off"),
        (Say("", finish_reason="content_filter"), "filtered"),
    ]:
        before = len(server.requests)
        server.queue(response)
        assert (await kind_of(client, name), len(server.requests) - before) == (kind, 1)
    server.context_chars = 4
    assert await kind_of(client, name) == "overflow"


@each_api
async def test_a_server_that_is_down_is_unreachable_and_costs_nothing(api):
    used = []
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        nowhere = types.SimpleNamespace(origin=f"http://127.0.0.1:{unheard.getsockname()[1]}")
        async with connect(nowhere.origin, **using(api, nowhere)) as client:
            with pytest.raises(ModelFailure, match="unreachable"):
                await client.models.ask(MODELS[api], HELLO, on_usage=lambda *tokens: used.append(tokens))
    assert used == []


@each_api
async def test_cancelling_hangs_up(server, client, api):
    began = asyncio.Event()
    server.queue(Say("One two", hold=asyncio.Event(), hold_after=1))
    asking = asyncio.create_task(client.ask(MODELS[api], HELLO, on_text=lambda _: began.set()))
    await began.wait()
    asking.cancel()
    await server.until(lambda: not server.active, timeout=10)


@each_api
async def test_an_image_arrives_and_the_key_is_sent(server, client, api):
    server.api_key = "test-key"
    await client.ask(MODELS[api], [HumanMessage("[Background]"), IMAGE])
    assert server.requests[0].has_images and "[Background]\n\n---\n\nSee" in server.requests[0].text


@pytest.mark.parametrize("api", ["bedrock"])
async def test_many_bedrock_streams_run_at_once(server, client, api):
    hold = asyncio.Event()
    server.script = lambda _: Say("One two", hold=hold, hold_after=1)
    asking = asyncio.gather(*(client.ask(MODELS[api], HELLO) for _ in range(40)))
    await server.until(lambda: server.active == 40)
    hold.set()
    assert {answer.text for answer in await asking} == {"One two"}


@pytest.mark.parametrize("api", ["bedrock"])
async def test_a_bedrock_model_that_langchain_does_not_stream_makes_a_round_trip(server, client, api):
    name = "bedrock_converse:newcomer.model-v1:0"
    server.queue(Call("add", {"a": 1, "b": 2}), "3")
    calling = await client.ask(name, HELLO, [add])
    assert (await client.ask(name, [*HELLO, calling, add.invoke(calling.tool_calls[0])], [add])).text == "3"


@pytest.mark.parametrize(("api", "mark"), [("anthropic", "cache_control"), ("bedrock", "cachePoint")])
async def test_caching_is_asked_for_the_instructions_and_for_the_whole(server, client, api, mark):
    await client.ask(MODELS[api], [SystemMessage("Be brief."), *HELLO], [add])
    body = dict(server.requests[0].body)
    assert mark in json.dumps(body.pop("system"))
    assert mark in body or mark in json.dumps(body["messages"][-1])


@pytest.mark.parametrize(
    ("api", "name", "wanted", "sent"),
    [
        ("responses", LUNA, None, None),
        ("responses", LUNA, "High", '"effort": "high"'),
        ("responses", LUNA, "minimal", '"effort": "low"'),
        ("responses", "gpt-6-astra", "off", '"effort": "low"'),
        ("responses", "gpt-4.1", "high", None),
        ("chat", "qwen3.5:4b", "low", '"reasoning_effort": "low"'),
        ("anthropic", "anthropic:claude-sonnet-4-6", "xhigh", '"effort": "high"'),
        ("anthropic", "anthropic:claude-opus-4-8", "none", '"effort": "low"'),
        ("anthropic", "anthropic:claude-haiku-4-5", "high", None),
        ("gemini", MODELS["gemini"], "max", "HIGH"),
        ("bedrock", MODELS["bedrock"], "low", '"effort": "low"'),
    ],
)
async def test_each_model_gets_its_nearest_effort(server, api, name, wanted, sent):
    async with connect(server.url, reasoning=wanted, **using(api, server)) as client:
        await client.ask(name, HELLO, [add])
    body = json.dumps(server.requests[0].body)
    assert sent in body if sent else "effort" not in body


@pytest.mark.parametrize("name", [LUNA, "gpt-5.6", "gpt-6-astra", "my-deployment"])
@pytest.mark.parametrize(
    "url", [None, "https://eu.api.openai.com/v1", "https://x.openai.azure.com/openai/v1"]
)
async def test_openai_and_azure_get_responses_that_reason_and_store_nothing(server, url, name, monkeypatch):
    monkeypatch.setenv("OPENAI_API_BASE", "http://127.0.0.1/elsewhere")
    addresses = []

    class ToTheLocalModel(httpx2.AsyncHTTPTransport):
        async def handle_async_request(self, request):
            addresses.append(str(request.url))
            request.url = httpx2.URL(f"{server.url}/{request.url.path.rpartition('/')[2]}")
            return await super().handle_async_request(request)

    server.queue(Call("add", {"a": 1, "b": 2}), "3")
    async with connect(url, key="sk-test", transport=ToTheLocalModel()) as client:
        calling = await client.ask(name, HELLO, [add])
        await client.ask(name, [*HELLO, calling, add.invoke(calling.tool_calls[0])], [add])
    body = server.requests[1].body
    assert addresses == [f"{url or 'https://api.openai.com/v1'}/responses"] * 2
    assert body["store"] is False and "reasoning" not in body and "previous_response_id" not in body
    assert ("encrypted_content" in json.dumps(body["input"])) == name.startswith("gpt")


async def test_chat_completions_at_openai_store_nothing_either():
    transport, seen = replaying(events(delta("stop", content="Hi")))
    async with connect(None, key="sk-test", model_api="Chat Completions", transport=transport) as client:
        await client.ask(LUNA, HELLO, [add])
    [(address, body)] = seen
    assert address == "https://api.openai.com/v1/chat/completions"
    assert (body["store"], body["reasoning_effort"]) == (False, "none")


async def test_an_effort_that_chat_completions_refuse_names_the_other_api(server):
    async with connect(server.url, reasoning="high") as client:
        assert await kind_of(client, "gpt-5.6") == "needs_responses"


@pytest.mark.parametrize(
    ("name", "api", "model"),
    [
        ("qwen3.5:4b", "chat", "qwen3.5:4b"),
        ("openai:gpt-6-luna", "chat", "openai:gpt-6-luna"),
        ("anthropic", "chat", "anthropic"),
        ("anthropic/claude-sonnet-5:beta", "chat", "anthropic/claude-sonnet-5:beta"),
        ("Anthropic:claude-sonnet-5", "anthropic", "claude-sonnet-5"),
        ("bedrock_converse:us.amazon.nova-pro-v1:0", "bedrock_converse", "us.amazon.nova-pro-v1:0"),
    ],
)
def test_only_three_prefixes_count(name, api, model):
    endpoint = endpoint_of(name, Settings(_env_file=None, openai_base_url="http://127.0.0.1:9/v1"))
    assert (endpoint.api, endpoint.model) == (api, model)


async def test_lists_of_reasoning_pieces_and_calls_without_ids_go_back_whole():
    piece = {"type": "reasoning.text", "index": 0, "format": "v1"}
    calls = [{"id": "", "function": {"name": "add", "arguments": f'{{"a": {n}, "b": 0}}'}} for n in (1, 2)]
    transport, seen = replaying(
        events(
            delta(reasoning_details=[piece | {"text": "Let "}], channel="analysis"),
            delta(reasoning_details=[piece | {"text": "me"}]),
            delta(reasoning_details=[piece | {"signature": "sig"}]),
            delta(tool_calls=[calls[0] | {"extra_content": {"google": {"thought_signature": "abc"}}}]),
            delta("stop", tool_calls=calls[1:]),
        ),
        events(delta("stop", content="Done")),
    )
    async with connect("http://127.0.0.1/v1", transport=transport) as client:
        calling = await client.ask("local", HELLO, [add])
        await client.ask("local", [*HELLO, calling, *map(add.invoke, calling.tool_calls)], [add])
    _, sent, *results = seen[1][1]["messages"]
    first, second = sent.pop("tool_calls")
    assert sent == {
        "role": "assistant",
        "content": None,
        "reasoning_details": [piece | {"text": "Let me", "signature": "sig"}],
    }
    assert (
        first["extra_content"] == {"google": {"thought_signature": "abc"}} and "extra_content" not in second
    )
    assert [result["tool_call_id"] for result in results] == [first["id"], second["id"]]


@pytest.mark.parametrize("api", ["responses"])
async def test_an_invented_name_that_needs_mending_is_not_sent_back_signed(server, client, api):
    server.queue(Call("multi_tool.use", reasoning="Hm"))
    calling = await client.ask(MODELS[api], HELLO, [add])
    result = ToolMessage("No such tool", tool_call_id=calling.tool_calls[0]["id"])
    await client.ask(MODELS[api], [*HELLO, calling, result], [add])
    assert server.rejected == []


def test_azure_s_older_paths_stay_on_chat_completions():
    settings = Settings(_env_file=None, openai_base_url="https://x.services.ai.azure.com/models")
    assert endpoint_of("deepseek", settings).api == "chat"


async def test_bedrock_s_text_goes_only_where_status_says(server, tmp_path):
    (config := tmp_path / "aws").write_text(f"[default]\nendpoint_url = {server.origin}\n")
    settings = Settings(_env_file=None, **using("bedrock", server))
    os.environ |= {"AWS_CONFIG_FILE": str(config), "LANGSMITH_GATEWAY": server.origin}
    del os.environ["AWS_ENDPOINT_URL_BEDROCK_RUNTIME"]
    async with aclosing(Models(settings)), aclosing(Chats(settings)) as chats:
        chat = chats.build(endpoint_of(settings.model, settings))  # and never asked
    assert chat.endpoint.recipient == "Amazon Bedrock"
    assert chat.model.client.meta.endpoint_url.endswith(".amazonaws.com")
