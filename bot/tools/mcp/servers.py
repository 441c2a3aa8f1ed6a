"""Holds a session with each MCP server, and opens a new one when it ends."""

import asyncio
import importlib
import logging
import subprocess
import time
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, TextIO, cast

import anyio

from bot.tools.mcp.config import ServerConfig, read_config
from bot.tools.mcp.remote_tool import RemoteTool, as_text, tool_name
from bot.tools.spec import ToolFailure, ToolSpec

if TYPE_CHECKING:
    from mcp import Client, types

START_SECONDS = 15.0  # how long the bot's start waits; a slower server joins later
CONNECT_SECONDS = 120.0  # npx and uvx may have to download the server first
CHECK_SECONDS = 30.0
FIRST_RETRY_SECONDS = 1.0
LAST_RETRY_SECONDS = 60.0

log = logging.getLogger(__name__)


def _kind(error: BaseException) -> str:
    return _kind(error.exceptions[0]) if isinstance(error, BaseExceptionGroup) else type(error).__name__


@asynccontextmanager
async def _transport(config: ServerConfig, ended: asyncio.Event) -> AsyncIterator[Any]:
    """Opens the streams, and sets `ended` on a hang-up. The SDK would report one only during a call."""
    import httpx2
    from mcp.client.sse import sse_client
    from mcp.client.stdio import StdioServerParameters, stdio_client
    from mcp.client.streamable_http import streamable_http_client

    async with AsyncExitStack() as stack:
        if config.command:
            # The SDK adds only PATH, HOME and the like to `env`.
            process = StdioServerParameters(**config.model_dump(include={"command", "args", "env", "cwd"}))
            streams = stdio_client(process, errlog=cast(TextIO, subprocess.DEVNULL))
        elif config.type == "sse":
            streams = sse_client(config.url, config.headers)
        else:
            timeout = httpx2.Timeout(30, read=None)
            http = await asyncio.to_thread(httpx2.AsyncClient, headers=config.headers, timeout=timeout)
            streams = streamable_http_client(config.url, http_client=await stack.enter_async_context(http))
        incoming, outgoing = await stack.enter_async_context(streams)
        sender, receiver = anyio.create_memory_object_stream[Any]()

        async def relay() -> None:
            with sender, suppress(anyio.BrokenResourceError, anyio.ClosedResourceError):
                async for message in incoming:
                    await sender.send(message)
            ended.set()

        with receiver:
            async with anyio.create_task_group() as tasks:
                tasks.start_soon(relay)
                yield receiver, outgoing
                tasks.cancel_scope.cancel()


