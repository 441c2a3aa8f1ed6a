"""Each conversation's newest LangGraph checkpoint. No older one is ever kept.

In an encrypted store the saver gets an envelope: a checkpoint whose one value is the real one, sealed whole.
Sealing in the saver's serializer would miss the metadata, and the strings that PostgreSQL's puts into JSONB.
"""

import sqlite3
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from langchain_core.messages import BaseMessage
from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import Checkpoint, CheckpointMetadata, CheckpointTuple, empty_checkpoint
from sqlalchemy import text

from storage.errors import DamageFound, Unreadable
from storage.keyring import PLAIN, key_of
from storage.serializer import MessageSerializer
from storage.tables import texts
from storage.transaction import Tx

UNDECODABLE = (ValueError, LookupError, TypeError, AttributeError, NotImplementedError)
_POSTGRES_CORRUPT = ("XX001", "XX002")
_TABLE, _SEALED = "checkpoints", "sealed"
_SERIALIZER = MessageSerializer()


def config_for(thread_id: str) -> RunnableConfig:
    return {"configurable": {"thread_id": thread_id, "checkpoint_ns": ""}}


def load(tx: Tx, thread_id: str) -> CheckpointTuple | None:
    """Raises Unreadable, or MissingKey."""
    return _decoded(tx, thread_id, lambda found: _well_formed(_opened(tx, thread_id, found)))


def replace(tx: Tx, thread_id: str, newest: CheckpointTuple | None) -> None:
    """Raises Unreadable, and changes nothing, if the old one lies in a damaged part of the database."""
    if newest is None:
        _put(tx, thread_id, None, {})
    elif texts.current_key(tx) == PLAIN:
        _put(tx, thread_id, newest.checkpoint, newest.metadata)
    else:
        _put_sealed(tx, thread_id, _packed(newest))


def thread_ids(tx: Tx) -> list[str]:
    """Of every checkpoint, whatever the ledger says of it."""
    return list(tx.connection.scalars(text("SELECT DISTINCT thread_id FROM checkpoints")))


def seal_anew(tx: Tx, thread_id: str, key_id: str) -> bool:
    """False if it is gone, or sealed with that key already. Raises Unreadable, or MissingKey."""
    try:
        found = _decoded(tx, thread_id, lambda found: found)
        sealed = found and _sealed_in(found)
    except Unreadable:
        if thread_id in tx.damaged or not texts.accepts_plain(tx):
            raise
        _put_sealed(tx, thread_id, _remains(tx, thread_id))  # still damaged, but no longer plain
        return True
    if found is None or (sealed and key_of(sealed) == key_id):
        return False
    if sealed:
        data = texts.unseal(tx, _TABLE, thread_id, sealed)
    else:
        data = _packed(found) if texts.accepts_plain(tx) else None
    if data is None:
        raise Unreadable(thread_id)
    _put_sealed(tx, thread_id, data)
    return True


def _decoded(
    tx: Tx, thread_id: str, finish: Callable[[CheckpointTuple], CheckpointTuple]
) -> CheckpointTuple | None:
    for _ in range(2):  # a failure that does not repeat is no damage
        with suppress(*UNDECODABLE), _watching_for_damage(tx, thread_id):
            found = tx.saver.get_tuple(config_for(thread_id))
            return found and finish(found)
    raise Unreadable(thread_id)


def _sealed_in(found: CheckpointTuple) -> bytes | None:
    try:
        sealed = found.checkpoint["channel_values"].get(_SEALED)
    except UNDECODABLE:
        return None
    return sealed if isinstance(sealed, bytes) else None


def _opened(tx: Tx, thread_id: str, found: CheckpointTuple) -> CheckpointTuple:
    sealed = _sealed_in(found)
    if sealed is None and texts.accepts_plain(tx):
        return found
    checkpoint, metadata = unpacked(tx, thread_id, sealed)
    config = config_for(thread_id)
    config["configurable"]["checkpoint_id"] = checkpoint["id"]
    return CheckpointTuple(config, checkpoint, metadata, pending_writes=[])


def unpacked(tx: Tx, thread_id: str, sealed: bytes | None) -> tuple[Checkpoint, CheckpointMetadata]:
    """What an envelope holds. Raises one of UNDECODABLE, or MissingKey."""
    if (data := sealed and texts.unseal(tx, _TABLE, thread_id, sealed)) is None:
        raise ValueError
    checkpoint, metadata = _SERIALIZER.loads_typed(("msgpack", data))
    return checkpoint, metadata


def _packed(whole: CheckpointTuple) -> bytes:
    return _SERIALIZER.dumps_typed([whole.checkpoint, whole.metadata])[1]


def _remains(tx: Tx, thread_id: str) -> bytes:
    is_sqlite = tx.connection.dialect.name == "sqlite"
    source = "checkpoint FROM checkpoints" if is_sqlite else "blob FROM checkpoint_blobs"
    with _watching_for_damage(tx, thread_id):
        query = text(f"SELECT {source} WHERE thread_id = :thread")
        parts = tx.connection.scalars(query, {"thread": thread_id}).all()
    return b"".join(part.encode() if isinstance(part, str) else part for part in parts if part)


def _put_sealed(tx: Tx, thread_id: str, data: bytes) -> None:
    envelope = empty_checkpoint()
    envelope["channel_values"] = {_SEALED: bytes(texts.seal(tx, _TABLE, thread_id, data))}
    envelope["channel_versions"] = {_SEALED: "1"}
    _put(tx, thread_id, envelope, {})


def _put(tx: Tx, thread_id: str, checkpoint: Checkpoint | None, metadata: CheckpointMetadata) -> None:
    with _watching_for_damage(tx, thread_id):
        tx.saver.delete_thread(thread_id)
        if checkpoint is not None:
            tx.saver.put(config_for(thread_id), checkpoint, metadata, checkpoint["channel_versions"])


def _well_formed(found: CheckpointTuple) -> CheckpointTuple:
    """Damaged bytes can decode without an error, into something that is no message."""
    messages = found.checkpoint["channel_values"].get("messages", ())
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
