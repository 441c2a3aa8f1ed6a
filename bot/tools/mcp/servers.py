"""Holds a session with each MCP server, and opens a new one when it ends."""

import asyncio
import importlib
import logging
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import anyio

from bot.tools.mcp import calls
from bot.tools.mcp.config import ServerConfig, read_config
from bot.tools.mcp.listing import Lister, Listing, toolset_of
from bot.tools.mcp.remote_tool import RemoteTool
from bot.tools.mcp.transport import open_transport
from bot.tools.spec import ToolFailure, ToolSpec
from bot.tools.toolset import ToolSet

if TYPE_CHECKING:
    from mcp import Client

START_SECONDS = 15.0  # how long the bot's start waits; a slower server joins later
CONNECT_SECONDS = 120.0  # npx and uvx may have to download the server first
CHECK_SECONDS = 30.0
RELIST_SECONDS = 1.0  # the least time between two listings, however often a server announces a change
FIRST_RETRY_SECONDS = 1.0
LAST_RETRY_SECONDS = 60.0

log = logging.getLogger(__name__)


class _Server:
    def __init__(self, name: str, config: ServerConfig, on_change: Callable[[], None]) -> None:
        self._name = name
        self._config = config
        self._on_change = on_change
        self._client: Client | None = None
        self._ended = asyncio.Event()
        self._stale = asyncio.Event()
        self._calls = 0
        self._listing = Listing()
        self.toolset = ToolSet(f"of MCP server {name}")  # the last that it listed, even while it is down
        self.tried = asyncio.Event()
        self.failure = "no answer in time"  # why it is down, when it is
        # Cancelling this scope lets the SDK finish stopping the process, which Task.cancel would interrupt.
        self.lifetime = anyio.CancelScope()

    @property
    def is_up(self) -> bool:
        return self._client is not None and not self._ended.is_set()

    async def keep_connected(self) -> None:
        delay = FIRST_RETRY_SECONDS
        with self.lifetime:
            while True:
                started = time.monotonic()
                try:
                    await self._hold_session()
                    self.failure = "connection closed"
                except Exception as error:
                    self.failure = calls.kind_of(error)
                if time.monotonic() - started > CONNECT_SECONDS + LAST_RETRY_SECONDS:
                    delay = FIRST_RETRY_SECONDS
                log.warning("MCP server %s is down (%s); next try in %g s", self._name, self.failure, delay)
                self.tried.set()
                await asyncio.sleep(delay)
                delay = min(delay * 2, LAST_RETRY_SECONDS)

    async def _hold_session(self) -> None:
        from mcp import Client

        self._ended, lister = asyncio.Event(), Lister()
        client = Client(
            open_transport(self._config, self._ended),
            cache=None,
            validate_tool_results=False,  # the call has happened, and the model can read what came back
            message_handler=self._notified,
            middleware=[lister.intercept, calls.intercept],
        )
        with anyio.fail_after(CONNECT_SECONDS) as limit:
            async with client, anyio.create_task_group() as tasks:
                await self._take(await lister.read(client))
                limit.deadline = float("inf")
                self._client = client
                log.info("MCP server %s offers %d tools", self._name, len(self.toolset.specs))
                self.tried.set()
                try:
                    tasks.start_soon(self._subscribe, client)
                    tasks.start_soon(self._keep_listing, client, lister)
                    await self._ended.wait()
                finally:
                    self._client = None
                    tasks.cancel_scope.cancel()
                    limit.deadline = anyio.current_time() + CHECK_SECONDS  # closing the session can hang too

    async def _notified(self, message: object) -> None:
        if getattr(message, "method", None) == "notifications/tools/list_changed":
            self._stale.set()

    async def _subscribe(self, client: "Client") -> None:
        """Since revision 2026-07-28, a server announces changes only to a client that listens."""
        tools = client.server_capabilities.tools
        while client.session.discover_result and tools and tools.list_changed:
            with suppress(Exception):  # the regular listing covers for a lost subscription
                async with client.listen(tools_list_changed=True) as changes:
                    self._stale.set()  # what changed before now is not announced
                    async for _ in changes:
                        self._stale.set()
            await asyncio.sleep(CHECK_SECONDS)

    async def _keep_listing(self, client: "Client", lister: Lister) -> None:
        """Raises once the server is gone. Listing doubles as a ping, and finds unannounced changes."""
        while True:
            with anyio.move_on_after(CHECK_SECONDS):
                await self._stale.wait()
            self._stale.clear()
            try:
                with anyio.fail_after(CHECK_SECONDS):
                    listing = await lister.read(client)
            except Exception:
                if not self._calls:  # during a call it may only be busy, and hanging up would end the call
                    raise
            else:
                await self._take(listing)
            await asyncio.sleep(min(RELIST_SECONDS, CHECK_SECONDS))

    async def _take(self, listing: Listing) -> None:
        if listing != self._listing:
            self.toolset = await asyncio.to_thread(toolset_of, self._name, self._config, listing, self._call)
            self._listing = listing
            self._on_change()

    async def _call(self, tool: RemoteTool, arguments: dict[str, Any]) -> str:
        client, ended = self._client, self._ended
        if client is None or ended.is_set():
            raise ToolFailure(f"The MCP server {self._name} is not connected, so the call was not made.")
        # A turn keeps the tools that it began with.
        if not self._listing.still_offers(tool):
            raise ToolFailure("The MCP server has withdrawn or changed this tool, so the call was not made.")
        self._calls += 1
        try:
            return await calls.call(client, self._name, tool.remote_name, arguments)
        except calls.ConnectionLost:
            ended.set()
            raise
        except calls.Refused:
            self._stale.set()  # the tool may have changed
            raise
        finally:
            self._calls -= 1


class McpServers:
    """Holds a session with each server while entered. A bad file raises SetupError on construction."""

    def __init__(self, path: Path | None) -> None:
        self._configs = read_config(path) if path else {}
        self._servers: list[_Server] = []
        self._tasks: list[asyncio.Task[None]] = []
        self.on_change: Callable[[], None] = lambda: None  # called when a server lists other tools

    async def __aenter__(self) -> Self:
        if not self._configs:
            return self
        # Their records quote URLs, arguments and results. The SDK's session logs as plain "client".
        for library in ("mcp", "client", "httpx2", "httpcore2"):
            logging.getLogger(library).setLevel(logging.CRITICAL + 1)
        await asyncio.to_thread(
            lambda: [importlib.import_module(m) for m in ("mcp.client", "mcp.client.sse")]
        )
        self._servers = [
            _Server(name, config, lambda: self.on_change()) for name, config in self._configs.items()
        ]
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
        return [spec for server in self._servers if server.is_up for spec in server.toolset.specs]

    def toolsets(self, *, only_down: bool = False) -> list[ToolSet]:
        """What each server last listed."""
        return [server.toolset for server in self._servers if not (only_down and server.is_up)]

    def failures(self) -> dict[str, str]:
        """Maps each server that is down to the reason."""
        servers = zip(self._configs, self._servers, strict=True)
        return {name: server.failure for name, server in servers if not server.is_up}
