"""Retires a channel's dormant threads in bulk. Most of an old channel is ids that lead to no text."""

from sqlalchemy import Column, ColumnElement, delete, exists, select, tuple_, union, update

from storage.schema import conversations, messages, reads
from storage.tables.bans import ANYWHERE
from storage.transaction import Tx

c, m, r = conversations.c, messages.c, reads.c


def retire(tx: Tx, channel: str) -> None:
    """Only for a channel that is being forgotten whole. The threads that it leaves must still be traced."""
    held = messages.alias().c
    awake = union(
        select(held.channel, held.thread).where(
            *_in(held.channel, channel), held.state.in_(("waiting", "stored"))
        ),
        select(c.channel, c.thread).where(c.running > 0),
    )
    tx.connection.execute(
        delete(reads).where(*_in(r.channel, channel), tuple_(r.channel, r.thread).not_in(awake))
    )
    is_read = exists().where(r.source_channel == m.channel, r.source_thread == m.thread)
    dormant = (*_in(m.channel, channel), ~m.traced, tuple_(m.channel, m.thread).not_in(awake), ~is_read)
    tx.connection.execute(update(messages).where(*dormant).values(state="erased", traced=True))


def _in(column: Column[str], channel: str) -> list[ColumnElement[bool]]:
    return [] if channel == ANYWHERE else [column == channel]
