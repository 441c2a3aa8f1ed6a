import json
import logging
import random

import pytest
from jsonschema import Draft202012Validator
from langchain_core.tools import tool
from langchain_core.utils.function_calling import convert_to_openai_tool
from langchain_openai import ChatOpenAI
from langgraph.prebuilt import ToolRuntime
from pydantic import BaseModel

from bot.tools.mcp.remote_tool import RemoteTool
from bot.tools.mending import mend
from bot.tools.registry import open_registry
from bot.tools.spec import ToolSpec
from playground.model import LocalModel
from tests.playground.test_model_formats import connect
from tests.tools.harness import Context, call, settings
from tests.tools.odd_schemas import CIRCLE, COUNT, ODD, SQUARE, TEXT, holding


async def echo(_tool, arguments):
    return json.dumps(arguments)


def mended(schema, name="odd", description="Odd."):
    real = RemoteTool(
        name=name, description=description, args_schema=schema, remote_name=name, is_read_only=True, call=echo
    )
    return mend(ToolSpec(real))


def shown(spec):
    return convert_to_openai_tool(spec.tool)["function"]


@pytest.fixture
async def complaints(caplog, monkeypatch):
    """Sends the tools through each integration to a server with its provider's rules, which raises if it
    refuses them. Returns what the libraries logged."""
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    async with LocalModel(api_key="key") as model:
        chats = [connect(api, model) for api in ("responses", "anthropic", "gemini", "bedrock")]
        chats.append(ChatOpenAI(model="any", base_url=model.url, api_key="key", use_responses_api=False))

        async def complain(specs):
            tools = [convert_to_openai_tool(spec.tool) for spec in specs]
            caplog.clear()
            for chat in chats:
                await chat.bind_tools(tools).ainvoke("hello")
                assert len(model.requests[-1].tools) == len(tools)
            # asyncio complains whenever another test's client happens to be collected.
            records = [record for record in caplog.records if record.name != "asyncio"]
            return [record.getMessage() for record in records if record.levelno >= logging.WARNING]

        yield complain


async def test_every_odd_tool_is_acceptable_and_gets_its_real_arguments(complaints):
    specs = {name: mended(schema, name)[0] for name, (schema, _, _) in ODD.items()}
    assert await complaints(specs.values()) == []
    for name, (_, written, meant) in ODD.items():
        assert json.loads((await call(specs[name], written)).content) == meant, name
        if name not in ("no_items", "free_form_as_it_is"):  # there the model strays from the schema
            parameters = shown(specs[name])["parameters"]
            Draft202012Validator(parameters | {"additionalProperties": False}).validate(written)


async def test_the_built_in_tools_need_no_mending(complaints, tmp_path):
    async with open_registry(settings(knowledge_dir=tmp_path)) as registry:
        assert await complaints(registry.for_channel("C1").values()) == []


def any_schema(dice, depth):
    junk = [None, True, False, 0, -1.5, 1e308, 10**30, "", "string", "a\x00", [], {}, [None], {"$ref": "#"}]
    if depth == 0 or dice.random() < 0.1:
        return dice.choice([TEXT, COUNT, *junk])
    names = ["a", "b", "type", "title", "properties", "$ref", "$defs", "_value_", "a b", "a_b", "1", ""]
    kinds = ["string", "integer", "number", "boolean", "array", "object", "null", "any"]

    def below():
        return any_schema(dice, depth - 1)

    def several():
        return [below() for _ in range(dice.randrange(4))]

    def named():
        return dict(zip(dice.sample(names, 4), several(), strict=False))

    makers = {
        "type": lambda: dice.choice([dice.choice(kinds), dice.sample(kinds, 2)]),
        "required": lambda: dice.choices(names, k=2),
        "enum": lambda: dice.sample([*junk, "x", "y"], 2),
        "$ref": lambda: dice.choice(
            ["#", "#/$defs/a", "#/properties/a", "#/anyOf/0", "#/type", "#a", "b.json"]
        ),
        **dict.fromkeys(("properties", "patternProperties", "$defs"), named),
        **dict.fromkeys(("anyOf", "oneOf", "allOf", "prefixItems"), several),
        **dict.fromkeys(("items", "additionalProperties", "not", "then"), below),
        **dict.fromkeys(("const", "default", "description", "pattern", "minimum", "nullable"), lambda: "x"),
    }
    keys = dice.choices([*makers, *["type", "properties", "items"] * 3], k=dice.randrange(1, 4))
    return {key: dice.choice(junk) if dice.random() < 0.15 else makers[key]() for key in keys}


