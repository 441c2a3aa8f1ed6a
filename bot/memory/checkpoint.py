"""Reads and changes what a conversation's checkpoint holds. The ledger decides; the checkpoint follows."""

from collections.abc import Iterable, Sequence

from langchain_core.messages import AIMessage, BaseMessage, RemoveMessage, filter_messages
from langgraph.checkpoint.base import CheckpointTuple

from bot.agent.graph import graph_on
from bot.agent.messages import Unit, by_unit, enclosed
from bot.memory import gate
from bot.turns import approvals
from storage.tables import checkpoints, conversations, ledger, reads
from storage.tables.conversations import Conversation, Thread
from storage.tables.ledger import Entry
from storage.transaction import Tx


def messages_in(checkpoint: CheckpointTuple | None) -> list[BaseMessage]:
    return list(checkpoint.checkpoint["channel_values"].get("messages", ())) if checkpoint else []


def held(tx: Tx, conversation: Conversation) -> dict[Unit, list[BaseMessage]]:
    """The conversation as it may be read now, even if a removal has yet to reach its checkpoint."""
    messages = messages_in(checkpoints.load(tx, conversation.thread_id))
    return by_unit(_permitted(tx, conversation.thread, messages) if conversation.dirty else messages)


def load(tx: Tx, entries: Iterable[Entry]) -> dict[Entry, list[BaseMessage]]:
    """The messages of those entries that are stored, in the entries' order."""
    threads: dict[Thread, dict[Unit, list[BaseMessage]]] = {}
    found = {}
    for entry in entries:
        if entry.state != "stored":
            continue
        if entry.thread not in threads:
            threads[entry.thread] = held(tx, conversations.get(tx, entry.thread))
        if messages := threads[entry.thread].get(Unit(entry.ts, entry.kind)):
            found[entry] = messages
    return found


def clean(tx: Tx, thread: Thread) -> None:
    """Removes what the ledger has given up. A running turn does that itself when it ends."""
    conversation = conversations.find(tx, thread)
    if conversation is None or not conversation.dirty or conversation.busy:
        return
    checkpoint = checkpoints.load(tx, conversation.thread_id)
    messages = messages_in(checkpoint)
    permitted = {message.id: message for message in _permitted(tx, thread, messages)}
    changes = [
        permitted.get(message.id) or RemoveMessage(str(message.id))
        for message in messages
        if permitted.get(message.id) is not message
    ]
    _apply(tx, conversation, checkpoint, changes)
    if checkpoint is None:  # it may be damaged rather than absent
        save(tx, conversation, None)
    conversations.change(tx, thread, dirty=False)


def revise(tx: Tx, conversation: Conversation, changes: Sequence[BaseMessage]) -> None:
    _apply(tx, conversation, checkpoints.load(tx, conversation.thread_id), changes)


def updated(
    checkpoint: CheckpointTuple | None, thread_id: str, changes: Sequence[BaseMessage]
) -> CheckpointTuple | None:
    """The checkpoint with messages added, replaced or removed by LangGraph's reducer."""
    if not changes:
        return checkpoint
    draft = checkpoints.RunSaver(checkpoint)
    graph_on(draft).update_state(checkpoints.config_for(thread_id), {"messages": changes}, "delete_messages")
    return draft.newest


def save(tx: Tx, conversation: Conversation, checkpoint: CheckpointTuple | None) -> None:
    checkpoints.replace(tx, conversation.thread_id, checkpoint if messages_in(checkpoint) else None)


def _apply(
    tx: Tx, conversation: Conversation, checkpoint: CheckpointTuple | None, changes: Sequence[BaseMessage]
) -> None:
    if changes:
        approvals.cancel(tx, conversation.thread, approvals.MEMORY_CHANGED)  # any update clears an interrupt
        save(tx, conversation, updated(checkpoint, conversation.thread_id, changes))


def _permitted(tx: Tx, thread: Thread, messages: Sequence[BaseMessage]) -> list[BaseMessage]:
    stored = {Unit(entry.ts, entry.kind): entry for entry in ledger.in_thread(tx, thread, "stored")}
    readable: set[tuple[str, ...]] = {()}
    if any(map(enclosed, messages)):
        sources = {read.source._replace(revision="inf") for read in reads.by(tx, thread)}
        readable |= {(source.kind, source.id) for source in sources - gate.refused(tx, sources)}
    permitted: list[BaseMessage] = []
    for unit, parts in by_unit(messages).items():
        if entry := stored.get(unit):
            kept = [part for part in parts if enclosed(part) in readable]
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
