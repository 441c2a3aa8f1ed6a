"""`recall`: searches what the bot remembers of this channel's other threads."""

from datetime import UTC, datetime

from langchain_core.tools import tool
from langgraph.prebuilt import ToolRuntime
from pydantic import BaseModel, Field

from bot.agent.lines import remembered_line, spoken
from bot.tools.spec import ToolContext, ToolSpec

MAX_HITS = 5  # forgetting any hit erases this thread's answers from here on
HIT_CHARACTERS = 2000


class _Arguments(BaseModel):
    query: str = Field(description="Words that the message would contain")


def spec() -> ToolSpec:
    @tool(args_schema=_Arguments)
    async def recall(query: str, runtime: ToolRuntime[ToolContext]) -> str:
        """Search earlier questions and your answers in this channel's other threads."""
        reader = runtime.context.reader
        found = await reader.recall(query, MAX_HITS)
        if not found:
            return "Nothing in this channel's other threads matches."
        lines = {entry: remembered_line(entry, text, HIT_CHARACTERS) for entry, text in found.items()}
        names = await reader.names(lines.values())
        return "\n\n".join(
            f"{datetime.fromtimestamp(entry.at, UTC):%Y-%m-%d %H:%M} UTC, "
            f"{reader.link(entry.ts, entry.root)}\n{spoken(line, names)}"
            for entry, line in lines.items()
        )

    return ToolSpec(recall)
