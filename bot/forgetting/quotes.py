"""The narrow rule, for edits and for a forget that someone narrows: only what repeats the words goes."""

from collections.abc import Collection, Iterable

from bot.agent.messages import all_text, attached
from bot.forgetting.trace import Reach
from bot.memory import checkpoint
from bot.memory.turn_reader import Reread
from bot.words import distinctive, words_in
from storage.tables import conversations, edits
from storage.tables.ledger import Entry
from storage.transaction import Tx


def quotes(text: str, words: Collection[str]) -> bool:
    return not words_in(text).isdisjoint(words)


def removed_words(before: str, after: str) -> set[str]:
    return distinctive(before) - words_in(after)


def answers_quoting(tx: Tx, reach: Reach, words: Collection[str]) -> set[Entry]:
    texts = checkpoint.load(tx, reach.answers, erasing=True)
    # A trimmed answer has no text of its own to compare, but a forwarded copy of it may still be held.
    forwarded = {
        attached(message)
        for conversation in conversations.holding_text(tx, reach.first_turn)
        for unit in checkpoint.held(tx, conversation, erasing=True).values()
        for message in unit
        if attached(message) and quotes(message.text, words)
    }
    stored = {entry for entry, unit in texts.items() if quotes(all_text(unit), words)}
    return stored | {a for a in reach.answers if a.state == "trimmed" and ("answer", a.ts) in forwarded}


def removed_since_read(tx: Tx, posts: Collection[Reread]) -> Iterable[str]:
    """What edits took out of the posts that a turn read. If one changed yet again, all its words count."""
    changed_again = edits.outdated(tx, [post.source for post in posts])
    for post in posts:
        after = "" if post.source in changed_again else post.after
        if after != post.before:
            yield from removed_words(post.before, after)
