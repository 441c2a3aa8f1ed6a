"""An argument that a tool would ignore is refused, or the model would take the result for what it asked."""

from langchain_core.tools import StructuredTool, tool
from pydantic import BaseModel, ConfigDict

from bot.tools import plugins
from bot.tools.spec import ToolSpec
from playground.model import Call, Say
from tests.world import CY, GENERAL

TEXT = {"text": {"type": "string"}}


def described(name, schema):
    """As an MCP server describes a tool."""

    async def echo(**arguments):
        return f"ran with {sorted(arguments)}"

    return StructuredTool(name=name, description=name, args_schema=schema, coroutine=echo)


async def result_of(world, name, arguments):
    world.model.queue(Call(name, arguments), Say("Done."))
    question = await world.ask("try")
    assert world.answers(question) == ["Done."]  # and no card
    return world.model.requests[-1].tool_results[0]


async def test_every_built_in_tool_refuses_an_unknown_argument(world):
    await world.ask("hello")
    names = world.model.requests[-1].tools
    assert {"summarize", "calculate", "get_weather"} < set(names)
    for name in names:
        assert f"Not run: `{name}` has no argument `colour`" in await result_of(
            world, name, {"colour": "red"}
        )
    refusal = await result_of(world, "calculate", {"expression": "1+1", "runtime": 1})
    assert "no argument `runtime`" in refusal and "It takes `expression`" in refusal


async def test_other_tools_refuse_one_unless_their_schema_invites_it(stopped_world, monkeypatch):
    @tool
    async def page(text: str) -> str:
        """Page someone."""
        return "paged"

    class Anything(BaseModel):
        model_config = ConfigDict(extra="allow")
        text: str

    tools = [
        described("listed", {"type": "object", "properties": TEXT}),
        described("bare", {"type": "object", "properties": {}}),
        described("renamed", {"type": "object", "properties": TEXT | {"$top": {"type": "string"}}}),
        described("open", {"type": "object", "properties": TEXT, "additionalProperties": True}),
        described("unlisted", {"type": "object"}),
        described("lenient", Anything),
    ]
    monkeypatch.setattr(
        plugins, "specs", lambda: [ToolSpec(page, needs_approval=True), *map(ToolSpec, tools)]
    )
    await stopped_world.start()
    for name in ("page", "listed", "bare", "renamed"):
        assert "no argument" in await result_of(stopped_world, name, {"text": "a", "urgent": "no"})
    for name in ("open", "unlisted", "lenient"):
        assert "ran with" in await result_of(stopped_world, name, {"text": "a", "urgent": "no"})
    assert await result_of(stopped_world, "renamed", {"$top": "a"}) == "ran with ['$top']"


async def test_null_for_an_optional_argument_means_its_default(world):
    await world.slack.post(CY, GENERAL, "lunch at noon")
    assert "lunch at noon" in await result_of(world, "read_slack", {"channel": None, "link": None})
    assert "required" in await result_of(world, "calculate", {"expression": None})
