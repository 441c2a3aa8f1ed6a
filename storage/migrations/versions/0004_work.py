"""Schedules, preferences, costs, and the files that the bot has sent."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    _add_preferences()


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
