"""The knowledge base's full-text index."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass

from storage import fulltext
from storage.fulltext import indexed

_WEIGHTS = (3, 1)  # of the title and the body
_SCHEMA = """
CREATE TABLE passages (
    id INTEGER PRIMARY KEY, path TEXT NOT NULL, place TEXT NOT NULL, text TEXT NOT NULL, url TEXT NOT NULL
);
CREATE INDEX passages_by_path ON passages (path);
"""


@dataclass(frozen=True)
class Passage:
    path: str
    place: str  # a heading or a page; may be empty
    text: str
    url: str = ""  # where people can open the document


class KnowledgeIndex:
    """Safe to call from any thread."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._db = fulltext.connect("title, body")
        self._db.executescript(_SCHEMA)

    def close(self) -> None:
        with self._lock:
            self._db.close()

    def replace(self, path: str, passages: Sequence[Passage]) -> None:
        """Swap all of a file's passages at once. With none, the file is removed."""
        rows = [(p, indexed(f"{path.rpartition('.')[0]} {p.place}"), indexed(p.text)) for p in passages]
        with self._lock, self._db as db:
            db.execute("DELETE FROM terms WHERE rowid IN (SELECT id FROM passages WHERE path = ?)", (path,))
            db.execute("DELETE FROM passages WHERE path = ?", (path,))
            for passage, title, body in rows:
                row = db.execute(
                    "INSERT INTO passages (path, place, text, url) VALUES (?, ?, ?, ?)",
                    (path, passage.place, passage.text, passage.url),
                ).lastrowid
                db.execute("INSERT INTO terms (rowid, title, body) VALUES (?, ?, ?)", (row, title, body))

    def search(self, query: str, limit: int) -> list[Passage]:
        """The best passages by BM25."""
        with self._lock:
            scores = fulltext.best_rows(self._db, fulltext.query_terms(query), _WEIGHTS, limit)
            found = {row: self._passage(row) for row in scores}
        return [found[row] for row in sorted(found, key=lambda row: (-scores[row], found[row].path))]

    def _passage(self, row: int) -> Passage:
        return Passage(
            *self._db.execute("SELECT path, place, text, url FROM passages WHERE id = ?", (row,)).fetchone()
        )
