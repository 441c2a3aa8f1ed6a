"""The knowledge base's full-text index. It lives in memory only, so that no query reaches a file."""

import re
import sqlite3
import threading
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass

# Thai, Lao, Burmese, Khmer, kana, Han and Hangul: scripts where spaces do not set words apart.
_HAN = "\u3005\u3400-\u9fff\uf900-\ufaff\U00020000-\U000323af"
_UNSPACED = re.compile(
    f"[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3041-\u30fa\u30fc-\u30ff\uac00-\ud7af{_HAN}]+"
)
_WORD_BY_ITSELF = re.compile(f"[\uac00-\ud7af{_HAN}]")
# Soft hyphens, joiners, emoji selectors, and the vowel marks that Hebrew and Arabic usually go without.
_OPTIONAL = re.compile("[\u00ad\u200c\u200d\ufe0f\u0591-\u05bd\u05bf\u05c1\u05c2\u05c7\u0640\u064b-\u0652]")
# Ranking takes time for each match, so about this many are ranked: those with the query's rarest terms.
_CANDIDATES = 4000

_SCHEMA = """
PRAGMA temp_store = MEMORY;
CREATE TABLE passages (id INTEGER PRIMARY KEY, path TEXT NOT NULL, place TEXT NOT NULL, text TEXT NOT NULL);
CREATE INDEX passages_by_path ON passages (path);
CREATE VIRTUAL TABLE terms USING fts5(
    title, body, tokenize = "porter unicode61 remove_diacritics 2 categories 'L* N* M*'"
);
"""


@dataclass(frozen=True)
class Passage:
    path: str
    place: str  # a heading or a page; may be empty
    text: str


class KnowledgeIndex:
    """Safe to call from any thread."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._db = sqlite3.connect(":memory:", check_same_thread=False)
        self._db.executescript(_SCHEMA)

    def close(self) -> None:
        with self._lock:
            self._db.close()

    def replace(self, path: str, passages: Sequence[Passage]) -> None:
        """Swap all of a file's passages at once. With none, the file is removed."""
        rows = [(p, _indexed(f"{path.rpartition('.')[0]} {p.place}"), _indexed(p.text)) for p in passages]
        with self._lock, self._db as db:
            db.execute("DELETE FROM terms WHERE rowid IN (SELECT id FROM passages WHERE path = ?)", (path,))
            db.execute("DELETE FROM passages WHERE path = ?", (path,))
            for passage, title, body in rows:
                row = db.execute(
                    "INSERT INTO passages (path, place, text) VALUES (?, ?, ?)",
                    (path, passage.place, passage.text),
                ).lastrowid
                db.execute("INSERT INTO terms (rowid, title, body) VALUES (?, ?, ?)", (row, title, body))

    def search(self, query: str, limit: int) -> list[Passage]:
        """The best passages by BM25. The query is plain words: FTS5 operators in it have no effect."""
        terms = [f'"{term}"' for term in _query_terms(query)]
        with self._lock:
            counts = {term: count for term in terms if (count := self._count(term))}
            if not counts:
                return []
            rarest, matches = list[str](), 0
            for term in sorted(counts, key=counts.__getitem__):
                matches += counts[term]
                if rarest and matches > _CANDIDATES:
                    break
                rarest.append(term)
            rows = self._db.execute(
                """
                SELECT path, place, text FROM passages JOIN (
                    SELECT rowid AS id, bm25(terms, 3, 1) AS score FROM terms WHERE terms MATCH ?
                    ORDER BY score LIMIT ?
                ) USING (id) ORDER BY score, path
                """,
                (f"({' OR '.join(rarest)}) AND ({' OR '.join(counts)})", limit),
            )
            return [Passage(*row) for row in rows]

    def _count(self, term: str) -> int:
        return int(self._db.execute("SELECT count(*) FROM terms WHERE terms MATCH ?", (term,)).fetchone()[0])


def _folded(text: str) -> str:
    return _OPTIONAL.sub("", unicodedata.normalize("NFKC", text).casefold())


def _pairs(run: str) -> list[str]:
    return [run[at : at + 2] for at in range(len(run) - 1)]


def _indexed(text: str) -> str:
    """Unspaced text is indexed as its characters and their pairs, which needs no dictionary."""
    return _UNSPACED.sub(lambda run: f" {' '.join([*run[0], *_pairs(run[0])])} ", _folded(text))


def _query_terms(query: str) -> list[str]:
    def split(run: re.Match[str]) -> str:
        return f" {' '.join([*(_pairs(run[0]) or [run[0]]), *_WORD_BY_ITSELF.findall(run[0])])} "

    words = "".join(letter if unicodedata.category(letter)[0] in "LNM" else " " for letter in _folded(query))
    return list(dict.fromkeys(_UNSPACED.sub(split, words).split()))
