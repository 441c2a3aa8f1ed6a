"""`recall`: searches what the bot remembers of this channel and the prompt does not show."""

import asyncio

from langchain_core.tools import tool
from langgraph.prebuilt import ToolRuntime
from pydantic import BaseModel, Field

from bot.memory.findings import LINKED, Findings
from bot.tools.cards import cite_message
from bot.tools.spec import ToolContext, ToolSpec

MAX_HITS = 20  # forgetting any that is shown erases this conversation's answers from here on

NO_MATCH = (
    "No earlier message matches. Words are matched, not meanings: try once more with other words that the "
    "message may have used, in its language. If that fails too, say that you do not remember it."
)


class _Arguments(BaseModel):
    query: str = Field(description="A few words that the message would contain, and who wrote it if known")


def spec() -> ToolSpec:
    @tool(args_schema=_Arguments)
    async def recall(query: str, runtime: ToolRuntime[ToolContext]) -> str:
        """Search what people told or asked you here earlier, and your answers: in other threads, and in the
        part of this conversation that you no longer see. It matches words, so look for one thing at a time.
        """
        reader = runtime.context.reader
        findings = Findings(query, runtime.context.timezone, reader.link)
        hits = await reader.recall(query, MAX_HITS, choose=findings.that_fit)
        if not hits:
            return NO_MATCH
        for entry in list(hits)[:LINKED]:
            cite_message(reader.link(entry.ts, entry.root), entry.at, runtime.context.timezone)
        names = dict(await reader.names(hits.values()))
        return await asyncio.to_thread(findings.text, hits, names)

    return ToolSpec(recall, title="Looking through earlier messages")
