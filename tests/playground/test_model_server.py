import asyncio

import openai
import pytest

from playground.model import Call, LocalModel, Say

USER = {"role": "user", "content": "Ada: hi"}
CALL = {"id": "c1", "type": "function", "function": {"name": "add", "arguments": '{"a": "seven"}'}}
CALLING = {"role": "assistant", "content": None, "tool_calls": [CALL]}
RESULT = {"role": "tool", "tool_call_id": "c1", "content": "7"}


def tools(name="add", **schema):
    parameters = {"type": "object", "properties": {}} | schema
    return [{"type": "function", "function": {"name": name, "parameters": parameters}}]


@pytest.fixture
async def model():
    async with LocalModel() as model:
        yield model


@pytest.fixture
async def client(model):
    async with openai.AsyncOpenAI(base_url=model.url, api_key="key") as client:
        yield client


async def complete(client, **body):
    return await client.chat.completions.create(**{"model": "m", "messages": [USER]} | body)


async def test_the_queue_comes_before_the_script_and_the_default(model, client):
    async def echo(request):
        return request.question

    replies = [await complete(client)]
    model.script = echo
    model.queue("queued")
    replies += [await complete(client), await complete(client)]
    assert [reply.choices[0].message.content for reply in replies] == ["OK.", "queued", "Ada: hi"]
    assert replies[2].usage.completion_tokens == 2


async def test_parallel_calls_are_the_same_streamed_or_not(model, client):
    model.script = lambda _: Call("add", {"a": "é"}, text="On it.", also=[Call("other")])
    whole = await complete(client)
    async with client.chat.completions.stream(model="m", messages=[USER]) as stream:
        streamed = await stream.get_final_completion()
    for reply in (whole, streamed):
        message = reply.choices[0].message
        calls = [(call.function.name, call.function.arguments) for call in message.tool_calls]
        assert (message.content, calls) == ("On it.", [("add", '{"a": "é"}'), ("other", "{}")])
    assert streamed.usage is None


async def test_a_request_is_easy_to_read(model, client):
    later = {"role": "user", "content": [{"type": "text", "text": "Bo: again"}]}
    await complete(client, messages=[USER, CALLING, RESULT, later, CALLING, RESULT], tools=tools())
    await complete(client, tools=tools(), tool_choice="none")
    first, second = model.requests
    assert (first.question, first.tools, first.tool_results) == ("Bo: again", ["add"], ["7"])
    assert "seven" in first.text
    assert second.tools == []


@pytest.mark.parametrize(
    ("body", "complaint"),
    [
        ({"messages": []}, "empty array"),
        ({"messages": [USER, CALLING]}, "did not have response messages: c1"),
        ({"messages": [CALLING, USER, RESULT]}, "did not have response messages: c1"),
        ({"messages": [USER, RESULT]}, "must be a response"),
        ({"messages": [CALLING, RESULT, RESULT]}, "must be a response"),
        ({"messages": [CALLING | {"tool_calls": [CALL, CALL]}, RESULT, RESULT]}, "duplicate"),
        ({"messages": [USER | {"name": "Ada L."}]}, "pattern"),
        ({"messages": [USER | {"content": None}]}, "got null"),
        ({"messages": [USER | {"content": [{"type": "image"}]}]}, "supported values"),
        ({"messages": [{"content": "no role"}]}, "missing"),
        ({"tools": []}, "1 to 128"),
        ({"tools": tools("git.log")}, "pattern"),
        ({"tools": tools(type="string")}, "type 'object'"),
        ({"tools": tools(properties={"a": {"type": "array"}})}, "missing items"),
        ({"tool_choice": "none"}, "only allowed"),
        ({"tools": tools(), "model": "gpt-6-luna"}, "reasoning_effort"),
    ],
)
async def test_it_refuses_what_openai_refuses(model, client, body, complaint):
    with pytest.raises(openai.BadRequestError, match=complaint):
        await complete(client, **body)
    assert (len(model.rejected), model.requests) == (1, [])


async def test_the_model_list_needs_the_key_too(model, client):
    assert [entry.id async for entry in client.models.list()] == model.names
    model.api_key = "another"
    with pytest.raises(openai.AuthenticationError):
        await client.models.list()


async def test_a_script_that_raises_fails_its_test():
    with pytest.raises(ZeroDivisionError):
        async with (
            LocalModel(lambda _: 1 / 0) as model,
            openai.AsyncOpenAI(base_url=model.url, api_key="key") as client,
        ):
            with pytest.raises(openai.InternalServerError):
                await complete(client)


async def test_hanging_up_and_shutting_down_while_held_are_quiet(caplog):
    async with LocalModel(lambda _: Say("a b", hold=asyncio.Event())) as model:
        client = openai.AsyncOpenAI(base_url=model.url, api_key="key", max_retries=0)
        dropped, kept = await complete(client, stream=True), asyncio.create_task(complete(client))
        await model.until(lambda model: model.active == 2)
        await dropped.close()
        await model.until(lambda: model.active == 1)
    with pytest.raises(openai.APIConnectionError):
        await kept
    await client.close()
    assert [record for record in caplog.records if record.levelname in ("WARNING", "ERROR")] == []
