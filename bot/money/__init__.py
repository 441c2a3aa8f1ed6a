"""Amounts as people write and read them. The settings use this package, so it imports nothing of the bot."""
