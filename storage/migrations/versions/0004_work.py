"""Schedules, preferences, costs, and the files that the bot has sent."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    _costs()
    _add_schedules()
    _add_preferences()
    _add_screens()
    _add_channel_reads()
    _sent_files()
    _add_may_quote()


def _add_may_quote() -> None:
    """Nothing says which edits have passed over the answers that are already trimmed."""
    op.add_column("messages", sa.Column("may_quote", sa.Boolean(), nullable=False, server_default=sa.false()))
    op.execute("UPDATE messages SET may_quote = TRUE WHERE kind = 'answer' AND state = 'trimmed'")


def _add_screens() -> None:
    op.create_table(
        "screens",
        sa.Column("channel", sa.String(), primary_key=True),
        sa.Column("ts", sa.String(), primary_key=True),
        sa.Column("source_channel", sa.String(), nullable=False),
        sa.Column("source_ts", sa.String(), nullable=False),
        sa.Column("at", sa.Double(), nullable=False),
    )
    op.create_index("screens_at", "screens", ["at"])


def _add_channel_reads() -> None:
    op.create_table(
        "channel_reads",
        sa.Column("conversation", sa.String(), primary_key=True),
        sa.Column("source_channel", sa.String(), primary_key=True),
    )
    op.create_index("channel_reads_source", "channel_reads", ["source_channel"])


def _add_preferences() -> None:
    op.create_table(
        "preferences",
        sa.Column("person", sa.String(), primary_key=True),
        sa.Column("at", sa.Double(), nullable=False),
        sa.Column("text", sa.LargeBinary(), nullable=False),
    )
    op.create_table(
        "preference_reads",
        sa.Column("person", sa.String(), primary_key=True),
        sa.Column("conversation", sa.String(), primary_key=True),
        sa.Column("turn", sa.Integer(), nullable=False),
    )


def _costs() -> None:
    """Usage gains its model, which is part of the key. What was used so far has no model and no price."""
    op.add_column("channels", sa.Column("budget_dollars", sa.String()))
    counts = ("input", "output", "cache_read", "cache_write", "estimated", "unpriced")
    op.create_table(
        "usage_0004",
        *(sa.Column(name, sa.String(), primary_key=True) for name in ("channel", "day", "model")),
        sa.Column("turns", sa.Integer(), nullable=False),
        *(sa.Column(f"{name}_tokens", sa.BigInteger(), nullable=False) for name in counts),
        sa.Column("dollars", sa.String(), nullable=False),
    )
    op.execute(
        """INSERT INTO usage_0004
            SELECT channel, day, '', turns, input_tokens, output_tokens, 0, 0, 0,
                input_tokens + output_tokens, '0'
            FROM usage"""
    )
    op.drop_table("usage")
    op.rename_table("usage_0004", "usage")


def _add_schedules() -> None:
    op.create_table(
        "schedules",
        sa.Column("id", sa.String(), primary_key=True),
        sa.Column("channel", sa.String(), nullable=False),
        sa.Column("thread", sa.String(), nullable=False),
        sa.Column("ts", sa.String(), nullable=False),
        sa.Column("owner", sa.String(), nullable=False),
        sa.Column("owner_team", sa.String(), nullable=False),
        sa.Column("at", sa.Double(), nullable=False),
        sa.Column("conversation", sa.String(), nullable=False),
        sa.Column("cron", sa.String(), nullable=False),
        sa.Column("timezone", sa.String(), nullable=False),
        sa.Column("due", sa.Double()),
        sa.Column("is_skipping", sa.Boolean(), nullable=False),
        sa.Column("text", sa.LargeBinary(), nullable=False),
    )
    op.create_index("schedules_channel", "schedules", ["channel", "ts"])
    op.create_index("schedules_due", "schedules", ["due"])


def _sent_files() -> None:
    op.add_column("replies", sa.Column("is_extra", sa.Boolean(), nullable=False, server_default=sa.false()))
    op.create_table(
        "sent_files",
        sa.Column("id", sa.String(), primary_key=True),
        sa.Column("channel", sa.String(), nullable=False),
        sa.Column("thread", sa.String(), nullable=False),
        sa.Column("question", sa.String(), nullable=False),
        sa.Column("job", sa.BigInteger(), nullable=False),
        sa.Column("ts", sa.String(), nullable=False),
        sa.Column("withdrawn", sa.Boolean(), nullable=False),
    )
    op.create_index("sent_files_message", "sent_files", ["channel", "ts"])
    op.create_index("sent_files_thread", "sent_files", ["channel", "thread"])
