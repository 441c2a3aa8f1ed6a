"""Each conversation's newest LangGraph checkpoint. No older one is ever kept."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from langchain_core.messages import BaseMessage
from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import (
    CheckpointTuple,
)

from storage.errors import DamageFound, Unreadable
from storage.transaction import Tx

_UNDECODABLE = (ValueError, LookupError, TypeError, AttributeError, NotImplementedError)
_POSTGRES_CORRUPT = ("XX001", "XX002")


def config_for(thread_id: str) -> RunnableConfig:
    return {"configurable": {"thread_id": thread_id, "checkpoint_ns": ""}}


def load(tx: Tx, thread_id: str) -> CheckpointTuple | None:
    """Raises Unreadable."""
    for _ in range(2):  # a failure that does not repeat is no damage
        with suppress(*_UNDECODABLE), _watching_for_damage(tx, thread_id):
            return _well_formed(tx.saver.get_tuple(config_for(thread_id)))
    raise Unreadable(thread_id)


def replace(tx: Tx, thread_id: str, newest: CheckpointTuple | None) -> None:
    """Raises Unreadable, and changes nothing, if the old one lies in a damaged part of the database."""
    with _watching_for_damage(tx, thread_id):
        tx.saver.delete_thread(thread_id)
        if newest is not None:
            checkpoint = newest.checkpoint
            tx.saver.put(config_for(thread_id), checkpoint, newest.metadata, checkpoint["channel_versions"])


def _well_formed(found: CheckpointTuple | None) -> CheckpointTuple | None:
    """Damaged bytes can decode without an error, into something that is no message."""
    messages = found.checkpoint["channel_values"].get("messages", ()) if found else ()
    if not all(isinstance(message, BaseMessage) and "/" in str(message.id) for message in messages):
        raise ValueError
    return found


@contextmanager
def _watching_for_damage(tx: Tx, thread_id: str) -> Iterator[None]:
    if thread_id in tx.damaged:
        raise Unreadable(thread_id)
    try:
        yield
    except Exception as error:
        in_sqlite = getattr(error, "sqlite_errorcode", 0) & 0xFF == sqlite3.SQLITE_CORRUPT
        if in_sqlite or getattr(error, "sqlstate", "") in _POSTGRES_CORRUPT:
            raise DamageFound(thread_id) from None
        raise
