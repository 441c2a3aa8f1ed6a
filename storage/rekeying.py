"""Follows a channel whose id Slack has changed."""

from sqlalchemy import Column, delete, exists, update

from storage import schema
from storage.tables import bans, checkpoints, conversations, inbox
from storage.tables.bans import FOREVER, Ban
from storage.tables.conversations import Thread
from storage.transaction import Tx


def rekey(tx: Tx, old: str, new: str) -> None:
    retired = Ban("channel", old)
    if bans.is_for_good(tx, retired):
        return
    for conversation in conversations.in_channel(tx, old):
        moved = conversation._replace(channel=new)
        if newest := checkpoints.load(tx, conversation.thread_id):
            checkpoints.replace(tx, conversation.thread_id, None)
            checkpoints.replace(tx, moved.thread_id, newest)
        # Events under the new id may have come first, so their turn numbers count.
        early = conversations.find(tx, moved.thread)
        turn = max(conversation.turn, early.turn if early else 0) + 1
        conversations.change(tx, conversation.thread, turn=turn, running=None, has_chatter=True)
        for job in inbox.in_lane(tx, conversation.thread.lane):
            lane = Thread(new, job.root).lane
            inbox.change(tx, job.id, lane=lane)
            tx.woken.add(lane)
    for table in schema.metadata.sorted_tables:
        for name in ("channel", "source_channel"):
            if name in table.c:
                _move(tx, table.c[name], old, new)
    # Late retries and forwarded copies still name the old id, where no ban or edit can be found any more.
    bans.add(tx, retired, FOREVER)
    conversations.note_gap(tx)  # a deletion may have come under the id that memory did not have then
    tx.interrupts = True


def _move(tx: Tx, column: Column[str], old: str, new: str) -> None:
    table = column.table
    if column.primary_key:  # where both ids have a row, the one with the history wins
        twin = table.alias()
        same_key = [twin.c[key.name] == key for key in table.primary_key if key is not column]
        tx.connection.execute(
            delete(table).where(column == new, exists().where(twin.c[column.name] == old, *same_key))
        )
    tx.connection.execute(update(table).where(column == old).values({column.name: new}))
