"""The words of a query that are worth looking for."""

from bot.words import distinctive
from storage.fulltext import query_terms

MAX_QUERY_CHARACTERS = 200  # each term costs time

# `distinctive` drops all words this short, but CI, QA and db are worth finding.
_SHORT_WORDS = "a am an as at be by d do he i if in is it ll m me my no of on or re s so t to up us ve we"
_SHORT = frozenset(_SHORT_WORDS.split())


def keywords(query: str) -> list[str]:
    """Without common English words, unless it has no others."""
    terms = query_terms(query[:MAX_QUERY_CHARACTERS])
    return [term for term in terms if (distinctive(term) if len(term) > 2 else term not in _SHORT)] or terms
