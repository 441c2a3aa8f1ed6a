"""What every tool has in common."""

from dataclasses import dataclass
from typing import Protocol

from langchain_core.tools import BaseTool


class ToolFailure(Exception):
    """A tool could not do its job. The message is written for the model, which gets it as the result."""


class LinkContext(Protocol):
    """The part of a turn's context that the web tools use."""

    links: set[str]  # URLs that a person posted or a search returned; only these may be fetched


@dataclass(frozen=True)
class ToolSpec:
    tool: BaseTool
    sends_to: str = ""  # the outside service that receives its arguments, if any
    needs_approval: bool = False
    channels: frozenset[str] = frozenset()  # empty: everywhere
    timeout_seconds: float | None = None  # None: the operator's default
