"""The client against the specification, in both generations of the protocol."""

import asyncio
import base64
import json
import socket
import sys
from contextlib import asynccontextmanager
from pathlib import Path

import pytest

from bot.tools.mcp import McpServers, listing
from bot.tools.mcp import servers as mcp
from bot.tools.mcp.results import as_text
from tests.tools.harness import call, failure
from tests.tools.test_mcp import named, until

PIXELS = base64.b64encode(bytes(range(256)) * 12).decode()


class Scripts:
    """The scripted servers of one test, and the file that names them."""

    def __init__(self, folder):
        self.path, self._servers = folder / "mcp.json", {}

    def write(self, name="s", *, tools=None, config=None, **script):
        file = self.path.with_name(f"{name}.script")
        if tools is not None:
            script["pages"] = {"first": {"tools": tools}}
        file.with_suffix(".new").write_text(json.dumps(script))
        file.with_suffix(".new").replace(file)
        arguments = ["-S", str(Path(__file__).with_name("scripted_server.py")), str(file)]
        self._servers[name] = {"command": sys.executable, "args": arguments, **(config or {})}
        self.path.write_text(json.dumps({"mcpServers": self._servers}))
        return self.path

    def received(self, method, name="s"):
        messages = map(json.loads, self.path.with_name(f"{name}.log").read_text().splitlines())
        return [message for message in messages if message.get("method") == method]


@pytest.fixture
def scripts(tmp_path, monkeypatch):
    monkeypatch.setattr(mcp, "START_SECONDS", 90)
    monkeypatch.setattr(mcp, "CHECK_SECONDS", 1000)  # so only an announcement explains a new list
    monkeypatch.setattr(mcp, "RELIST_SECONDS", 0)
    return Scripts(tmp_path)


def entry(name, schema=None, *, read_only=True, **more):
    schema = {"type": "object"} if schema is None else schema
    return {"name": name, "inputSchema": schema, "annotations": {"readOnlyHint": read_only}, **more}


def page(name, following=None):
    return {"tools": [entry(name)], "nextCursor": following}


def text(words):
    return {"type": "text", "text": words}


def left_out(servers):
    return {note.subject: note.reason for each in servers.toolsets() for note in each.problems if note.remedy}


async def test_paged_lists_end_however_the_server_pages(scripts, monkeypatch):
    monkeypatch.setattr(listing, "MAX_PAGES", 20)
    scripts.write("empty", pages={"first": page("a", ""), "": page("b", "2"), "2": page("c")})
    scripts.write("old", pages={"first": page("a", "")})
    scripts.write("again", pages={"first": page("a", ""), "": page("a", "")})
    scripts.write("loop", pages={"first": page("a", "2"), "2": page("b", "first")})
    scripts.write("endless", pages="endless")
    async with McpServers(scripts.write("toolless")) as servers:
        assert (
            " ".join(named(servers))
            == "empty__a empty__b empty__c old__a again__a loop__a loop__b endless__same"
        )
        assert list(left_out(servers)) == [
            f"tools of MCP server {n}" for n in ("loop", "endless", "toolless")
        ]
        assert not servers.failures()


@pytest.mark.parametrize("modern", [False, True])
async def test_a_bad_entry_costs_only_itself(scripts, modern):
    tools = [
        entry("titled", title="Searching\n the handbook", outputSchema={"type": "array", "$ref": "#/no"}),
        {
            "name": "bare",
            "description": 7,
            "icons": "x",
            "annotations": {"readOnlyHint": "yes", "title": "Bare"},
        },
        entry("sloppy", {"$schema": 4, "properties": {"a": "string"}, "required": True}),
        entry("task", execution={"taskSupport": "required"}),
        entry("optional_task", execution={"taskSupport": "optional"}),
        entry("twice"),
        entry("twice", read_only=False),
        entry("header", {"properties": {"a": {"type": "number", "x-mcp-header": "no spaces"}}}),
        *(None, "text", {"name": 3}),
    ]
    async with McpServers(scripts.write(tools=tools, modern=modern)) as servers:
        specs = named(servers)
        assert specs.keys() - {"s__header"} == {"s__titled", "s__bare", "s__sloppy", "s__optional_task"}
        assert left_out(servers).keys() - {"s__header"} == {"s__task", "s__twice", "tools of MCP server s"}
        assert ("s__header" in left_out(servers)) == modern == ("s__header" not in specs)
        assert (specs["s__titled"].title, specs["s__bare"].title) == ("Searching the handbook", "Bare")
        assert specs["s__bare"].needs_approval
        reply = {"result": {"structuredContent": [1, 2]}}  # no `content`, and not what its schema says
        assert (await call(specs["s__titled"], {"reply": reply})).content == "[1,2]"


async def test_an_announced_change_is_taken_up_and_old_tools_are_not_called(scripts):
    async with McpServers(scripts.write(tools=[entry("a"), entry("b"), entry("c")])) as servers:
        before = named(servers)
        scripts.write(tools=[entry("a"), entry("b", read_only=False), entry("d")])
        await call(before["s__a"], {"announce": True})
        await until(lambda: "s__d" in named(servers))
        assert named(servers)["s__b"].needs_approval and "s__c" not in named(servers)
        for name in ("s__b", "s__c"):
            assert "was not made" in failure(await call(before[name], {}))
    assert len(scripts.received("tools/call")) == 1


