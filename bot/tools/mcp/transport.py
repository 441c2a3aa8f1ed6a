"""The streams to one MCP server."""

import asyncio
import subprocess
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from typing import Any, TextIO, cast

import anyio

from bot.tools.mcp.config import ServerConfig

MAX_EVENT_BYTES = (
    32 * 1024 * 1024
)  # the SDK's 1 MB would lose a long tool list, or a result with a screenshot


@asynccontextmanager
async def open_transport(config: ServerConfig, ended: asyncio.Event) -> AsyncIterator[Any]:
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
            streams = sse_client(config.url, config.headers, max_sse_event_size=MAX_EVENT_BYTES)
        else:
            timeout = httpx2.Timeout(30, read=None)
            http = await asyncio.to_thread(httpx2.AsyncClient, headers=config.headers, timeout=timeout)
            await stack.enter_async_context(http)
            streams = streamable_http_client(config.url, http_client=http, max_sse_event_size=MAX_EVENT_BYTES)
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
