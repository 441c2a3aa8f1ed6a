"""Reads the operator's settings."""

from bot.settings import Settings


def load_settings() -> Settings:
    return Settings()
