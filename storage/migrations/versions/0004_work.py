"""Schedules, preferences, costs, and the files that the bot has sent."""

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    pass
