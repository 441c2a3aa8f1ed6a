"""No server's list of tools fails a question."""

import json

import pytest

from bot.tools.registry import open_registry
from handlers.cli.doctor.tools import check_tools
from playground.model import Call, Fail
from playground.model.failures import overflow
from tests.tools.harness import call, settings
from tests.tools.odd_schemas import ODD
from tests.tools.test_mcp import until
from tests.tools.test_mcp_protocol import entry, scripts, text  # noqa: F401
from tests.world import BEN, GENERAL


def many(count, **more):
    return [entry(f"t{n:03}", **more) for n in range(count)]


async def test_odd_and_too_many_tools_from_slack(stopped_world, scripts, caplog):  # noqa: F811
    world = stopped_world
    scripts.write("big", tools=many(132, title="Finding tickets"))
    scripts.write("1st", tools=[entry(name, schema) for name, (schema, _, _) in ODD.items()])
    await world.start(mcp_config=scripts.path)

    async def result(name, arguments):
        world.model.queue(Call(name, arguments), "Done.")
        assert world.answers(await world.ask("go")) == ["Done."]
        return world.model.requests[-1].tool_results[-1]

    assert json.loads(await result("_1st__no_items", {"x": ["a", "1"]})) == {"x": ["a", 1]}
    link = {"type": "resource_link", "name": "Ticket", "uri": "https://tickets.test/1"}
    summary = {"content": [text("Found 1 ticket."), link], "structuredContent": {"tickets": [4711]}}
    assert "4711" in await result("big__t000", {"reply": {"result": summary}})
    streamed = str([call.args for call in world.slack.calls if "Stream" in call.method])
    assert "Finding tickets" in streamed and "https://tickets.test/1" in streamed
    offered = world.model.requests[-1].tools
    assert len(offered) == 128 and offered[0] == "calculate" and sum("1st" in n for n in offered) == len(ODD)
    assert caplog.text.count("big__t131") == caplog.text.count("_1st__no_items") == 1


async def test_the_limit_applies_to_each_channels_chosen_tools(scripts):  # noqa: F811
    scripts.write("all", tools=[*many(130), entry("unwanted", {"type": "string"})])
    scripts.write("2ops", tools=many(2), config={"channels": [GENERAL]})
    chosen = ["calculate", "all__t0*", "all__t1[01]*", "all__t12[0-6]", "2ops__*"]
    options = settings(mcp_config=scripts.path, tools=chosen)
    async with open_registry(options) as registry:
        elsewhere, general = registry.tool_lists()
        assert (elsewhere, general) == (registry.for_channel("D1"), registry.for_channel(GENERAL))
        assert len(elsewhere) == len(general) == 128
        assert elsewhere.keys() - general.keys() == {"all__t125", "all__t126"}
        report = await check_tools(registry)
    assert report.startswith(
        "Offered: 1 built in, 127 of MCP server all, 2 of MCP server 2ops. Left out all__t125"
    )
    assert "WIPEBOARD_TOOLS" in report and "Mended _2ops__t000, _2ops__t001" in report
    assert "unwanted" not in report


async def test_the_size_is_limited_and_a_changed_list_is_reported_once(scripts, caplog):  # noqa: F811
    caplog.set_level("WARNING", "bot")
    tools = many(3, description="word " * 180)
    async with open_registry(settings(mcp_config=scripts.write(tools=tools), prompt_tokens=550)) as registry:
        offered = registry.for_channel(GENERAL)
        assert list(offered)[-2:] == ["s__t000", "s__t001"] and "recall" in offered
        scripts.write(tools=[entry("z", {"properties": {"a": {}}}), *reversed(tools)])
        await call(offered["s__t000"], {"announce": True})
        await until(lambda: "s__z" in registry.for_channel(GENERAL))
        assert list(registry.for_channel(GENERAL)) == [*offered, "s__z"]
    left_out, mended = caplog.messages
    assert "s__t002" in left_out and "WIPEBOARD_PROMPT_TOKENS" in left_out and "Mended s__z" in mended


async def test_an_approved_call_whose_tool_has_vanished_is_not_made(stopped_world, scripts):  # noqa: F811
    world = stopped_world
    await world.start(mcp_config=scripts.write(tools=[entry("wipe", read_only=False)]))
    world.model.queue(Call("s__wipe", {}))
    [card] = world.slack.replies(await world.ask("go"))
    await world.restart(mcp_config=scripts.write(tools=[entry("other")]))
    await world.slack.click(BEN, card, "approve")
    await world.idle()
    assert "no such tool" in world.model.requests[-1].tool_results[-1]
    assert not scripts.received("tools/call")


@pytest.mark.parametrize("decision", ["approve", "deny"])
async def test_a_decision_covers_the_calls_on_its_card_though_the_marks_change(
    stopped_world,
    scripts,  # noqa: F811
    decision,
):
    world = stopped_world
    await world.start(mcp_config=scripts.write(tools=[entry("shown", read_only=False), entry("beside")]))
    world.model.queue(Call("s__shown", {}, also=[Call("s__beside")]))
    [card] = world.slack.replies(await world.ask("go"))
    assert "s__beside" not in card.text
    await world.restart(mcp_config=scripts.write(tools=[entry("shown"), entry("beside", read_only=False)]))
    await world.slack.click(BEN, card, decision)
    await world.idle()
    made = [message["params"]["name"] for message in scripts.received("tools/call")]
    assert made == (["shown"] if decision == "approve" else [])


@pytest.mark.parametrize(
    "refusal",
    [Fail(400, code="context_length_exceeded"), Fail(400, code="invalid_function_parameters")],
    ids=["a small window", "a rule that we do not know"],
)
async def test_a_model_that_refuses_a_servers_tools_is_asked_with_fewer(stopped_world, scripts, refusal):  # noqa: F811
    world = stopped_world
    await world.start(mcp_config=scripts.write(tools=many(80, description="word " * 180)))
    world.model.script = lambda request: refusal if len(request.tools) > 20 else "Hello."
    assert world.answers(await world.ask("hello")) == ["Hello."]
    assert "calculate" in world.model.requests[-1].tools


async def test_a_window_too_small_for_the_built_in_tools_still_gets_an_answer(world):
    def small_model(request):
        fits = len(request.text) + len(json.dumps(request.tool_definitions)) <= 6000
        return "Fits." if fits else overflow(request, 6000)

    world.model.script = small_model
    assert world.answers(await world.ask("hello")) == ["Fits."]
    assert "calculate" in world.model.requests[-1].tools

    world.model.script = lambda request: overflow(request, 10)  # and a window that holds nothing ends too
    assert "more than the model can read" in world.answers(await world.ask("hello"))[0]
