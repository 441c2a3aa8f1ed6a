"""Finds stored messages through a full-text index in memory, which follows the ledger."""

from bot.memory.search.index import Hit, RecallIndex, open_recall_index

__all__ = ["Hit", "RecallIndex", "open_recall_index"]
