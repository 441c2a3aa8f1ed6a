"""Conversations get ids of their own, jobs a phase and an outcome code, and outages a counter.

A conversation's id is the `thread_id` that its checkpoint already has, so no checkpoint is touched. Each
table that changes is built anew and filled by SQL, so that text keeps its padding and stays the last column.
"""

import json
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

SERIAL = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
ID = "c.team || ':' || c.channel || ':' || c.thread"
WITH_CONVERSATION = "old JOIN conversations c ON c.channel = old.channel AND c.thread = old.thread"
INTERRUPTED = "I was interrupted while running the approved call, so I do not know whether it took effect."


def upgrade() -> None:
    _engage_every_asked_thread()
    # These join the old `conversations`, so they come before it.
    _ledger()
    _notes_and_approvals()
    _inbox()
    _threads_and_conversations()
    op.add_column("replies", sa.Column("is_notice", sa.Boolean(), nullable=False, server_default=sa.false()))
    op.drop_table("gaps")
    op.create_table(
        "gaps",
        _column("last", sa.BigInteger()),
        _column("last_lossy", sa.BigInteger()),
        _column("listening_at", sa.Double()),
        _column("clock_offset", sa.Double()),
    )
    op.execute("INSERT INTO gaps VALUES (1, 1, 0, 0)")
    op.create_table("confirmations", _key("id"), _column("at", sa.Double()))
    if op.get_bind().dialect.name == "postgresql":
        # The lanes have new names. A replica that still holds one under its old name loses it here.
        op.execute("DELETE FROM procrastinate_jobs")


def _engage_every_asked_thread() -> None:
    """A change of channel id could leave questions with no row for their thread. The joins need one."""
    same_thread = "m.channel = conversations.channel AND m.thread = conversations.thread"
    op.execute(
        f"""INSERT INTO conversations
            SELECT m.channel, m.thread, coalesce((SELECT min(team) FROM conversations), ''),
                coalesce(max(m.turn), 0), NULL, '', 1 = 1, 1 = 1, 1 = 1, 1 = 1, 0
            FROM messages m WHERE NOT EXISTS (SELECT 1 FROM conversations WHERE {same_thread})
            GROUP BY m.channel, m.thread"""
    )
    op.execute(
        f"""UPDATE conversations SET engaged = (1 = 1)
            WHERE EXISTS (SELECT 1 FROM messages m WHERE {same_thread})"""
    )


def _ledger() -> None:
    _rebuild(
        "messages",
        f"""SELECT old.channel, ts, kind, old.thread, {ID}, author, at, old.turn, state, traced, keeps_tools,
            revision, 'slack' FROM messages {WITH_CONVERSATION}""",
        *map(_key, ("channel", "ts", "kind")),
        *map(_column, ("thread", "conversation", "author")),
        _column("at", sa.Double()),
        sa.Column("turn", sa.Integer()),
        _column("state"),
        _column("traced", sa.Boolean()),
        _column("keeps_tools", sa.Boolean()),
        *map(_column, ("revision", "origin")),
    )
    op.create_index("messages_author", "messages", ["author", "at"])
    op.create_index("messages_channel", "messages", ["channel", "state", "at"])
    op.create_index("messages_conversation", "messages", ["conversation", "state", "at"])
    op.create_index("messages_thread", "messages", ["channel", "thread"])
    _rebuild(
        "reads",
        f"""SELECT {ID}, source_kind, source_channel, source_id, source_thread, source_author,
            source_revision, old.turn FROM reads {WITH_CONVERSATION}""",
        *map(_key, ("conversation", "source_kind", "source_channel", "source_id")),
        *map(_column, ("source_thread", "source_author", "source_revision")),
        _column("turn", sa.Integer()),
    )
    op.create_index("reads_source", "reads", ["source_channel", "source_id"])
    op.create_index("reads_source_author", "reads", ["source_author"])
    op.create_index("reads_source_thread", "reads", ["source_channel", "source_thread"])


def _notes_and_approvals() -> None:
    _rebuild(
        "notes",
        f"""SELECT id, old.channel, old.thread, ts, author, at, revision, {ID}, text
            FROM notes {WITH_CONVERSATION}""",
        _key("id", SERIAL),
        *map(_column, ("channel", "thread", "ts", "author")),
        _column("at", sa.Double()),
        *map(_column, ("revision", "conversation")),
        _column("text", sa.LargeBinary()),
        serial=True,
    )
    op.create_index("notes_channel", "notes", ["channel", "at"])
    _rebuild(
        "approvals",
        f"""SELECT id, {ID}, old.channel, old.thread, question, asker, asker_team, card, state, expires_at
            FROM approvals {WITH_CONVERSATION}""",
        _key("id"),
        *map(
            _column, ("conversation", "channel", "thread", "question", "asker", "asker_team", "card", "state")
        ),
        _column("expires_at", sa.Double()),
    )
    op.create_index("approvals_conversation", "approvals", ["conversation"])
    op.create_index("approvals_state", "approvals", ["state", "expires_at"])


