import asyncio
import json
import logging
import re
import socket
import subprocess
import sys
from contextlib import asynccontextmanager
from pathlib import Path

import psutil
import pytest

from bot.tools.mcp import McpServers
from bot.tools.mcp import servers as mcp
from bot.tools.mcp.config import read_config
from bot.tools.mcp.remote_tool import tool_name
from bot.tools.plugins import RESERVED
from playground.model import Call
from storage.errors import SetupError
from tests.tools.harness import call, failure
from tests.world import BEN, GENERAL, RANDOM


@pytest.fixture
def configure(tmp_path, monkeypatch):
    monkeypatch.setattr(mcp, "FIRST_RETRY_SECONDS", 0.05)
    monkeypatch.setattr(mcp, "START_SECONDS", 90)

    def write(**servers):
        path = tmp_path / "mcp.json"
        path.write_text(json.dumps({"mcpServers": servers}), encoding="utf-8-sig")
        return McpServers(path)

    return write


@pytest.fixture
def fragile(tmp_path):
    script = Path(__file__).with_name("fragile_server.py")
    return {"command": sys.executable, "args": ["-S", str(script), str(tmp_path / "calls")]}


def named(servers):
    return {spec.tool.name: spec for spec in servers.specs()}


async def until(condition):
    async with asyncio.timeout(60):
        while not condition():
            await asyncio.sleep(0.005)


async def inspect(spec, **arguments):
    text, image = (await call(spec, arguments)).content.splitlines()
    assert image == "[image (image/png, 3 bytes) left out: only text is passed on]"
    return json.loads(text)


async def test_the_real_time_and_git_servers_from_slack(stopped_world, configure, tmp_path):
    world, repository, scripts = stopped_world, str(tmp_path / "repository"), Path(sys.executable).parent
    subprocess.run(["git", "init", "-q", repository], check=True)
    Path(repository, "plan.txt").write_text("plan")
    configure(
        time={"command": str(scripts / "mcp-server-time"), "args": ["--local-timezone", "UTC"]},
        git={"command": str(scripts / "mcp-server-git"), "args": ["-r", repository], "channels": [GENERAL]},
    )
    await world.start(mcp_config=tmp_path / "mcp.json")

    async def result(name, channel=GENERAL, **arguments):
        world.model.queue(Call(name, arguments))
        await world.ask("go", channel=channel)
        return world.model.requests[-1].tool_results[0]

    async def is_staged():
        return bool(re.search(r"new file: +plan.txt", await result("git__git_status", repo_path=repository)))

    assert "+09:00" in await result("time__get_current_time", RANDOM, timezone="Asia/Tokyo")
    assert "git__git_status" not in world.model.requests[-1].tools
    assert "timezone" in await result("time__get_current_time", timezone="Nowhere/Land")
    world.model.queue(Call("git__git_add", {"repo_path": repository, "files": ["plan.txt"]}))
    [card] = world.slack.replies(await world.ask("stage the plan"))
    assert "git__git_add" in card.text and '"plan.txt"' in card.text and not await is_staged()
    await world.slack.click(BEN, card, "approve")
    await world.idle()
    assert await is_staged()


async def test_a_server_gets_no_tokens_and_cannot_write_to_our_logs(
    configure, fragile, monkeypatch, caplog, capfd
):
    for name in ("SLACK_BOT_TOKEN", "SLACK_APP_TOKEN", "OPENAI_API_KEY", "WIPEBOARD_DATABASE_URL"):
        monkeypatch.setenv(name, "token-marker")
    monkeypatch.setenv("ITS_OWN", "given")
    caplog.set_level(logging.DEBUG)
    arguments = {"config": "argument-marker", "self": 1, "runtime": 2, "run_manager": 3, "callbacks": None}
    async with configure(a=fragile | {"env": {"KEY": "${ITS_OWN}", "PORT": 80}}) as servers:
        spec = named(servers)["a__inspect"]
        seen = await inspect(spec, **arguments)
    assert "token-marker" not in json.dumps(seen)
    assert (seen["env"]["KEY"], seen["env"]["PORT"]) == ("given", "80")
    assert seen["arguments"] == arguments
    assert spec.needs_approval
    assert "argument-marker" not in caplog.text + "".join(capfd.readouterr())
    assert not psutil.pid_exists(seen["pid"]) and servers.specs() == []
    assert "was not made" in failure(await call(spec, {}))


