"""Each format, as its provider's own client library reads it."""

import asyncio
import functools
import operator

import pytest
from langchain_core.exceptions import ContextOverflowError
from langchain_core.messages import HumanMessage, SystemMessage, ToolMessage

from playground.model import Call, Fail, LocalModel, Say

ADD = {
    "name": "add",
    "description": "Add",
    "parameters": {"type": "object", "properties": {"a": {"type": "integer"}}},
}
ASKED = [SystemMessage("Be brief."), HumanMessage("Ada: hi")]

pytestmark = pytest.mark.parametrize("api", ["responses", "anthropic", "gemini", "bedrock"])


def connect(api, model):
    if api == "responses":
        from langchain_openai import ChatOpenAI

        return ChatOpenAI(
            model="gpt-6-luna", base_url=model.url, api_key="key", use_responses_api=True, store=False
        )
    if api == "anthropic":
        from langchain_anthropic import ChatAnthropic

        return ChatAnthropic(model="claude-sonnet-5", base_url=model.origin, api_key="key")
    if api == "gemini":
        from langchain_google_genai import ChatGoogleGenerativeAI

        return ChatGoogleGenerativeAI(
            model="gemini-3-flash-preview",
            base_url=model.origin,
            api_key="key",
            vertexai=False,
            max_retries=1,
        )
    from langchain_aws import ChatBedrockConverse

    return ChatBedrockConverse(
        model="us.anthropic.claude-sonnet-5",
        endpoint_url=model.origin,
        region_name="us-east-1",
        aws_access_key_id="key",
        aws_secret_access_key="secret",
    )


@pytest.fixture
async def model(monkeypatch):
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    async with LocalModel(api_key="key") as model:
        yield model


@pytest.fixture
def chat(api, model):
    return connect(api, model).bind_tools([ADD])


async def streamed(chat, messages):
    return functools.reduce(operator.add, [chunk async for chunk in chat.astream(messages)])


async def test_a_signed_call_goes_back_only_to_the_server_that_made_it(api, model, chat):
    for ask in (chat.ainvoke, functools.partial(streamed, chat)):
        model.queue(Call("add", {"a": 1}, text="On it.", also=[Call("add")]), Say("It is 2.", reasoning="So"))
        reply = await ask(ASKED)
        assert (reply.text, [call["args"] for call in reply.tool_calls]) == ("On it.", [{"a": 1}, {}])
        turn = [*ASKED, reply, *(ToolMessage("two", tool_call_id=call["id"]) for call in reply.tool_calls)]
        reply = await ask(turn)
        assert (reply.text, reply.usage_metadata["output_tokens"]) == ("It is 2.", 4)
        request = model.requests[-1]
        assert (request.api, request.tools, request.tool_results) == (api, ["add"], ["two", "two"])
        assert request.messages[0] == {"role": "system", "content": "Be brief."}
    async with LocalModel() as other:
        with pytest.raises(Exception, match=r"signature|encrypted"):
            await streamed(connect(api, other).bind_tools([ADD]), turn)


async def test_an_answer_can_be_held_and_repeated(model, chat):
    hold = asyncio.Event()
    model.queue(Say("a b c", hold=hold, hold_after=1), Say("a b", repeat_from=1, words_per_second=200))
    before = ""
    async for chunk in chat.astream(ASKED):
        if not hold.is_set() and (before := chunk.text):
            hold.set()
    assert before == "a"
    text, stream = "", chat.astream(ASKED)
    while len(text) < len("a b b b"):
        text += (await anext(stream)).text
    await stream.aclose()
    assert text == "a b b b"


@pytest.mark.filterwarnings("ignore:coroutine 'ClientResponse.json' was never awaited")  # by Google's SDK
async def test_failures_arrive_in_the_providers_shape(model, chat):
    model.queue(Fail(200, "Broke down"))
    with pytest.raises(Exception, match="Broke down"):
        await streamed(chat, ASKED)
    model.context_chars = 4
    with pytest.raises(ContextOverflowError):
        await streamed(chat, ASKED)
    model.takes_images = False
    image = {"type": "image", "base64": "iVBORw0KGgo=", "mime_type": "image/png"}
    with pytest.raises(Exception, match=r"(?i)image"):
        await streamed(chat, [HumanMessage([image])])
    model.api_key = "another"
    with pytest.raises(Exception, match=r"API key|x-api-key|security token"):
        await streamed(chat, ASKED)