def _inbox() -> None:
    connection = op.get_bind()
    worded = sa.text("SELECT id, details, closing FROM inbox WHERE closing NOT IN ('', :interrupted)")
    for job, details, closing in connection.execute(worded, {"interrupted": INTERRUPTED}).all():
        details = json.dumps(json.loads(details) | {"facts": {"words": closing}})
        connection.execute(sa.text("UPDATE inbox SET details = :d WHERE id = :id"), {"d": details, "id": job})
    _rebuild(
        "inbox",
        f"""SELECT id, kind, CASE WHEN kind IN ('question', 'decision') THEN {ID} ELSE lane END,
                old.channel, old.thread, ts, at, received_at,
                CASE WHEN NOT begun THEN 'waiting' WHEN closing IS NULL THEN 'thinking' ELSE 'delivering' END,
                CASE WHEN closing = '' THEN 'answered' WHEN closing = '{INTERRUPTED}' THEN 'call_interrupted'
                    WHEN closing IS NOT NULL THEN 'worded' END,
                attempts, 0, stopped, has_enclosures, details, text
            FROM inbox {WITH_CONVERSATION.replace("JOIN", "LEFT JOIN")}""",
        _key("id", SERIAL),
        *map(_column, ("kind", "lane", "channel", "thread", "ts")),
        _column("at", sa.Double()),
        _column("received_at", sa.Double()),
        _column("phase"),
        sa.Column("outcome", sa.String()),
        _column("attempts", sa.Integer()),
        _column("restarts", sa.Integer()),
        _column("stopped", sa.Boolean()),
        _column("has_attachments", sa.Boolean()),
        _column("details"),
        sa.Column("text", sa.LargeBinary()),
        serial=True,
    )
    op.create_index("inbox_lane", "inbox", ["lane", "at"])


def _threads_and_conversations() -> None:
    op.create_table(
        "threads",
        *map(_key, ("channel", "thread")),
        _column("seen_at", sa.Double()),
        sa.Column("conversation", sa.String()),
        _column("speaker"),
        _column("crowded", sa.Boolean()),
        _column("has_chatter", sa.Boolean()),
        _column("follow_ups"),
        _column("stopped_at", sa.Double()),
    )
    op.execute(
        f"""INSERT INTO threads SELECT channel, thread, checked_at, CASE WHEN engaged THEN {ID} END,
            speaker, crowded, has_chatter, '', 0 FROM conversations c"""
    )
    op.create_index("threads_conversation", "threads", ["conversation", "seen_at"])
    _rebuild(
        "conversations",
        f"SELECT {ID}, channel, 0, turn, running, dirty FROM conversations c WHERE engaged",
        _key("id"),
        _column("channel"),
        _column("checked", sa.BigInteger()),
        _column("turn", sa.Integer()),
        sa.Column("running", sa.Integer()),
        _column("dirty", sa.Boolean()),
    )
    op.create_index("conversations_dirty", "conversations", ["dirty"])
    op.create_index("conversations_running", "conversations", ["running"])


def _rebuild(table: str, rows: str, *columns: sa.Column[Any], serial: bool = False) -> None:
    """Replaces a table with one of these columns, filled by the query `rows`."""
    connection, new = op.get_bind(), f"{table}_0002"
    op.create_table(new, *columns, sqlite_autoincrement=serial)
    connection.exec_driver_sql(f"INSERT INTO {new} {rows}")
    # Buttons and replies name ids whose rows are gone, so the counter goes on from where it was.
    if serial and connection.dialect.name == "sqlite":
        op.execute(f"DELETE FROM sqlite_sequence WHERE name = '{new}'")
        op.execute(
            f"INSERT INTO sqlite_sequence SELECT '{new}', seq FROM sqlite_sequence WHERE name = '{table}'"
        )
    elif serial:
        old_ids = connection.scalar(sa.text(f"SELECT pg_get_serial_sequence('{table}', 'id')"))
        op.execute(
            f"SELECT setval(pg_get_serial_sequence('{new}', 'id'), last_value, is_called) FROM {old_ids}"
        )
    op.drop_table(table)
    op.rename_table(new, table)


def _key(name: str, kind: Any = sa.String) -> sa.Column[Any]:
    return sa.Column(name, kind, primary_key=True)


def _column(name: str, kind: Any = sa.String) -> sa.Column[Any]:
    return sa.Column(name, kind, nullable=False)
