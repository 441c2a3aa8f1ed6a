"""Finds the stored messages that mention a person.

What people wrote keeps a mention as <@U123>. The model is shown names, so its answers and the results of
tools mostly hold a name, and the store knows nobody's name. Only the id is found.
"""

import re
from collections.abc import Iterator

from bot.evidence.pieces import FORWARDED_FROM
from bot.evidence.strings import strings_in
from bot.forgetting.forget import Target
from bot.memory.places import PLACES, Exported
from storage.sources import ANYWHERE, Source
from storage.store import Store
from storage.tables import conversations
from storage.tables.bans import Ban
from storage.transaction import Tx


async def mentioning(store: Store, user: str, channel: str | None) -> Target:
    """A file or a forwarded copy that mentions them goes without the question that carried it."""
    mention = re.compile(rf"(?<![A-Za-z0-9]){re.escape(user)}(?![A-Za-z0-9])")
    sources: set[Source] = set()
    for each in [channel] if channel else await store.read(conversations.channels):
        sources |= await store.read(_in_channel, each, mention)
    return Target(
        sorted({_ban(source) for source in sources if source.kind != "answer"}),
        sorted({(source.channel, source.id) for source in sources if source.kind == "answer"}),
    )


def _in_channel(tx: Tx, channel: str, mention: re.Pattern[str]) -> set[Source]:
    items = (item for place in PLACES for item in place.export(tx, Ban("channel", channel)))
    return {source for item in items for source, text in _parts(item) if mention.search(text)}


def _parts(item: Exported) -> Iterator[tuple[Source, str]]:
    """Each text, with what must be forgotten for it to go."""
    data = item.data
    if "ts" not in data:  # a setting, which is no message
        return
    is_written = item.section == "schedules" or data.get("kind") == "answer"
    source = Source("answer" if is_written else "post", item.channel, data["ts"], "", "")
    for text in strings_in([data["text"], data.get("reasoning"), data.get("tool_uses")]):
        yield source, text
    for enclosed, text in zip(item.enclosed, data.get("enclosures", ()), strict=True):
        yield enclosed.source, FORWARDED_FROM.sub("", text)


def _ban(source: Source) -> Ban:
    return (
        Ban("file", ANYWHERE, source.id)
        if source.kind == "file"
        else Ban("message", source.channel, source.id)
    )