async def test_death_in_a_call_is_an_unknown_outcome_and_costs_only_that_server(configure, fragile, tmp_path):
    missing = {"command": str(tmp_path / "missing")}
    async with configure(a=fragile, b=fragile, c=missing, off=fragile | {"disabled": True}) as servers:
        before = named(servers)
        assert {name[0] for name in before} == {"a", "b"}
        steady = (await inspect(before["b__inspect"]))["pid"]
        assert "outcome is unknown" in failure(await call(before["a__die"], {}))
        await until(lambda: "a__die" in named(servers))
        assert named(servers)["a__die"] is before["a__die"]
        await inspect(before["a__inspect"])
        assert (await inspect(before["b__inspect"]))["pid"] == steady
    assert (tmp_path / "calls").read_text().count("die") == 1


async def test_an_idle_death_withdraws_the_tools_at_once(configure, fragile, monkeypatch):
    monkeypatch.setattr(mcp, "FIRST_RETRY_SECONDS", 1000)
    monkeypatch.setattr(mcp, "CHECK_SECONDS", 1000)
    async with configure(a=fragile) as servers:
        psutil.Process((await inspect(named(servers)["a__inspect"]))["pid"]).kill()
        await until(lambda: not servers.specs())


async def test_a_hung_server_is_replaced_once_its_call_is_given_up(configure, fragile, monkeypatch, tmp_path):
    monkeypatch.setattr(mcp, "CHECK_SECONDS", 0.2)
    monkeypatch.setattr("mcp.client.stdio.PROCESS_TERMINATION_TIMEOUT", 0.05)
    async with configure(a=fragile) as servers:
        tools = named(servers)
        pid = (await inspect(tools["a__inspect"]))["pid"]
        hanging = asyncio.create_task(call(tools["a__hang"], {}))
        await until(lambda: "hang" in (tmp_path / "calls").read_text())
        hanging.cancel()
        await until(lambda: not psutil.pid_exists(pid) and servers.specs())
        assert (await inspect(tools["a__inspect"]))["pid"] != pid


async def test_a_silent_server_holds_up_neither_the_start_nor_the_others(configure, fragile, monkeypatch):
    monkeypatch.setattr(mcp, "START_SECONDS", 0.01)
    silent = {"command": sys.executable, "args": ["-S", "-c", "import sys; sys.stdin.read()"]}
    async with configure(silent=silent, a=fragile) as servers:
        await until(servers.specs)
        assert set(named(servers)) == {"a__inspect", "a__die", "a__hang"}


async def test_retries_back_off(configure, tmp_path, caplog):
    async with configure(gone={"command": str(tmp_path / "missing")}):
        await until(lambda: len(caplog.records) >= 3)
    assert [record.args[1:] for record in caplog.records[:3]] == [
        ("FileNotFoundError", delay) for delay in (0.05, 0.1, 0.2)
    ]


@asynccontextmanager
async def http_server(kind):
    import uvicorn
    from mcp.server.mcpserver import MCPServer

    server, calls, keys = MCPServer("tickets"), [], set()

    @server.tool()
    async def close(ticket: int) -> str:
        calls.append(ticket)
        if not ticket:
            for connection in list(web.server_state.connections):
                connection.transport.abort()
        return f"closed {ticket}"

    inner = server.sse_app(sse_path="/mcp") if kind == "sse" else server.streamable_http_app()

    async def app(scope, receive, send):
        keys.update(value for name, value in scope.get("headers", ()) if name == b"authorization")
        await inner(scope, receive, send)

    web = uvicorn.Server(uvicorn.Config(app, log_config=None, ws="none", timeout_graceful_shutdown=1))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        task = asyncio.create_task(web.serve([listener]))
        await until(lambda: web.started)
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}/mcp", calls, keys
        finally:
            web.should_exit = True
            await task


