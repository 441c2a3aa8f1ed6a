"""What every tool has in common. Plugins import from here, so the names in docs/plugins.md stay."""

from collections.abc import Awaitable, Callable, Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, NoReturn, Protocol

from langchain_core.messages import BaseMessage
from langchain_core.tools import BaseTool

from bot.agent.opened_files import OpenedFiles
from bot.memory.turn_reader import TurnReader
from bot.ports.charts import Chart, ShownChart
from bot.schedules.making import Scheduling
from bot.tools.cards import cite as cite
from bot.tools.cards import in_words


class ToolFailure(Exception):
    """A tool could not do its job. The message is written for the model, which gets it as the result."""


async def _cannot_send(*_: object) -> NoReturn:
    raise ToolFailure("Nothing can be sent from here.")


@dataclass(frozen=True, repr=False)  # pydantic's warnings would quote the links
class ToolContext:
    """What a tool finds in `runtime.context`. It leads to neither the store, the settings nor Slack."""

    channel: str
    asker: str
    timezone: str  # the asker's, such as "Europe/Paris"; empty if Slack does not say
    reader: TurnReader  # what a tool reads through it is erased from this answer when it is forgotten
    links: set[str]  # URLs that a person posted or a search returned; only these may be fetched
    prompt_tokens: int  # how much one request to the model may hold
    ask_model: Callable[[Sequence[BaseMessage]], Awaitable[str]]  # counts against the channel's budget
    save_note: Callable[[str], Awaitable[None]]  # words from a person's message in this thread
    send_file: Callable[[str, bytes], Awaitable[None]] = _cannot_send  # by name; it belongs to this answer
    # The rest is internal: for the built-in tools, and free to change.
    opened_files: OpenedFiles = field(default_factory=OpenedFiles)
    scheduling: Scheduling | None = None
    send_chart: Callable[[Chart], Awaitable[ShownChart]] = _cannot_send
    built_in_tools: Collection[str] = ()  # the names of those that are on offer here


class LinkContext(Protocol):
    """The part of `ToolContext` that the web tools use."""

    links: set[str]


@dataclass(frozen=True)
class ToolSpec:
    tool: BaseTool
    sends_to: str = ""  # the outside service that receives its arguments, if any
    needs_approval: bool = False
    channels: frozenset[str] = frozenset()  # empty: everywhere
    timeout_seconds: float | None = None  # None: the operator's default
    title: str = ""  # what its task card says, such as "Searching the handbook"; empty: made from its name
    describe: Callable[[Mapping[str, Any]], str] | None = None  # a better title, from a call's arguments
    # The rest is internal: for the built-in tools, and free to change.
    # Given a step's calls of it, what the card says of each. A ToolFailure refuses them before any card.
    preview: Callable[[Sequence[Mapping[str, Any]], ToolContext], Awaitable[list[str]]] | None = None
    asker_approves: bool = False  # it acts with the asker's rights, so no admin may approve it for them

    def title_of(self, arguments: Mapping[str, Any]) -> str:
        with suppress(Exception):  # the arguments are the model's, and nothing has checked them yet
            if self.describe and (described := self.describe(arguments)):
                return str(described)
        return self.title or in_words(self.tool.name)
