"""Each format's rules, shown on a request that is valid but for one change."""

import json

import aiohttp
import pytest

from playground.model import Call, Fail, LocalModel, schemas

SCHEMA = {"type": "object", "properties": {"a": {"type": "integer"}}}
MARK = {"cache_control": {"type": "ephemeral"}}
POINT = {"cachePoint": {"type": "default"}}
MANUAL = {"thinking": {"type": "enabled", "budget_tokens": 1024}}

USER = {"role": "user", "content": "hi"}
SAID = {"role": "assistant", "content": "hello"}
CALL = {"id": "c1", "type": "function", "function": {"name": "add", "arguments": "{}"}}
CALLING = {"role": "assistant", "content": None, "tool_calls": [CALL]}
RESULT = {"role": "tool", "tool_call_id": "c1", "content": "7"}
ITEM = {"type": "function_call", "call_id": "c1", "name": "add", "arguments": "{}"}
OUTPUT = {"type": "function_call_output", "call_id": "c1", "output": "7"}


def tool(name="add", description="Add", **schema):
    function = {"name": name, "description": description, "parameters": SCHEMA | schema}
    return {"type": "function", "function": function}


def user(*content):
    return {"role": "user", "content": list(content)}


def assistant(*content):
    return {"role": "assistant", "content": list(content)}


def claude_turn(name="c1", before=()):
    use = {"type": "tool_use", "id": name, "name": "add", "input": {}}
    return [USER, assistant(*before, use), user({"type": "tool_result", "tool_use_id": name, "content": "7"})]


def gemini_turn(**fields):
    return [
        {"role": "user", "parts": [{"text": "hi"}]},
        {"role": "model", "parts": [{"functionCall": {"name": "add", "args": {}}} | fields]},
        {"role": "user", "parts": [{"functionResponse": {"name": "add", "response": {"output": "7"}}}]},
    ]


def bedrock_turn(name="c1"):
    return [
        user({"text": "hi"}),
        assistant({"toolUse": {"toolUseId": name, "name": "add", "input": {}}}),
        user({"toolResult": {"toolUseId": name, "content": [{"text": "7"}]}}),
    ]


SIGNED = gemini_turn(thoughtSignature="skip_thought_signature_validator")
SPECS = [{"toolSpec": {"name": "add", "description": "Add", "inputSchema": {"json": SCHEMA}}}]
CONVERSE = {"messages": bedrock_turn(), "toolConfig": {"tools": SPECS}}
VALID = {
    "chat": ("/v1/chat/completions", {"model": "m", "messages": [USER, CALLING, RESULT], "tools": [tool()]}),
    "responses": (
        "/v1/responses",
        {
            "model": "gpt-6-luna",
            "store": False,
            "input": [USER, ITEM, OUTPUT],
            "tools": [{"type": "function"} | tool()["function"]],
        },
    ),
    "anthropic": (
        "/v1/messages",
        {
            "model": "claude-sonnet-4-6",
            "max_tokens": 2000,
            "messages": claude_turn(),
            "tools": [{"name": "add", "description": "Add", "input_schema": SCHEMA}],
        },
    ),
    "gemini": (
        "/v1beta/models/gemini-3-flash:generateContent",
        {"contents": SIGNED, "tools": [{"functionDeclarations": [tool()["function"]]}]},
    ),
    "bedrock": ("/model/us.anthropic.claude-sonnet-4-6/converse", CONVERSE),
    "nova": ("/model/amazon.nova-pro-v1%3A0/converse", CONVERSE),
    "llama": ("/model/meta.llama3-3-70b-instruct-v1%3A0/converse", CONVERSE),
}


@pytest.fixture
async def model():
    async with LocalModel() as model:
        yield model


async def post(model, api, /, **changes):
    path, body = VALID[api]
    body = {key: value for key, value in (body | changes).items() if value is not None}
    async with aiohttp.request("POST", model.origin + path, json=body) as response:
        return await response.json()


async def refusal(model, api, /, **changes):
    """What the server said, if it refused."""
    before = len(model.rejected)
    reply = await post(model, api, **changes)
    return json.dumps(reply) if len(model.rejected) > before else ""


async def test_one_conversation_reads_the_same_in_every_format(model):
    for api in VALID:
        assert await refusal(model, api) == ""
    for request in model.requests:
        assert [message["role"] for message in request.messages] == ["user", "assistant", "tool"]
        assert (request.text, request.question, request.tool_results) == ("hi\n{}\n7", "hi", ["7"])
        assert request.tool_definitions == [tool()]
    assert (model.requests[-2].api, model.requests[-2].model) == ("bedrock", "amazon.nova-pro-v1:0")


