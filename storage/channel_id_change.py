"""Follows a channel whose id Slack has changed."""

from sqlalchemy import Column, delete, exists, func, update

from storage import rows, schema
from storage.outcomes import Outcome
from storage.sources import Thread
from storage.tables import (
    approvals,
    audit,
    bans,
    checkpoints,
    conversations,
    fence,
    gaps,
    ledger,
    texts,
    threads,
)
from storage.tables.bans import FOREVER, Ban
from storage.tables.packs.unpacking import unpack
from storage.transaction import Tx

ID_CHANGED = "channel id changed"  # in the audit log, under the new id and with the old one as its scope


def rekey(tx: Tx, old: str, new: str) -> None:
    """Audited, so that a restore follows it too: later erasures name only the new id."""
    fence.wait(tx)  # a large erasure's plan names channels and conversations
    if move_memory(tx, old, new):
        audit.add(tx, "workspace", new, ID_CHANGED, {}, scope=[f"channel:{old}"])


def move_memory(tx: Tx, old: str, new: str) -> bool:
    """False if that has been done before."""
    retired = Ban("channel", old)
    if bans.reach_of(tx, retired) == FOREVER:
        return False
    unpack(tx, "channel", [(old,), (new,)])
    for known in threads.in_channel(tx, old):
        early = threads.conversation_of(tx, Thread(new, known.root))  # its events may have come first
        if early and known.conversation:
            _merge(tx, early, into=known.conversation)
        threads.change(tx, known.thread, conversation=known.conversation or early, has_chatter=True)
    # A running turn would go on posting to the old id.
    conversations.evict(tx, [c.id for c in conversations.running(tx) if c.channel == old])
    for table in schema.metadata.sorted_tables:
        for name in ("channel", "source_channel"):
            if name in table.c:
                _move(tx, table.c[name], old, new)
    jobs = schema.inbox.c  # these two kinds name channels in their details too
    renamed = func.replace(jobs.details, f'"{old}"', f'"{new}"')
    tx.connection.execute(
        update(schema.inbox).where(jobs.kind.in_(("notice", "withdrawal"))).values(details=renamed)
    )
    # Late retries and forwarded copies still name the old id, where no ban or edit can be found any more.
    bans.add(tx, retired, FOREVER)
    gaps.note(tx, lossy=True)  # a deletion may have come under the id that memory did not have then
    return True


def _merge(tx: Tx, early: str, *, into: str) -> None:
    """The conversation with the history wins. The other's text is dropped, and its jobs and trace move."""
    before = conversations.get(tx, into).turn
    conversations.change(tx, into, turn=before + conversations.get(tx, early).turn + 1)
    for table in (schema.messages, schema.reads):  # its turns came after all of the other's
        tx.connection.execute(
            update(table).where(table.c.conversation == early).values(turn=table.c.turn + before)
        )
    conversations.remove(tx, early)
    ledger.change(tx, ledger.in_conversation(tx, early, "stored"), state="trimmed")
    checkpoints.replace(tx, early, None)
    approvals.cancel(tx, approvals.unfinished(tx, early), Outcome.MEMORY_CHANGED)
    for table in schema.metadata.sorted_tables:
        for name in ("conversation", "lane"):
            if name in table.c:
                _move(tx, table.c[name], early, into)
    tx.woken.add(into)
    tx.interrupts = True


def _move(tx: Tx, column: Column[str], old: str, new: str) -> None:
    table = column.table
    if column.primary_key:  # where both ids have a row, that of the old id wins
        twin = table.alias()
        same_key = [twin.c[key.name] == key for key in table.primary_key if key is not column]
        tx.connection.execute(
            delete(table).where(column == new, exists().where(twin.c[column.name] == old, *same_key))
        )
    moved: dict[str, object] = {column.name: new}
    if column.primary_key and table in texts.TABLES:  # its text is sealed for the old key
        for row in rows.find(tx, table, **{column.name: old}):
            moved["text"] = texts.stored(tx, table, new, texts.shown(tx, table, old, row.text))
    tx.connection.execute(update(table).where(column == old).values(moved))