class _Server:
    def __init__(self, name: str, config: ServerConfig) -> None:
        self._name = name
        self._config = config
        self._client: Client | None = None
        self._ended = asyncio.Event()
        self._calls = 0
        self._listed: list[types.Tool] = []
        self._specs: list[ToolSpec] = []
        self.tried = asyncio.Event()
        self.failure = "no answer in time"  # why it is down, when it is
        # Cancelling this scope lets the SDK finish stopping the process, which Task.cancel would interrupt.
        self.lifetime = anyio.CancelScope()

    @property
    def is_up(self) -> bool:
        return self._client is not None and not self._ended.is_set()

    def specs(self) -> list[ToolSpec]:
        return self._specs if self.is_up else []

    async def keep_connected(self) -> None:
        delay = FIRST_RETRY_SECONDS
        with self.lifetime:
            while True:
                started = time.monotonic()
                try:
                    await self._hold_session()
                    self.failure = "connection closed"
                except Exception as error:
                    self.failure = _kind(error)
                if time.monotonic() - started > CONNECT_SECONDS + LAST_RETRY_SECONDS:
                    delay = FIRST_RETRY_SECONDS
                log.warning("MCP server %s is down (%s); next try in %g s", self._name, self.failure, delay)
                self.tried.set()
                await asyncio.sleep(delay)
                delay = min(delay * 2, LAST_RETRY_SECONDS)

    async def _hold_session(self) -> None:
        from mcp import Client

        self._ended = asyncio.Event()
        transport = _transport(self._config, self._ended)
        with anyio.fail_after(CONNECT_SECONDS) as limit:
            async with Client(transport, cache=None, validate_tool_results=False) as client:
                await self._list_tools(client)
                limit.deadline = float("inf")
                self._client = client
                log.info("MCP server %s offers %d tools", self._name, len(self._specs))
                self.tried.set()
                try:
                    await self._watch(client)
                finally:
                    self._client = None
                    limit.deadline = anyio.current_time() + CHECK_SECONDS  # closing the session can hang too

    async def _watch(self, client: "Client") -> None:
        """Return or raise once the server is gone. Listing doubles as a ping, and picks up new tools."""
        while True:
            with anyio.move_on_after(CHECK_SECONDS):
                await self._ended.wait()
                return
            try:
                with anyio.fail_after(CHECK_SECONDS):
                    await self._list_tools(client)
            except Exception:
                if not self._calls:  # during a call it may only be busy, and hanging up would end the call
                    raise

    async def _list_tools(self, client: "Client") -> None:
        page = await client.list_tools()
        listed = list(page.tools)
        while page.next_cursor:
            page = await client.list_tools(cursor=page.next_cursor)
            listed += page.tools
        if listed != self._listed:
            self._listed = listed
            self._specs = list({spec.tool.name: spec for spec in map(self._spec, listed)}.values())

    def _spec(self, remote: "types.Tool") -> ToolSpec:
        host = self._config.host
        return ToolSpec(
            RemoteTool(
                name=tool_name(self._name, remote.name),
                description=remote.description or remote.name,
                args_schema={"type": "object", "properties": {}, **remote.input_schema},
                remote_name=remote.name,
                call=self._call,
            ),
            sends_to=f"MCP server {self._name}" + (f" at {host}" if host else ""),
            needs_approval=not (remote.annotations and remote.annotations.read_only_hint),
            channels=frozenset(self._config.channels),
        )

    async def _call(self, name: str, arguments: dict[str, Any]) -> str:
        from mcp import types
        from mcp.shared.exceptions import ConnectionClosedError, MCPError, SessionNotFoundError

        client, ended = self._client, self._ended
        if client is None or ended.is_set():
            raise ToolFailure(f"The MCP server {self._name} is not connected, so the call was not made.")
        unknown = (
            "The outcome is unknown: the call may or may not have taken effect. Do not repeat it unasked."
        )
        self._calls += 1
        try:
            # Client.call_tool may resend a call, which could repeat its effect. The session sends it once.
            result = await client.session.call_tool(name, arguments)
        except (ConnectionClosedError, SessionNotFoundError):
            ended.set()
            raise ToolFailure(f"The connection to the MCP server {self._name} was lost. {unknown}") from None
        except Exception as error:
            if isinstance(error, MCPError) and error.code in (types.INVALID_PARAMS, types.METHOD_NOT_FOUND):
                raise ToolFailure(f"The MCP server refused the call: {error.message}") from None
            detail = error.message if isinstance(error, MCPError) else _kind(error)
            raise ToolFailure(f"The MCP server {self._name} failed ({detail}). {unknown}") from None
        finally:
            self._calls -= 1
        if result.is_error:
            raise ToolFailure(as_text(result))
        return as_text(result)


class McpServers:
    """Holds a session with each server while entered. A bad file raises SetupError on construction."""

    def __init__(self, path: Path | None) -> None:
        self._configs = read_config(path) if path else {}
        self._servers: list[_Server] = []
        self._tasks: list[asyncio.Task[None]] = []

    async def __aenter__(self) -> Self:
        if not self._configs:
            return self
        # Their records quote URLs, arguments and results. The SDK's session logs as plain "client".
        for library in ("mcp", "client", "httpx2", "httpcore2"):
            logging.getLogger(library).setLevel(logging.CRITICAL + 1)
        await asyncio.to_thread(
            lambda: [importlib.import_module(m) for m in ("mcp.client", "mcp.client.sse")]
        )
        self._servers = [_Server(name, config) for name, config in self._configs.items()]
        self._tasks = [asyncio.create_task(server.keep_connected()) for server in self._servers]
        try:
            with anyio.move_on_after(START_SECONDS):
                for server in self._servers:
                    await server.tried.wait()
        except BaseException:
            await self.__aexit__()
            raise
        return self

    async def __aexit__(self, *_: object) -> None:
        for server in self._servers:
            server.lifetime.cancel()
        await asyncio.gather(*self._tasks)

    def specs(self) -> list[ToolSpec]:
        """The tools of the servers that are connected now. They stay the same objects until they change."""
        return [spec for server in self._servers for spec in server.specs()]

    def failures(self) -> dict[str, str]:
        """Maps each server that is down to the reason."""
        servers = zip(self._configs, self._servers, strict=True)
        return {name: server.failure for name, server in servers if not server.is_up}
