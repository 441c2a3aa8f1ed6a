"""Reads and changes what a conversation's checkpoint holds. The ledger decides; the checkpoint follows."""

import asyncio
import logging
from collections.abc import Iterable, Sequence
from contextlib import suppress

from langchain_core.messages import AIMessage, BaseMessage, RemoveMessage, filter_messages
from langgraph.checkpoint.base import CheckpointTuple

from bot import metrics
from bot.agent.graph import updated
from bot.agent.messages import Unit, attached, by_unit, messages_in, unit_of
from bot.agent.stored_files import copy_of
from bot.memory import gate
from storage.errors import Unreadable
from storage.outcomes import Outcome
from storage.store import Store
from storage.tables import approvals, checkpoints, conversations, ledger, reads
from storage.tables.conversations import Conversation
from storage.tables.ledger import Entry
from storage.transaction import Tx

CLEANED_PER_COMMIT = 16  # acks get their turn in between

log = logging.getLogger(__name__)


def open_stored(tx: Tx, conversation: str) -> CheckpointTuple | None:
    """As it lies in the database. Reports damage, and raises Unreadable."""
    try:
        return checkpoints.load(tx, conversation)
    except Unreadable:
        metrics.ERRORS.labels("storage").inc()
        log.error("a conversation's memory is damaged; run `wipeboard doctor`", extra={"lane": conversation})
        raise


def held(tx: Tx, conversation: Conversation, *, erasing: bool = False) -> dict[Unit, list[BaseMessage]]:
    """The conversation as it may be read now, even if a removal has yet to reach its checkpoint.

    A damaged one holds nothing. An erasure cannot tell which part of it must go, so `erasing` gives up all.
    """
    try:
        messages = messages_in(open_stored(tx, conversation.id))
    except Unreadable:
        if erasing:
            _give_up(tx, conversation.id)
        return {}
    return by_unit(_permitted(tx, conversation.id, messages) if conversation.dirty else messages)


def load(tx: Tx, entries: Iterable[Entry], *, erasing: bool = False) -> dict[Entry, list[BaseMessage]]:
    """The messages of those entries that are stored, in the entries' order."""
    opened: dict[str, dict[Unit, list[BaseMessage]]] = {}
    found = {}
    for entry in entries:
        if entry.state != "stored":
            continue
        if entry.conversation not in opened:
            opened[entry.conversation] = held(tx, conversations.get(tx, entry.conversation), erasing=erasing)
        if messages := opened[entry.conversation].get(Unit(entry.ts, entry.kind)):
            found[entry] = messages
    return found


def save(tx: Tx, conversation: str, checkpoint: CheckpointTuple | None) -> None:
    """Raises Unreadable."""
    checkpoints.replace(tx, conversation, checkpoint if messages_in(checkpoint) else None)


def revise(tx: Tx, conversation: str, changes: Sequence[BaseMessage], *, is_visible: bool = True) -> None:
    """Replaces or removes messages that `held` has just shown. A visible change can cancel an approval."""
    if changes and is_visible:
        _apply(tx, conversation, open_stored(tx, conversation), changes)
    elif changes:
        save(tx, conversation, updated(conversation, open_stored(tx, conversation), changes))


def clean(tx: Tx, conversation_id: str) -> None:
    """Removes what the ledger has given up. A running turn does that itself when it ends."""
    conversation = conversations.find(tx, conversation_id)
    if conversation is None or not conversation.dirty or conversation.busy:
        return
    with suppress(Unreadable):  # text in damaged pages cannot be deleted, so the conversation stays dirty
        _remove_given_up(tx, conversation.id)
        conversations.change(tx, conversation.id, dirty=False)


async def clean_all(store: Store) -> None:
    dirty = await store.read(conversations.dirty)
    for start in range(0, len(dirty), CLEANED_PER_COMMIT):
        portion = dirty[start : start + CLEANED_PER_COMMIT]
        await asyncio.gather(*(store.write(clean, conversation.id) for conversation in portion))


def _remove_given_up(tx: Tx, conversation: str) -> None:
    try:
        checkpoint = open_stored(tx, conversation)
    except Unreadable:
        _give_up(tx, conversation)
        save(tx, conversation, None)
        return
    messages = messages_in(checkpoint)
    permitted = {message.id: message for message in _permitted(tx, conversation, messages)}
    changes = [
        permitted.get(message.id) or RemoveMessage(str(message.id))
        for message in messages
        if permitted.get(message.id) is not message
    ]
    if changes:
        _apply(tx, conversation, checkpoint, changes)


def _give_up(tx: Tx, conversation: str) -> None:
    ledger.change(tx, ledger.in_conversation(tx, conversation, "stored"), state="trimmed")
    conversations.change(tx, conversation, dirty=True)
    approvals.cancel(tx, approvals.unfinished(tx, conversation), Outcome.MEMORY_CHANGED)


def _apply(
    tx: Tx, conversation: str, checkpoint: CheckpointTuple | None, changes: Sequence[BaseMessage]
) -> None:
    changed = {unit_of(message) for message in changes}
    undermined = [a for a in approvals.unfinished(tx, conversation) if _undermines(tx, changed, a)]
    approvals.cancel(tx, undermined, Outcome.MEMORY_CHANGED)
    save(tx, conversation, updated(conversation, checkpoint, changes))


def _undermines(tx: Tx, changed: Iterable[Unit], request: approvals.Approval) -> bool:
    """Whether its own turn has changed, or an earlier message has in any way other than being trimmed."""
    earlier = (unit for unit in changed if float(unit.ts) <= float(request.question))
    entries = (ledger.find(tx, request.channel, *unit) for unit in earlier)
    return any(entry and (entry.ts == request.question or entry.state != "trimmed") for entry in entries)


def _permitted(tx: Tx, conversation: str, messages: Sequence[BaseMessage]) -> list[BaseMessage]:
    stored = {
        Unit(entry.ts, entry.kind): entry for entry in ledger.in_conversation(tx, conversation, "stored")
    }
    readable: set[tuple[str, ...]] = {()}  # what `attached` gives for a message that is no attachment
    if any(map(attached, messages)):
        # An edit removes the copies that it outdates by itself, so here no revision counts as old.
        sources = {read.source._replace(revision="inf") for read in reads.by(tx, conversation)}
        readable |= {(source.kind, source.id) for source in sources - gate.refused(tx, sources)}
    permitted: list[BaseMessage] = []
    for unit, parts in by_unit(messages).items():
        if entry := stored.get(unit):
            kept = [part for part in parts if {attached(part), copy_of(part)} <= readable]
            permitted += kept if entry.keeps_tools else _without_tools(kept)
    return permitted


def _without_tools(answer: Sequence[BaseMessage]) -> list[BaseMessage]:
    # `exclude_tool_calls` drops a calling message whole, along with any words that people saw in it.
    plain = {message.id for message in filter_messages(answer, exclude_tool_calls=True)}
    return [
        message if message.id in plain else AIMessage(message.content, id=message.id)
        for message in answer
        if message.id in plain or (message.type == "ai" and message.text)
    ]
