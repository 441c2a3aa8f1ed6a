"""The default: one process, and one SQLite file in a private folder."""
