"""Tokenising and ranking with FTS5, in memory only, so that neither text nor query reaches a file."""

import re
import sqlite3
import unicodedata
from collections.abc import Sequence

# Thai, Lao, Burmese, Khmer, kana, Han and Hangul: scripts where spaces do not set words apart.
_HAN = "\u3005\u3400-\u9fff\uf900-\ufaff\U00020000-\U000323af"
_UNSPACED = re.compile(
    f"[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3041-\u30fa\u30fc-\u30ff\uac00-\ud7af{_HAN}]+"
)
_WORD_BY_ITSELF = re.compile(f"[\uac00-\ud7af{_HAN}]")
# Soft hyphens, joiners, emoji selectors, and the vowel marks that Hebrew and Arabic usually go without.
# Also halves of surrogate pairs, which SQLite refuses.
_OPTIONAL = re.compile(
    "[\u00ad\u200c\u200d\ufe0f\u0591-\u05bd\u05bf\u05c1\u05c2\u05c7\u0640\u064b-\u0652\ud800-\udfff]"
)
# Ranking takes time for each match, so about this many are ranked: those with the query's rarest terms.
_CANDIDATES = 4000


def connect(columns: str) -> sqlite3.Connection:
    """A database with the FTS5 table `terms`, whose columns are to be filled through `indexed`."""
    db = sqlite3.connect(":memory:", check_same_thread=False)
    db.executescript(
        f"""
        PRAGMA temp_store = MEMORY;
        PRAGMA secure_delete = ON;
        CREATE VIRTUAL TABLE terms USING fts5(
            {columns}, tokenize = "porter unicode61 remove_diacritics 2 categories 'L* N* M*'"
        );
        """
    )
    return db


def indexed(text: str) -> str:
    """Unspaced text is indexed as its characters and their pairs, which needs no dictionary."""
    if text.isascii():
        return text  # the tokenizer folds its case
    return _UNSPACED.sub(lambda run: f" {' '.join([*run[0], *_pairs(run[0])])} ", _folded(text))


def query_terms(query: str) -> list[str]:
    """The query is plain words: FTS5 operators in it have no effect."""

    def split(run: re.Match[str]) -> str:
        return f" {' '.join([*(_pairs(run[0]) or [run[0]]), *_WORD_BY_ITSELF.findall(run[0])])} "

    words = "".join(letter if unicodedata.category(letter)[0] in "LNM" else " " for letter in _folded(query))
    return list(dict.fromkeys(_UNSPACED.sub(split, words).split()))


def best_rows(
    db: sqlite3.Connection,
    terms: Sequence[str],
    weights: Sequence[float],
    limit: int,
    *,
    bonus: Sequence[str] = (),
    enough: int = 1,
    highest_rows_only: bool = False,
) -> dict[int, float]:
    """The BM25 scores of the best rows that hold any of the terms, best first. `weights` go by column.

    `bonus` terms add to a score but make no match. If there are `enough` matches, so many are ranked.
    `highest_rows_only` bounds the time even if the rarest term is common, by passing over the lowest rows.
    """
    counts = {term: count for term in terms if (count := _count(db, term))}
    if not counts:
        return {}
    rarest, matches = list[str](), 0
    for term in sorted(counts, key=counts.__getitem__):
        if matches >= enough and matches + counts[term] > _CANDIDATES:
            break
        matches += counts[term]
        rarest.append(term)
    # BM25 gives no weight to a term that is in half of the rows, and those take the longest.
    [(total,)] = db.execute("SELECT count(*) FROM terms_docsize")
    scored = [term for term in counts if term in rarest or counts[term] <= total / 2]
    rows = db.execute(
        f"""
        SELECT * FROM (
            SELECT rowid, -bm25(terms, {", ".join("?" * len(weights))}) AS score FROM terms
            WHERE terms MATCH ? ORDER BY rowid DESC LIMIT ?
        ) ORDER BY score DESC LIMIT ?
        """,
        (
            *weights,
            f"({_any_of(rarest)}) AND ({_any_of([*scored, *bonus])})",
            _CANDIDATES if highest_rows_only else -1,
            limit,
        ),
    )
    return dict(rows)


def _count(db: sqlite3.Connection, term: str) -> int:
    return int(db.execute("SELECT count(*) FROM terms WHERE terms MATCH ?", (_any_of([term]),)).fetchone()[0])


def _any_of(terms: Sequence[str]) -> str:
    return " OR ".join(f'"{term}"' for term in terms)


def _folded(text: str) -> str:
    return _OPTIONAL.sub("", unicodedata.normalize("NFKC", text).casefold())


def _pairs(run: str) -> list[str]:
    return [run[at : at + 2] for at in range(len(run) - 1)]