@pytest.mark.parametrize("kind", ["sse", "http"])
async def test_an_http_server_that_drops_a_call(configure, kind):
    async with (
        http_server(kind) as (url, calls, keys),
        configure(t={"type": kind, "url": url, "headers": {"Authorization": "Bearer k"}}) as servers,
    ):
        [spec] = servers.specs()
        assert spec.sends_to == "MCP server t at 127.0.0.1"
        assert (await call(spec, {"ticket": 7})).content == "closed 7"
        assert "outcome is unknown" in failure(await call(spec, {"ticket": 0}))
        await until(servers.specs)
        assert (await call(spec, {"ticket": 8})).content == "closed 8"
    assert (calls, keys) == ([7, 0, 8], {b"Bearer k"})


def test_names_are_valid_unique_and_never_built_in():
    parts = [
        "web",
        "search",
        "a",
        "a_",
        "_a",
        "a__a",
        "a.b",
        "a b",
        "a_b",
        "日本",
        "中国",
        "",
        "x" * 70,
        "x" * 71,
    ]
    names = {tool_name(server, tool) for server in parts for tool in parts}
    assert len(names) == len(parts) ** 2
    assert all(re.fullmatch(r"[A-Za-z0-9_-]{1,64}", name) and "__" in name for name in names)
    assert not names & RESERVED


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "cannot be read"),
        ('{"mcpServers": {},\n}', "not valid JSON at line"),
        ('// ours\n{"mcpServers": {}}', "no comments"),
        ({"command": "x", "args": ["${NOT_SET_ANYWHERE}"]}, "NOT_SET_ANYWHERE is not set"),
        ({"command": "x", "disabled": "perhaps"}, "a.disabled"),
        ("[]", '"mcpServers" object'),
        ({}, '"command" or "url"'),
        ({"url": "token-marker"}, "http://"),
        ({"url": "http://[token-marker"}, "URL"),
        ({"command": "x", "args": "token-marker"}, "a.args"),
        ({"command": "x", "channels": ["#ops"]}, "not its name"),
        ({"command": "x", "channels": []}, "at least 1"),
        ({"command": "x", "channel": ["C1"]}, 'spelled "channels"'),
        ({"command": "x", "env": {"K": "${NOT_SET_ANYWHERE}"}}, "NOT_SET_ANYWHERE is not set"),
    ],
)
def test_a_bad_file_is_one_line_with_cause_and_remedy(tmp_path, content, cause):
    path = tmp_path / "mcp.json"
    if content is not None:
        path.write_text(content if isinstance(content, str) else json.dumps({"mcpServers": {"a": content}}))
    with pytest.raises(SetupError) as raised:
        McpServers(path)
    [line] = str(raised.value).splitlines()
    assert cause in line and "WIPEBOARD_MCP_CONFIG" in line and "token-marker" not in line


def test_a_file_that_was_written_for_another_client(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", "/home/bot")
    monkeypatch.setenv("HOST", "tickets.test")
    own = {"command": "~/bin/x", "cwd": "${HOME}", "env": {"KEY": "${UNSET:-spare}"}}
    servers = {
        "local": own | {"args": ["${env:HOST}", "Authorization:${KEY}"]},
        "remote": {"url": "https://${HOST}/mcp"},
        "off": {"command": "${UNSET}", "disabled": "true"},
        "also off": {"command": "x", "enabled": False},
    }
    (tmp_path / "mcp.json").write_text(json.dumps({"mcpServers": servers}))
    local, remote = read_config(tmp_path / "mcp.json").values()
    assert (local.command, local.cwd, local.env) == ("/home/bot/bin/x", "/home/bot", {"KEY": "spare"})
    assert local.args == ["tickets.test", "Authorization:${KEY}"]  # the server fills in its own
    assert remote.url == "https://tickets.test/mcp"


async def test_no_file_means_no_tools():
    async with McpServers(None) as servers:
        assert servers.specs() == []
