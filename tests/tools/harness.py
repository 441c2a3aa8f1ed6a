"""Calling a tool as the agent does, and serving it from loopback."""

import os
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from unittest.mock import patch

from aiohttp import web
from langchain_core.messages import AIMessage
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode

from bot.settings import Settings
from bot.tools.spec import ToolFailure


@dataclass
class Context:
    links: set[str] = field(default_factory=set)
    opaque: object = field(default_factory=object)  # a real context holds what pydantic cannot dump


def settings(**values):
    with patch.dict(os.environ, clear=True):
        return Settings(_env_file=None, **values)


def _as_result(error: ToolFailure) -> str:
    return str(error)


async def call(spec, arguments, context=None):
    """The ToolMessage. Any exception other than ToolFailure fails the test."""
    graph = StateGraph(MessagesState, context_schema=Context)
    graph.add_node("tools", ToolNode([spec.tool], handle_tool_errors=_as_result))
    graph.add_edge(START, "tools")
    request = AIMessage("", tool_calls=[{"name": spec.tool.name, "args": arguments, "id": "call_1"}])
    state = await graph.compile().ainvoke({"messages": [request]}, context=context or Context())
    return state["messages"][-1]


def failure(message):
    assert message.status == "error", message.content
    return message.content


@asynccontextmanager
async def serve(handler):
    """Yields the base URL and the list of requests received."""
    requests = []

    async def record(request):
        requests.append(request)
        return await handler(request)

    runner = web.ServerRunner(web.Server(record, access_log=None, handler_cancellation=True))
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", 0).start()
    try:
        yield f"http://127.0.0.1:{runner.addresses[0][1]}", requests
    finally:
        await runner.cleanup()