THOUGHT = {"type": "reasoning", "id": "rs_1", "summary": []}
REFUSED = {
    "chat": [
        ({"model": "gpt-5.6-luna"}, "Use /v1/responses"),
        ({"model": "gpt-4.1", "reasoning_effort": "low"}, "Unsupported parameter"),
        ({"thinking": True}, "Unknown parameter"),
        ({"messages": [USER, SAID | {"reasoning_content": "hm"}, USER]}, "Unknown parameter"),
        ({"messages": [USER, CALLING | {"tool_calls": [CALL | {"extra_content": {}}]}, RESULT]}, "Unknown"),
        ({"tools": [tool(f"t{n}") for n in range(129)]}, "1 to 128"),
    ],
    "responses": [
        ({"stream_options": {"include_usage": True}}, "stream_options.include_usage"),
        ({"model": "gpt-4.1", "reasoning": {"effort": "low"}}, "Unsupported parameter"),
        ({"input": [USER, THOUGHT, ITEM, OUTPUT]}, "not persisted"),
        ({"input": [USER, THOUGHT | {"encrypted_content": "AAAA"}, ITEM, OUTPUT]}, "could not be verified"),
        ({"input": [USER, ITEM]}, "No tool output"),
        ({"input": [USER, OUTPUT]}, "No tool call"),
        ({"input": [USER, ITEM | {"id": "toolu_1"}, OUTPUT]}, "begins with 'fc'"),
        ({"input": [USER, assistant({"type": "text", "text": "a"})]}, "output_text"),
        ({"tools": [tool()]}, "tools[0].function"),
    ],
    "anthropic": [
        ({"max_tokens": None}, "max_tokens: Field required"),
        ({"messages": [{"role": "system", "content": "a"}, USER]}, "top-level `system`"),
        ({"messages": [user({"type": "text", "text": " "})]}, "non-whitespace"),
        ({"messages": [user({"type": "text", "text": "a", "index": 0})]}, "Extra inputs"),
        ({"messages": claude_turn("functions.add:0")}, "should match pattern"),
        ({"messages": [*claude_turn()[:2], USER]}, "without `tool_result`"),
        ({"messages": claude_turn()[2:]}, "unexpected `tool_use_id`"),
        ({"messages": claude_turn() * 2}, "must be unique"),
        (
            {"messages": claude_turn(before=[{"type": "thinking", "thinking": "", "signature": "a"}])},
            "signature",
        ),
        ({"messages": [USER, SAID]}, "prefill"),
        ({"tools": None}, "must define `tools`"),
        ({"system": [{"type": "text", "text": "a"} | MARK] * 5}, "maximum of 4"),
        (MANUAL, "must start with a thinking block"),
        (MANUAL | {"model": "claude-opus-5"}, "not supported"),
    ],
    "gemini": [
        ({"contents": gemini_turn()}, "missing a thought_signature"),
        ({"contents": gemini_turn(thoughtSignature="AAAA")}, "Corrupted"),
        ({"contents": SIGNED[1:]}, "function call turn comes immediately"),
        ({"contents": [SIGNED[0], SIGNED[2]]}, "function response turn comes immediately"),
        ({"contents": [*SIGNED[:2], {"parts": SIGNED[2]["parts"] * 2}]}, "number of function response parts"),
        ({"contents": [{"role": "user", "parts": []}]}, "must not be empty"),
        (
            {"tools": [{"functionDeclarations": [tool(additionalProperties=False)["function"]]}]},
            "Unknown name",
        ),
    ],
    "bedrock": [
        ({"messages": bedrock_turn()[1:]}, "start with a user"),
        ({"messages": [user({"text": "a"})] * 2}, "alternate"),
        ({"messages": [user({"text": " "})]}, "is blank"),
        ({"messages": bedrock_turn("a|b")}, "toolUseId"),
        ({"toolConfig": None}, "toolConfig field must be defined"),
        ({"toolConfig": {"tools": SPECS, "toolChoice": {"none": {}}}}, "auto, any, tool"),
        ({"additionalModelRequestFields": MANUAL}, "must start with a thinking block"),
    ],
    "nova": [({"toolConfig": {"tools": [*SPECS, POINT]}}, "extraneous key")],
    "llama": [({"system": [{"text": "a"}, POINT]}, "did not allow prompt caching")],
}


