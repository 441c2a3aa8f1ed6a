"""`recall`: searches what the bot remembers of this channel's other threads."""

import math
from collections import Counter
from datetime import UTC, datetime

from langchain_core.tools import tool
from langgraph.prebuilt import ToolRuntime
from pydantic import BaseModel, Field

from bot.agent.messages import shown_text
from bot.agent.prompt import spoken
from bot.memory import checkpoint
from bot.memory.reconcile import Reconciler
from bot.tools.spec import ToolSpec
from bot.turns import context
from bot.turns.agent_run import AgentRun
from bot.words import distinctive, words_in
from storage.tables import ledger
from storage.tables.conversations import Thread
from storage.tables.ledger import Entry
from storage.transaction import Tx

MAX_HITS = 5  # each one ties this thread's answers to the fate of that message
HIT_CHARACTERS = 2000
STEM = 6


class _Arguments(BaseModel):
    query: str = Field(description="Words that the message would contain")


def spec(downtime: Reconciler) -> ToolSpec:
    @tool(args_schema=_Arguments)
    async def recall(query: str, runtime: ToolRuntime[AgentRun]) -> str:
        """Search earlier questions and your answers in this channel's other threads."""
        run = runtime.context
        hits = _best(query, await run.store.read(_remembered, run.turn.job.thread))
        await context.check_all(downtime, await run.store.read(context.unchecked_among, hits))
        found = await run.store.write(_admit, run, hits)
        if not found:
            return "Nothing in this channel's other threads matches."
        lines = [f"{_speaker(entry)}: {context.clip(text, HIT_CHARACTERS)}" for entry, text in found.items()]
        names = await run.learn_names(lines)
        return "\n\n".join(
            f"{datetime.fromtimestamp(entry.at, UTC):%Y-%m-%d %H:%M} UTC, "
            f"{run.directory.link(entry.channel, entry.ts, entry.root)}\n{spoken(line, names)}"
            for entry, line in zip(found, lines, strict=True)
        )

    return ToolSpec(recall)


def _speaker(entry: Entry) -> str:
    return "You" if entry.kind == "answer" else f"<@{entry.author}>"


def _remembered(tx: Tx, here: Thread) -> dict[Entry, str]:
    elsewhere = [entry for entry in ledger.stored(tx, channel=here.channel) if entry.thread != here]
    return {entry: shown_text(messages) for entry, messages in checkpoint.load(tx, elsewhere).items()}


def _stems(words: set[str]) -> set[str]:
    return {word.removesuffix("s")[:STEM] if word.isalpha() else word for word in words}


def _best(query: str, texts: dict[Entry, str]) -> list[Entry]:
    """By the rarity of the shared words, then the newest."""
    wanted = _stems(distinctive(query) or words_in(query))
    shared = {entry: common for entry, text in texts.items() if (common := wanted & _stems(words_in(text)))}
    holders = Counter(word for words in shared.values() for word in words)
    score = {
        e: sum(math.log(1 + len(texts) / holders[word]) for word in words) for e, words in shared.items()
    }
    best = sorted(score, key=lambda entry: (score[entry], entry.at))[-MAX_HITS:]
    return sorted(best, key=lambda entry: (entry.at, entry.kind == "answer"))


def _admit(tx: Tx, run: AgentRun, hits: list[Entry]) -> dict[Entry, str]:
    """Loaded again, since any of them may have been edited or erased while the search ran."""
    current = [entry for hit in hits if (entry := ledger.find(tx, hit.channel, hit.ts, hit.kind))]
    unchecked = context.unchecked_among(tx, current)
    return context.admit_entries(tx, run.turn.reader, [e for e in current if e.thread not in unchecked])
