"""Conversations in a DM's main box, requests for a new answer, and the replies that a notice offers."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.create_table(
        "dms",
        sa.Column("channel", sa.String(), primary_key=True),
        sa.Column("conversation", sa.String()),
        sa.Column("since", sa.Double(), nullable=False),
        sa.Column("active_at", sa.Double(), nullable=False),
        sa.Column("heard", sa.BigInteger(), nullable=False),
    )
    # Each thread had a conversation of its own. The main box goes on with the one that was used last.
    op.execute(
        """INSERT INTO dms
            SELECT m.channel, max(m.conversation), max(m.at), max(m.at), 0
            FROM messages m JOIN (
                SELECT channel, max(at) AS at FROM messages WHERE substr(channel, 1, 1) = 'D' GROUP BY channel
            ) newest ON newest.channel = m.channel AND newest.at = m.at
            GROUP BY m.channel"""
    )
    op.create_table(
        "repeats",
        sa.Column("author", sa.String(), nullable=False),
        sa.Column("at", sa.Double(), nullable=False),
    )
    op.add_column(
        "conversations", sa.Column("told_too_long", sa.Boolean(), nullable=False, server_default=sa.false())
    )
    op.create_table(
        "leftover_replies",
        sa.Column("notice", sa.String(), primary_key=True),
        sa.Column("channel", sa.String(), primary_key=True),
        sa.Column("ts", sa.String(), primary_key=True),
        sa.Column("person", sa.String(), nullable=False),
        sa.Column("at", sa.Double(), nullable=False),
        sa.Column("quotes", sa.Boolean(), nullable=False),
    )
    op.create_index("leftover_replies_at", "leftover_replies", ["at"])
