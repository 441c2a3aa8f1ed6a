"""Reads a server's list of tools. One bad entry costs only itself."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from bot.tools.mcp.config import ServerConfig
from bot.tools.mcp.remote_tool import RemoteTool, tool_name
from bot.tools.mending import mend
from bot.tools.mending.tool import TELL_AUTHOR
from bot.tools.spec import ToolSpec
from bot.tools.toolset import ToolProblem, ToolSet

if TYPE_CHECKING:
    from mcp import Client

MAX_PAGES = 1000
MAX_ENTRIES = 2000
MAX_TITLE = 80

Json = dict[str, Any]


@dataclass
class Listing:
    """Equal to another if only the order differs, as it may with each listing."""

    entries: dict[str, Json] = field(default_factory=dict)  # as the server sent them, by name
    refused: dict[str, str] = field(default_factory=dict)  # why a tool cannot be called, by name
    gaps: set[str] = field(default_factory=set)  # why tools whose names we lack are missing

    def add(self, entry: Any, parsed: set[str]) -> None:
        if not (name := _name(entry)):
            self.gaps.add("an entry in its list has no name")
        elif self.entries.setdefault(name, entry) != entry:
            self.refused[name] = "the server lists different tools under this name"
        elif name not in parsed:
            self.refused[name] = "its x-mcp-header marks break the specification"
        elif _part(entry, "execution").get("taskSupport") == "required":
            self.refused[name] = "it runs only as an MCP task, which is not supported"

    def still_offers(self, tool: RemoteTool) -> bool:
        entry = self.entries.get(tool.remote_name)
        if entry is None or tool.remote_name in self.refused:
            return False
        return _is_read_only(entry) or not tool.is_read_only


class Lister:
    """The SDK would refuse a whole page for one entry, so `intercept` keeps it and passes on a safe one."""

    def __init__(self) -> None:
        self._page: Json = {}

    async def intercept(self, message: Any, call_next: Callable[[Any], Awaitable[Json]]) -> Json:
        result = await call_next(message)
        if message.method != "tools/list":
            return result
        self._page = result
        # In the newer protocol the SDK reads from a schema which arguments to repeat as HTTP headers.
        needs_schema = message.context.discover_result is not None
        tools = [
            {
                "name": _name(entry),
                "inputSchema": (_part(entry, "inputSchema") if needs_schema else {})
                | {"type": "object", "$schema": None},
            }
            for entry in _entries(result)
            if _name(entry)
        ]
        return {"tools": tools, "resultType": "complete", "ttlMs": 0, "cacheScope": "private"}

    async def read(self, client: "Client") -> Listing:
        from mcp import MCPError, types

        listing, cursor = Listing(), None
        followed: set[str] = set()
        while True:
            try:
                parsed = {tool.name for tool in (await client.list_tools(cursor=cursor)).tools}
            except MCPError as error:
                if cursor == "" and error.code == types.INVALID_PARAMS:
                    return listing  # an empty cursor is a valid one, but older servers end their list so
                if cursor is None and error.code == types.METHOD_NOT_FOUND:
                    return Listing(gaps={"it has none to list"})
                raise
            for entry in _entries(self._page):
                if len(listing.entries) >= MAX_ENTRIES:
                    listing.gaps.add(f"its list goes on after {MAX_ENTRIES:,} tools")
                    return listing
                listing.add(entry, parsed)
            if (following := self._page.get("nextCursor")) is None or following == cursor == "":
                return listing
            cursor = str(following)
            if cursor in followed or len(followed) >= MAX_PAGES:
                listing.gaps.add("the pages of its list never end")
                return listing
            followed.add(cursor)


def toolset_of(
    server: str,
    config: ServerConfig,
    listing: Listing,
    call: Callable[[RemoteTool, Json], Awaitable[str]],
) -> ToolSet:
    """Sorted by name, so that what is over a limit does not depend on the server's order."""
    place = f"MCP server {server}" + (f" at {config.host}" if config.host else "")
    gaps = [ToolProblem(f"tools of {place}", gap, TELL_AUTHOR, is_tool=False) for gap in sorted(listing.gaps)]
    toolset = ToolSet(f"of {place}", problems=gaps)
    for remote_name, entry in sorted(listing.entries.items()):
        name = tool_name(server, remote_name)
        if reason := listing.refused.get(remote_name):
            toolset.problems.append(ToolProblem(name, reason, TELL_AUTHOR))
            continue
        title = _text(entry, "title") or _text(_part(entry, "annotations"), "title")
        tool = RemoteTool(
            name=name,
            description=_text(entry, "description") or title or remote_name,
            args_schema=_part(entry, "inputSchema"),
            remote_name=remote_name,
            is_read_only=_is_read_only(entry),
            call=call,
        )
        spec = ToolSpec(
            tool,
            sends_to=place,
            needs_approval=not tool.is_read_only,
            channels=frozenset(config.channels),
            title=" ".join(title.split())[:MAX_TITLE],
        )
        mended, problems = mend(spec)
        if mended:
            toolset.specs.append(mended)
            if not isinstance(entry.get("inputSchema"), dict):
                problems.append(ToolProblem(mended.tool.name, "a missing schema"))
            if name != f"{server}__{remote_name}":
                problems.append(ToolProblem(mended.tool.name, "a long or unusual name"))
        toolset.problems += problems
    return toolset


def _entries(page: Json) -> list[Any]:
    return page["tools"] if isinstance(page.get("tools"), list) else []


def _name(entry: Any) -> str:
    return entry["name"] if isinstance(entry, dict) and isinstance(entry.get("name"), str) else ""


def _is_read_only(entry: Json) -> bool:
    return _part(entry, "annotations").get("readOnlyHint") is True


def _part(entry: Json, key: str) -> Json:
    return entry[key] if isinstance(entry.get(key), dict) else {}


def _text(entry: Json, key: str) -> str:
    return entry[key].strip() if isinstance(entry.get(key), str) else ""
