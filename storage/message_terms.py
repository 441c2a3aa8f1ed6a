"""A full-text index of messages, each with its speaker and its neighbours' words. It keeps no text."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from storage import fulltext

_WEIGHTS = (1, 1, 0.5)


class Document(NamedTuple):
    speaker: str
    text: str
    neighbours: str


class MessageTerms:
    """For one thread at a time. Among thousands of matches, only the higher row numbers are ranked."""

    def __init__(self) -> None:
        self._db = fulltext.connect(f"{', '.join(Document._fields)}, content = ''")

    def close(self) -> None:
        self._db.close()

    def change(self, removed: Mapping[int, Document], added: Mapping[int, Document]) -> None:
        """By row. A removed document must read exactly as it did when it was added."""
        with self._db as db:
            for command, documents in (("delete", removed), (None, added)):
                db.executemany(
                    "INSERT INTO terms (terms, rowid, speaker, text, neighbours) VALUES (?, ?, ?, ?, ?)",
                    # In order, since FTS5 starts a new segment whenever the row number falls.
                    ((command, row, *map(fulltext.indexed, documents[row])) for row in sorted(documents)),
                )

    def purge(self) -> None:
        """Removed words match nothing, but stay in FTS5's segments until these are merged."""
        with self._db as db:
            db.execute("INSERT INTO terms (terms) VALUES ('optimize')")

    def best(
        self, terms: Sequence[str], limit: int, *, bonus: Sequence[str] = (), enough: int = 1
    ) -> dict[int, float]:
        return fulltext.best_rows(
            self._db, terms, _WEIGHTS, limit, bonus=bonus, enough=enough, highest_rows_only=True
        )
