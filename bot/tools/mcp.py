"""Tools from the MCP servers in the operator's `mcpServers` file, over held sessions."""

import asyncio
import hashlib
import importlib
import json
import logging
import os
import re
import subprocess
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self, TextIO, cast
from urllib.parse import urlsplit

import anyio
from langchain_core.tools import BaseTool
from pydantic import AfterValidator, BaseModel, Field, ValidationError, model_validator

from bot.tools.spec import ToolFailure, ToolSpec
from storage.errors import SetupError

if TYPE_CHECKING:
    from mcp import Client, types

START_SECONDS = 15.0  # how long the bot's start waits; a slower server joins later
CONNECT_SECONDS = 120.0  # npx and uvx may have to download the server first
CHECK_SECONDS = 30.0
FIRST_RETRY_SECONDS = 1.0
LAST_RETRY_SECONDS = 60.0

logger = logging.getLogger(__name__)


def _expand(value: str) -> str:
    try:
        return re.sub(r"\$\{(\w+)\}", lambda match: os.environ[match[1]], value)
    except KeyError as error:
        raise ValueError(f"the environment variable {error.args[0]} is not set") from None


def _channel_id(value: str) -> str:
    if not re.fullmatch(r"[CGD][A-Z0-9]+", value):
        raise ValueError("use a channel's id, such as C0123456789, not its name")
    return value


class _Config(BaseModel, coerce_numbers_to_str=True):
    type: Literal["stdio", "http", "streamable-http", "streamableHttp", "sse"] | None = None
    command: str = ""
    args: list[str] = []
    env: dict[str, Annotated[str, AfterValidator(_expand)]] = {}
    cwd: str | None = None
    url: str = ""
    headers: dict[str, Annotated[str, AfterValidator(_expand)]] = {}
    channels: list[Annotated[str, AfterValidator(_channel_id)]] = Field([], min_length=1)

    @model_validator(mode="before")
    @classmethod
    def _spelled_right(cls, entry: object) -> object:
        # Other clients' keys are ignored, but ignoring this one would offer the server everywhere.
        if isinstance(entry, dict) and any("chan" in key.lower() and key != "channels" for key in entry):
            raise ValueError('the key that limits a server is spelled "channels"')
        return entry

    @model_validator(mode="after")
    def _has_one_address(self) -> Self:
        if bool(self.command) == bool(self.url):
            raise ValueError('give either "command" or "url"')
        if self.url and not re.match(r"https?://[^/]", self.url):
            raise ValueError('"url" must start with http:// or https://')
        self.host  # noqa: B018  (raises on a malformed URL)
        return self

    @property
    def host(self) -> str | None:
        return urlsplit(self.url).hostname


def _read_config(path: Path) -> dict[str, _Config]:
    def refusal(problem: str) -> SetupError:
        return SetupError(f"MCP file {path}: {problem}. Fix it, or unset WIPEBOARD_MCP_CONFIG.")

    try:
        document = json.loads(path.expanduser().read_bytes())
    except OSError as error:
        raise refusal(f"it cannot be read ({error.strerror})") from None
    except json.JSONDecodeError as error:
        raise refusal(f"not valid JSON at line {error.lineno}, column {error.colno} ({error.msg})") from None
    except UnicodeError:
        raise refusal("it is not saved as UTF-8") from None
    entries = document.get("mcpServers") if isinstance(document, dict) else None
    if not isinstance(entries, dict):
        raise refusal('it needs an "mcpServers" object at the top')
    configs = {}
    for name, entry in entries.items():
        if isinstance(entry, dict) and entry.get("disabled") is True:
            continue
        try:
            configs[name] = _Config.model_validate(entry)
        except ValidationError as error:
            first = error.errors()[0]
            message = "it must be an object" if first["type"] == "model_type" else first["msg"]
            where = json.dumps(".".join(map(str, (name, *first["loc"]))))
            raise refusal(f"in {where}, {message.removeprefix('Value error, ')}") from None
    return configs


