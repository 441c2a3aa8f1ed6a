"""The operator's export: what is named, and all else that forgetting it would erase.

The rest is what the real forget removes in a rehearsal, so the two cannot drift apart.
"""

from collections.abc import Collection, Hashable, Iterable
from typing import Any

from bot.evidence.mentions import mentioning
from bot.forgetting.changeset import Cause
from bot.forgetting.forget import Target, forget_at_once
from bot.forgetting.large.finishing import take_all
from bot.memory import export
from bot.memory.places import PLACES, Exported
from bot.memory.places.conversations import Conversations, exported_from
from storage.sources import ANYWHERE
from storage.store import Store
from storage.tables import conversations, ledger
from storage.tables.bans import Ban
from storage.transaction import Tx

Items = dict[Hashable, Exported]


async def export_for_operator(
    store: Store, *, user: str | None, channel: str | None, ts: str | None, mentions: bool = False
) -> dict[str, Any]:
    """All that the store holds. The command line does not talk to Slack, and its user can read the files."""
    await take_all(store)  # what a large erasure has yet to reach is forgotten already
    named = await store.read(export.collect, user=user, channel=channel, ts=ts)
    document, listed = named.as_json(named.items), set(_keyed(named.items))
    for heading in ("derived", "mentions") if mentions else ("derived",):
        target = await target_of(store, user=user, channel=channel, ts=ts, mentions=heading == "mentions")
        lost = await store.write(_lost_to, target, listed)  # a rehearsal needs a write transaction
        document[heading] = _sections(lost.values())
        listed |= lost.keys()
    return document


async def target_of(
    store: Store, *, user: str | None, channel: str | None, ts: str | None, mentions: bool = False
) -> Target:
    """What the operator's forget is given."""
    named = export.ban_for(user, channel, ts)
    if not (user and mentions):
        return Target([named])
    found = await mentioning(store, user, channel)
    return Target([named, *found.bans], found.answers, by_filter=True, mentions=named)


def _lost_to(tx: Tx, target: Target, listed: Collection[Hashable]) -> Items:
    """Other than what is listed already."""
    with tx.rehearsal() as trial:
        channels = set(forget_at_once(trial, target, Cause("operator", ANYWHERE, "preview")).by_channel)
        changed = [conversation.id for conversation in conversations.dirty(trial)]
        left = _held(trial, channels, changed, listed)
    held = _held(tx, channels, changed, listed)
    lost = {key: item for key, item in held.items() if key not in left and key not in listed}
    # A question that goes whole shows its attachments itself.
    return {key: item for key, item in lost.items() if item.section != "copies" or _carrier(item) in left}


def _held(tx: Tx, channels: Collection[str], changed: Collection[str], listed: Collection[Hashable]) -> Items:
    """Acks wait for this transaction, so it opens only the checkpoints that change and hold anything new."""
    stored = (entry for each in changed for entry in ledger.in_conversation(tx, each, "stored"))
    items = exported_from(tx, [e for e in stored if ("messages", e.channel, e.ts, e.kind) not in listed])
    for place in (place for place in PLACES if not isinstance(place, Conversations)):
        for channel in sorted(set(channels) - {ANYWHERE}):
            items += place.export(tx, Ban("channel", channel))
    return _keyed(items)


def _keyed(items: Iterable[Exported]) -> Items:
    """An attachment can go without its question, so it is an item too."""
    keyed: Items = {}
    for item in items:
        data = item.data
        keyed[item.section, item.channel, data.get("ts"), data.get("kind") or data.get("text")] = item
        for enclosed, text in zip(item.enclosed, data.get("enclosures", ()), strict=True):
            copy = {name: data[name] for name in ("channel", "thread", "ts", "time", "asker")}
            key = ("copies", item.channel, data["ts"], enclosed.source.kind, enclosed.source.id)
            keyed[key] = Exported("copies", item.channel, item.conversation, copy | {"text": text})
    return keyed


def _carrier(copy: Exported) -> Hashable:
    return "messages", copy.channel, copy.data["ts"], "question"


def _sections(items: Iterable[Exported]) -> dict[str, list[dict[str, Any]]]:
    sections: dict[str, list[dict[str, Any]]] = {"messages": [], "copies": [], "notes": [], "schedules": []}
    for item in items:
        sections.setdefault(item.section, []).append(item.data)
    return sections
