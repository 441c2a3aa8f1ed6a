"""Finds stored messages by the words that they share with a query."""

import math
from collections import Counter

from bot.agent.messages import shown_text
from bot.memory import checkpoint
from bot.words import distinctive, words_in
from storage.tables import ledger
from storage.tables.ledger import Entry
from storage.transaction import Tx

STEM = 6


def search(tx: Tx, channel: str, query: str, limit: int, *, outside: str) -> list[Entry]:
    """The best matches outside one conversation, oldest first. Rare words count most, then recency."""
    elsewhere = [entry for entry in ledger.stored(tx, channel=channel) if entry.conversation != outside]
    texts = {entry: shown_text(messages) for entry, messages in checkpoint.load(tx, elsewhere).items()}
    wanted = _stems(distinctive(query) or words_in(query))
    shared = {entry: common for entry, text in texts.items() if (common := wanted & _stems(words_in(text)))}
    holders = Counter(word for words in shared.values() for word in words)
    score = {
        e: sum(math.log(1 + len(texts) / holders[word]) for word in words) for e, words in shared.items()
    }
    best = sorted(score, key=lambda entry: (score[entry], entry.at), reverse=True)[:limit]
    return sorted(best, key=lambda entry: (entry.at, entry.kind == "answer"))


def _stems(words: set[str]) -> set[str]:
    return {word.removesuffix("s")[:STEM] if word.isalpha() else word for word in words}