async def test_errors_and_requests_of_the_older_protocol(scripts):
    async with McpServers(scripts.write(tools=[entry("a")])) as servers:
        [spec] = servers.specs()
        for code, words in (
            (-32602, "refused the call"),
            (-32042, "a sign-in"),
            (-32603, "outcome is unknown"),
        ):
            said = failure(await call(spec, {"reply": {"error": {"code": code, "message": "Why."}}}))
            assert words in said and "Why." in said
        result = {"isError": True, "content": [text("No.")], "structuredContent": {"code": 4}}
        assert failure(await call(spec, {"reply": {"result": result}})) == 'No.\n{"code":4}'

        form = {"message": "Sure?", "requestedSchema": {"type": "object", "properties": {}}}
        sample = {"messages": [], "maxTokens": 1}
        asked = {"elicitation/create": form, "sampling/createMessage": sample, "roots/list": {}, "ping": {}}
        for method, params in asked.items():
            reply = json.loads((await call(spec, {"ask": {"method": method, "params": params}})).content)
            assert ("result" if method == "ping" else "error") in reply
        assert scripts.received("initialize")[0]["params"]["capabilities"] == {}

        calls = len(scripts.received("tools/call"))
        unanswered = asyncio.create_task(call(spec, {"reply": None}))
        await until(lambda: len(scripts.received("tools/call")) > calls)
        unanswered.cancel()  # as the tool timeout does
        await until(lambda: scripts.received("notifications/cancelled"))
        [cancelled] = scripts.received("notifications/cancelled")
        assert cancelled["params"]["requestId"] == scripts.received("tools/call")[-1]["id"]


async def test_a_call_that_asks_for_more_in_the_newer_protocol(scripts):
    async with McpServers(scripts.write(tools=[entry("a")], modern=True)) as servers:
        [spec] = servers.specs()
        paused = {"resultType": "input_required", "requestState": "half done"}
        assert (await call(spec, {"reply": {"result": paused}})).content == '"half done"'
        asking = paused | {"inputRequests": {"1": {"method": "roots/list"}}}
        assert "did not finish" in failure(await call(spec, {"reply": {"result": asking}}))


@asynccontextmanager
async def served(server):
    import uvicorn

    config = uvicorn.Config(
        server.streamable_http_app(), log_config=None, ws="none", timeout_graceful_shutdown=1
    )
    web = uvicorn.Server(config)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        task = asyncio.create_task(web.serve([listener]))
        await until(lambda: web.started)
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}/mcp"
        finally:
            web.should_exit = True
            await task


async def test_the_sdks_own_server_over_http(scripts):
    from typing import Annotated

    from mcp.server.mcpserver import Context, Image, MCPServer
    from pydantic import Field

    server = MCPServer("real")

    @server.tool()
    async def screenshot(context: Context) -> Image:
        await context.report_progress(1)
        return Image(data=bytes(2_000_000), format="png")

    @server.tool()
    async def add(
        name: Annotated[str, Field(json_schema_extra={"x-mcp-header": "Name"})], context: Context
    ) -> list[str]:
        server.add_tool(lambda: "new", name=name)
        await context.notify_tools_changed()
        return ["added", name]

    async with served(server) as url:
        scripts.path.write_text(json.dumps({"mcpServers": {"s": {"url": url}}}))
        async with McpServers(scripts.path) as servers:
            assert "(image/png, 2,000,000 bytes)" in (await call(named(servers)["s__screenshot"], {})).content
            for name in ("one", "two"):
                assert (await call(named(servers)["s__add"], {"name": name})).content == f"added\n{name}"
                await until(lambda name=name: f"s__{name}" in named(servers))


def resource(**contents):
    return {"type": "resource", "resource": {"uri": "file:///a", **contents}}


@pytest.mark.parametrize(
    ("content", "data", "expected"),
    [
        ([text("Found 1.")], {"rows": ["é"]}, 'Found 1.\n{"rows":["é"]}'),
        ([text('{"b": 2,\n "a": 1}')], {"a": 1, "b": 2}, '{"b": 2,\n "a": 1}'),
        ([text("Done.")], {"result": "Done."}, "Done."),
        ([text('{"a": 1}'), text("2")], {"result": [{"a": 1}, 2]}, '{"a": 1}\n2'),
        ([text("long " * 500)], {"a": 1}, '{"a":1}\n' + "long " * 500),
        ([], None, "The tool returned nothing."),
        (
            [{"type": "audio", "mimeType": "audio/wav", "data": PIXELS}],
            None,
            "[audio (audio/wav, 3,072 bytes) left out: only text is passed on]",
        ),
        (
            [resource(mimeType="application/pdf", blob=PIXELS)],
            None,
            "[file file:///a (application/pdf, 3,072 bytes) left out: only text is passed on]",
        ),
        ([resource(text="Words.")], None, "[file:///a]\nWords."),
        ([resource(mimeType="text/csv", blob="YSxi")], None, "[file:///a]\na,b"),
        (
            [{"type": "resource_link", "name": "Plan", "uri": "https://a.test/p", "description": "For May"}],
            None,
            "Plan: https://a.test/p (For May)",
        ),
        ([], {"image": PIXELS}, '{"image":"[3,072 bytes of base64 left out]"}'),
        (
            [text(f"data:image/png;base64,{PIXELS[:400]}")],
            None,
            "data:image/png;base64,[300 bytes of base64 left out]",
        ),
        ([text("GATTACA" * 200)], None, "GATTACA" * 200),
        ([{"type": "table", "rows": [1]}], None, '{"type":"table","rows":[1]}'),
    ],
    ids=lambda value: "",
)
def test_results_as_text(content, data, expected):
    assert as_text({"content": content, "structuredContent": data}) == expected
