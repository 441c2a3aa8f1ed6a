"""`remember`: keeps a note for the channel."""

from langchain_core.tools import tool
from langgraph.prebuilt import ToolRuntime
from pydantic import BaseModel, Field

from bot.tools.spec import ToolContext, ToolSpec


class _Arguments(BaseModel):
    quote: str = Field(description="The exact words to keep, copied from a person's message in this thread")


def spec() -> ToolSpec:
    @tool(args_schema=_Arguments)
    async def remember(quote: str, runtime: ToolRuntime[ToolContext]) -> str:
        """Keep a lasting note for this channel when someone asks you to remember something."""
        quote = quote.strip(" \n\"'“”‘’").removesuffix(".")
        await runtime.context.save_note(quote)
        return f"Noted for this channel: {quote}"

    return ToolSpec(remember, title="Keeping a note")
