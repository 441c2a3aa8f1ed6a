"""Finds stored messages by the words that they share with a query."""

import math
from collections import Counter
from collections.abc import AsyncIterator, Collection
from contextlib import asynccontextmanager

from bot.agent.messages import Unit, shown_text
from bot.memory import checkpoint
from bot.words import distinctive, words_in
from storage.store import Store
from storage.tables import ledger
from storage.transaction import Tx

STEM = 6


class RecallIndex:
    def __init__(self, store: Store) -> None:
        self._store = store

    async def search(
        self, channel: str, query: str, limit: int, *, except_turns: Collection[str]
    ) -> list[Unit]:
        """The best matches, best first. `except_turns` names questions, and so their answers, by ts."""
        return await self._store.read(_search, channel, query, limit, except_turns)


@asynccontextmanager
async def open_recall_index(store: Store) -> AsyncIterator[RecallIndex]:
    yield RecallIndex(store)


def _search(tx: Tx, channel: str, query: str, limit: int, except_turns: Collection[str]) -> list[Unit]:
    elsewhere = [entry for entry in ledger.stored(tx, channel=channel) if entry.ts not in except_turns]
    texts = {entry: shown_text(messages) for entry, messages in checkpoint.load(tx, elsewhere).items()}
    wanted = _stems(distinctive(query) or words_in(query))
    shared = {entry: common for entry, text in texts.items() if (common := wanted & _stems(words_in(text)))}
    holders = Counter(word for words in shared.values() for word in words)
    score = {
        e: sum(math.log(1 + len(texts) / holders[word]) for word in words) for e, words in shared.items()
    }
    best = sorted(score, key=lambda entry: (score[entry], entry.at), reverse=True)[:limit]
    return [Unit(entry.ts, entry.kind) for entry in best]


def _stems(words: set[str]) -> set[str]:
    return {word.removesuffix("s")[:STEM] if word.isalpha() else word for word in words}
