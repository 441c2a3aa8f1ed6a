"""Keeps a span of one person's message word for word, so that a note depends on that message alone."""

import re
from collections.abc import Mapping

from bot.agent.messages import attached, unit_of
from bot.memory import gate
from bot.tools.spec import ToolFailure
from bot.turns.plans import Turn
from bot.turns.prepare import Prepared
from storage.sources import Source
from storage.store import Store
from storage.tables import channels, ledger, notes
from storage.transaction import Tx

MAX_NOTES = 50
MAX_CHARACTERS = 500


async def take_note(
    store: Store, turn: Turn, prepared: Prepared, quote: str, names: Mapping[str, str], command: str
) -> None:
    """Raises ToolFailure."""
    if not quote.strip() or len(quote) > MAX_CHARACTERS:
        raise ToolFailure(f"A note must have between 1 and {MAX_CHARACTERS} characters.")
    pattern = _pattern(quote, names)
    for source, text in _said(turn, prepared):
        if span := pattern.search(text):
            return await store.write(_keep, turn, source, span[0], command)
    raise ToolFailure("Not noted: the quote must be copied word for word from one person's message here.")


def _pattern(quote: str, names: Mapping[str, str]) -> re.Pattern[str]:
    """Forgives case, spacing and curly apostrophes, and finds mentions that the model saw as names."""
    for user, name in sorted(names.items(), key=lambda item: -len(item[1])):
        quote = quote.replace(f"@{name}", f"<@{user}>")
    words = (re.sub("['’]", "['’]", re.escape(word)) for word in quote.split())
    return re.compile(r"\s+".join(words), re.IGNORECASE)


def _said(turn: Turn, prepared: Prepared) -> list[tuple[Source, str]]:
    """What people wrote in this thread, the oldest first: a later message may only be repeating it."""
    said = [(gate.source_of(post), post.text) for post in prepared.posts if not post.from_bot]
    said += [
        (
            Source("post", turn.job.channel, unit_of(message).ts, turn.job.root, str(message.name)),
            str(message.text),
        )
        for message in (*prepared.remembered, *prepared.question.messages)
        if message.type == "human" and not attached(message)
    ]
    return sorted(said, key=lambda item: float(item[0].id))


def _keep(tx: Tx, turn: Turn, source: Source, text: str, command: str) -> None:
    if question := ledger.find(tx, source.channel, source.id, "question"):
        if question.origin == "schedule":  # the note would outlive a forget of the schedule
            raise ToolFailure("Not noted: those are a schedule's words, and no person's message.")
        source = question.source
    if not gate.admit(tx, turn.key, [source]):
        raise ToolFailure("Not noted: that message has been changed or forgotten.")
    kept = notes.in_channel(tx, source.channel)
    if any((note.ts, note.text) == (source.id, text) for note in kept):
        return
    if len(kept) >= MAX_NOTES:
        raise ToolFailure(
            f"Not noted: this channel has its limit of {MAX_NOTES} notes. "
            f"People can remove some with `{command} notes`."
        )
    notes.add(tx, source, turn.key.conversation, text)
    channels.set_trim_due(tx, source.channel, 0)
