"""Slack as the bot reads it and writes to it."""
