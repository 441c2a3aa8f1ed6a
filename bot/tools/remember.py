"""`remember`: keeps a verbatim span of one person's message, so a note depends on that message alone."""

import re
from collections.abc import Iterator, Sequence

from langchain_core.messages import BaseMessage
from langchain_core.tools import tool
from langgraph.prebuilt import ToolRuntime
from pydantic import BaseModel, Field

from bot.agent.messages import enclosed, unit_of
from bot.memory import gate
from bot.tools.spec import ToolFailure, ToolSpec
from bot.turns.agent_run import AgentRun
from storage.tables import channels, ledger, notes
from storage.tables.bans import Source
from storage.transaction import Tx

MAX_NOTES = 50
MAX_CHARACTERS = 500


class _Arguments(BaseModel):
    quote: str = Field(description="The exact words to keep, copied from a person's message in this thread")


def spec() -> ToolSpec:
    @tool(args_schema=_Arguments)
    async def remember(quote: str, runtime: ToolRuntime[AgentRun]) -> str:
        """Keep a lasting note for this channel when someone asks you to remember something."""
        run, quote = runtime.context, quote.strip(" \n\"'“”‘’").removesuffix(".")
        if not quote or len(quote) > MAX_CHARACTERS:
            raise ToolFailure(f"A note must have between 1 and {MAX_CHARACTERS} characters.")
        pattern = _pattern(quote, run.scene.names)
        for source, text in _said(run, run.visible(runtime.state["messages"])):
            if span := pattern.search(text):
                await run.store.write(_keep, run, source, span[0])
                return f"Noted for this channel: {quote}"
        raise ToolFailure("Not noted: the quote must be copied word for word from one person's message here.")

    return ToolSpec(remember)


def _pattern(quote: str, names: dict[str, str]) -> re.Pattern[str]:
    """Forgives case, spacing and curly apostrophes, and finds mentions that the model saw as names."""
    for user, name in sorted(names.items(), key=lambda item: -len(item[1])):
        quote = quote.replace(f"@{name}", f"<@{user}>")
    words = (re.sub("['’]", "['’]", re.escape(word)) for word in quote.split())
    return re.compile(r"\s+".join(words), re.IGNORECASE)


def _said(run: AgentRun, messages: Sequence[BaseMessage]) -> Iterator[tuple[Source, str]]:
    """What people wrote in this thread, the oldest first: a later message may only be repeating it."""
    channel, root = run.turn.job.thread
    said = [(gate.source_of(post), post.text) for post in run.posts if not post.from_bot]
    said += [
        (Source("post", channel, unit_of(message).ts, root, str(message.name)), str(message.text))
        for message in messages
        if message.type == "human" and not enclosed(message)
    ]
    yield from sorted(said, key=lambda item: float(item[0].id))


def _keep(tx: Tx, run: AgentRun, source: Source, text: str) -> None:
    if question := ledger.find(tx, source.channel, source.id, "question"):
        source = gate.source_of_entry(question)
    if not gate.admit(tx, run.turn.reader, [source]):
        raise ToolFailure("Not noted: that message has been changed or forgotten.")
    kept = notes.in_channel(tx, source.channel)
    if any((note.ts, note.text) == (source.id, text) for note in kept):
        return
    if len(kept) >= MAX_NOTES:
        raise ToolFailure(
            f"Not noted: this channel has its limit of {MAX_NOTES} notes. "
            f"People can remove some with `{run.settings.command} notes`."
        )
    notes.add(tx, source, text)
    channels.set_trim_due(tx, source.channel, 0)