@pytest.mark.parametrize("api", REFUSED)
async def test_it_refuses_what_the_provider_refuses(model, api):
    for changes, complaint in REFUSED[api]:
        assert complaint in await refusal(model, api, **changes)


@pytest.mark.parametrize(
    ("tools", "refused_by"),
    [
        ([tool()], ""),
        ([tool(), tool()], "openai anthropic bedrock gemini openapi"),
        ([tool("1st")], "gemini openapi"),
        ([tool(description="a" * 1025)], "openai"),
        ([tool(description="")], "bedrock"),
        ([tool(oneOf=[{"required": ["a"]}])], "openai anthropic openapi"),
        ([tool(**{"$defs": {"b": {"oneOf": [{"type": ["array", "null"]}]}}})], "openai openapi"),
        ([tool(properties={"a": {"type": "int"}})], "openai anthropic gemini openapi"),
        ([tool(properties={"a": {"type": "string", "pattern": r"\p{L}"}})], "openai"),
        ([tool(properties={"a": {"type": "integer", "enum": [1]}})], "openapi"),
        ([tool(properties={"a[]": {"type": "string"}})], "anthropic"),
        ([tool(required=["b"])], "openapi"),
        ([{"function": {"name": "add", "parameters": {"type": "object"}}}], "openai"),
    ],
)
def test_each_provider_has_its_own_rules_for_tools(tools, refused_by):
    problems = {
        "openai": schemas.openai_problems(tools),
        "anthropic": schemas.anthropic_problems(tools),
        "bedrock": schemas.bedrock_problems(tools, "amazon.nova-pro-v1:0"),
        "gemini": schemas.gemini_problems(tools, json_schema=True),
        "openapi": schemas.gemini_problems(tools, json_schema=False),
    }
    assert [name for name, found in problems.items() if next(found, None)] == refused_by.split()


@pytest.mark.parametrize("dialect", ["gemini", "deepseek", "mistral"])
async def test_a_dialect_needs_back_what_it_sent(model, dialect):
    model.dialect = dialect
    model.queue(Call("add"))
    sent = (await post(model, "chat", messages=[USER]))["choices"][0]["message"]
    turn = [USER, sent, RESULT | {"tool_call_id": sent["tool_calls"][0]["id"]}]
    assert await refusal(model, "chat", messages=turn) == ""
    assert await refusal(model, "chat", messages=[USER, CALLING, RESULT])
    if dialect != "mistral":
        assert await refusal(model, "chat", messages=[USER, CALLING, RESULT, SAID, USER]) == ""
        async with LocalModel(dialect=dialect) as other:
            assert await refusal(other, "chat", messages=turn)


async def test_mistral_wants_roles_in_turn(model):
    model.dialect = "mistral"
    system = {"role": "system", "content": "a"}
    assert await refusal(model, "chat", messages=[system, USER, SAID, USER]) == ""
    for messages in ([USER, USER], [system, SAID, USER], [USER, SAID], [USER, system, USER]):
        assert "role" in await refusal(model, "chat", messages=messages)
    assert "name" in await refusal(model, "chat", messages=[USER | {"name": "Ada"}])


async def test_reasoning_and_the_item_that_it_led_to_go_back_together(model):
    model.queue(Call("add", id="c1"))
    thought, call = (await post(model, "responses"))["output"]
    assert await refusal(model, "responses", input=[USER, thought, call, OUTPUT]) == ""
    assert "required 'reasoning' item" in await refusal(model, "responses", input=[USER, call, OUTPUT])
    assert "required following item" in await refusal(model, "responses", input=[USER, thought, USER])


async def test_only_a_long_and_unchanged_prefix_is_read_from_the_cache(model):
    async def cached(text, mark=MARK):
        usage = (await post(model, "anthropic", system=[{"type": "text", "text": text} | mark]))["usage"]
        return usage["cache_creation_input_tokens"] > 0, usage["cache_read_input_tokens"] > 0

    long = "word " * 1000
    assert [await cached(long), await cached(long)] == [(True, False), (False, True)]
    assert await cached(f"Now: {long}") == (True, False)
    assert await cached(long, {}) == await cached("short") == (False, False)


async def test_a_wait_is_given_in_the_real_header(model):
    model.queue(Fail(429, retry_after=55))
    path, body = VALID["chat"]
    async with aiohttp.request("POST", model.origin + path, json=body) as response:
        assert response.headers["Retry-After"] == "55"
        assert not {"x-should-retry", "retry-after-ms"} & response.headers.keys()