async def test_any_schema_is_made_acceptable(complaints):
    dice = random.Random(1)
    roots = [holding(a=any_schema(dice, 4), b=any_schema(dice, 2)) for _ in range(80)]
    specs = [mended(root, f"t{n}")[0] for n, root in enumerate(roots)]
    assert all(specs)
    roots = [root for _ in range(40) if isinstance(root := any_schema(dice, 4), dict)]
    for spec, notes in (mended(root, f"root{n}") for n, root in enumerate(roots)):
        assert spec or "does not describe an object" in notes[0].reason
        specs += [spec] if spec else []
    assert await complaints(specs) == []


def test_a_plain_schema_keeps_its_meaning_and_is_not_reported():
    state = {"type": "string", "enum": ["open", "closed"], "default": "open", "description": "Which."}
    page = {"anyOf": [COUNT | {"minimum": 1}, {"type": "null"}], "default": None, "title": "Page"}
    spec, notes = mended(
        holding("state", state=state, page=page) | {"$schema": "x", "additionalProperties": False}
    )
    page = COUNT | {"default": None, "description": "(minimum: 1)"}
    assert (shown(spec)["parameters"], notes) == (holding("state", state=state, page=page), [])


def test_what_the_schema_can_no_longer_say_is_said_in_words():
    function = shown(mended({"oneOf": [CIRCLE, SQUARE]})[0])
    assert function["description"] == 'Odd. Give kind="circle" and radius; or kind="square" and side.'
    assert function["parameters"]["required"] == ["kind"]
    schema = holding(x={"anyOf": [{"enum": [1, 2]}, {"type": "array", "items": SQUARE}]})
    function = shown(mended(schema, description="a" * 2000 + " The end.")[0])
    words = function["parameters"]["properties"]["x"]["description"]
    assert '1 or 2 or [{"kind": "square", "side": integer}]' in words and words.endswith("The end.")


@pytest.mark.parametrize(
    "schema",
    [
        {"type": "string"},
        {"$ref": "http://127.0.0.1:9/schema.json"},
        holding(**{f"field_{n}": TEXT for n in range(5000)}),
        {"allOf": [{"anyOf": [CIRCLE, SQUARE]}] * 60},
    ],
)
def test_what_cannot_be_mended_is_left_out(schema):
    spec, [note] = mended(schema)
    assert spec is None and note.subject == "odd" and note.remedy


class Folder(BaseModel):
    name: str
    inside: list["Folder"] = []


class Arguments(BaseModel):
    folder: Folder
    labels: dict[str, int]


@pytest.mark.parametrize("options", [{}, {"args_schema": Arguments}])
async def test_a_mended_plugin_keeps_its_context_and_its_validation(complaints, options):
    @tool("2nd", **options)
    async def plugin(folder: Folder, labels: dict[str, int], runtime: ToolRuntime[Context]) -> str:
        """Files things."""
        return f"{folder.inside[0].name} {labels['a']} {runtime.context.links}"

    spec, [note] = mend(ToolSpec(plugin, needs_approval=True))
    assert await complaints([spec]) == [] and spec.needs_approval and note.subject == spec.tool.name == "_2nd"
    arguments = {"folder": {"name": "a", "inside": ['{"name": "b"}']}, "labels": '{"a": 1}'}
    assert (await call(spec, arguments, Context({"link"}))).content == "b 1 {'link'}"
    with pytest.raises(Exception, match="labels: Input should be a valid dictionary"):
        await call(spec, arguments | {"labels": "none"})
