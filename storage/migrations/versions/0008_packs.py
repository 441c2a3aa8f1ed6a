"""Packs of the ledger's rows that lead to no text."""

import sqlalchemy as sa
from alembic import op

revision = "0008"
down_revision = "0007"


def upgrade() -> None:
    """The tables start empty, and the trim job fills them."""
    op.create_table(
        "packs",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), primary_key=True),
        sa.Column("newest", sa.Double(), nullable=False),
        sa.Column("contents", sa.String(), nullable=False),
        sa.Column("given_up", sa.String(), nullable=False),
    )
    op.create_index("packs_newest", "packs", ["newest"])
    op.create_table(
        "pack_keys",
        sa.Column("key", sa.BigInteger(), primary_key=True),
        sa.Column("pack", sa.BigInteger(), primary_key=True),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "packed_people",
        sa.Column("person", sa.String(), primary_key=True),
        sa.Column("asked_at", sa.Double(), nullable=False),
        sa.Column("posted_at", sa.Double(), nullable=False),
    )