def tool_name(server: str, tool: str) -> str:
    """`server__tool`. It depends on nothing else, so an approval means the same tool after a restart."""
    name = f"{server}__{tool}"
    safe = re.sub(r"[^A-Za-z0-9_-]", "_", name)
    if safe == name and len(name) <= 64 and name.index("__") == len(server):
        return name
    digest = hashlib.sha256(json.dumps([server, tool]).encode()).hexdigest()[:8]
    short_server = safe[: min(len(server), 20)]
    return f"{short_server}{safe[len(server) :]}"[:55] + f"_{digest}"


def _as_text(result: "types.CallToolResult") -> str:
    parts = []
    for block in result.content:
        if block.type == "text":
            parts.append(block.text)
        elif block.type == "resource_link":
            parts.append(f"{block.name}: {block.uri}")
        elif block.type == "resource" and hasattr(block.resource, "text"):
            parts.append(block.resource.text)
        else:
            parts.append(f"[{block.type} left out: only text is passed on]")
    if not parts and result.structured_content is not None:
        parts.append(json.dumps(result.structured_content, ensure_ascii=False))
    return "\n".join(parts) or "The tool returned nothing."


def _kind(error: BaseException) -> str:
    return _kind(error.exceptions[0]) if isinstance(error, BaseExceptionGroup) else type(error).__name__


class _RemoteTool(BaseTool):
    """Not a StructuredTool, which would swallow an argument named `config`."""

    remote_name: str
    call: Callable[[str, dict[str, Any]], Awaitable[str]]

    def _run(self, /, **arguments: Any) -> str:
        raise NotImplementedError("MCP tools are async only")

    async def _arun(self, /, **arguments: Any) -> str:
        return await self.call(self.remote_name, arguments)


@asynccontextmanager
async def _transport(config: _Config, ended: asyncio.Event) -> AsyncIterator[Any]:
    """The server's streams. Sets `ended` when the server hangs up, which the SDK tells only to a caller."""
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
    def __init__(self, name: str, config: _Config) -> None:
        self._name = name
        self._config = config
        self._client: Client | None = None
        self._ended = asyncio.Event()
        self._calls = 0
        self._listed: list[types.Tool] = []
        self._specs: list[ToolSpec] = []
        self.tried = asyncio.Event()
        # Unlike Task.cancel, a scope lets the SDK finish stopping the process.
        self.lifetime = anyio.CancelScope()

    def specs(self) -> list[ToolSpec]:
        return self._specs if self._client and not self._ended.is_set() else []

    async def keep_connected(self) -> None:
        delay = FIRST_RETRY_SECONDS
        with self.lifetime:
            while True:
                started = time.monotonic()
                try:
                    await self._hold_session()
                    reason = "connection closed"
                except Exception as error:
                    reason = _kind(error)
                if time.monotonic() - started > CONNECT_SECONDS + LAST_RETRY_SECONDS:
                    delay = FIRST_RETRY_SECONDS
                logger.warning("MCP server %s is down (%s); next try in %g s", self._name, reason, delay)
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
                logger.info("MCP server %s offers %d tools", self._name, len(self._specs))
                self.tried.set()
                try:
                    await self._watch(client)
                finally:
                    self._client = None
                    limit.deadline = anyio.current_time() + CHECK_SECONDS  # saying goodbye may hang too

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
                if not self._calls:  # else it may only be busy, and hanging up would cut the call short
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
            _RemoteTool(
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
            # Client.call_tool sends a call again in some cases; the session's sends it once.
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
            raise ToolFailure(_as_text(result))
        return _as_text(result)


class McpServers:
    """Holds a session with each server while entered. A bad file raises SetupError on construction."""

    def __init__(self, path: Path | None) -> None:
        self._configs = _read_config(path) if path else {}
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
