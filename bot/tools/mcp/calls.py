"""Makes one call, and says truthfully how it ended."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING, Any

from bot.tools.mcp.results import as_text, links
from bot.tools.spec import ToolFailure, cite

if TYPE_CHECKING:
    from mcp import Client

CONTINUE_SECONDS = 0.25
UNKNOWN = "The outcome is unknown: the call may or may not have taken effect. Do not repeat it unasked."
NEEDS_MORE = (
    "The tool did not finish: it needs a form filled in, a sign-in, a model or folders from its client, "
    "and none of these can be given here."
)

Json = dict[str, Any]


class ConnectionLost(ToolFailure):
    pass


class Refused(ToolFailure):
    """The server turned the request down before running anything."""


def kind_of(error: BaseException) -> str:
    return kind_of(error.exceptions[0]) if isinstance(error, BaseExceptionGroup) else type(error).__name__


async def intercept(message: Any, call_next: Callable[[Any], Awaitable[Json]]) -> Json:
    """Turns a result into text before the SDK sees it, which would refuse all of it for one odd part."""
    result = await call_next(message)
    if message.method != "tools/call" or result.get("resultType") not in (None, "complete"):
        return result
    for label, uri in links(result):
        cite(label, uri)
    content = [{"type": "text", "text": as_text(result)}]
    return {"content": content, "isError": bool(result.get("isError")), "resultType": "complete"}


async def call(client: "Client", server: str, name: str, arguments: Json) -> str:
    """If this is cancelled, as by a timeout, the SDK tells the server."""
    from mcp import types
    from mcp.shared.exceptions import ConnectionClosedError, MCPError, SessionNotFoundError

    try:
        # Client.call_tool may resend a call, which could repeat its effect. The session sends it once.
        result = await client.session.call_tool(name, arguments, allow_input_required=True)
        while isinstance(result, types.InputRequiredResult) and not result.input_requests:
            await asyncio.sleep(CONTINUE_SECONDS)  # it wants only its own state back, to go on from there
            result = await client.session.call_tool(
                name, arguments, request_state=result.request_state, allow_input_required=True
            )
    except (ConnectionClosedError, SessionNotFoundError):
        raise ConnectionLost(f"The connection to the MCP server {server} was lost. {UNKNOWN}") from None
    except MCPError as error:
        if error.code in (types.INVALID_PARAMS, types.METHOD_NOT_FOUND, types.HEADER_MISMATCH):
            raise Refused(f"The MCP server refused the call: {error.message}") from None
        if error.code in (types.MISSING_REQUIRED_CLIENT_CAPABILITY, types.URL_ELICITATION_REQUIRED):
            raise ToolFailure(f"{NEEDS_MORE} The server says: {error.message}") from None
        raise ToolFailure(f"The MCP server {server} failed ({error.message}). {UNKNOWN}") from None
    except Exception as error:
        raise ToolFailure(f"The MCP server {server} failed ({kind_of(error)}). {UNKNOWN}") from None
    if isinstance(result, types.InputRequiredResult):
        raise ToolFailure(NEEDS_MORE)
    text = "".join(block.text for block in result.content if block.type == "text")
    if result.is_error:
        raise ToolFailure(text)
    return text
