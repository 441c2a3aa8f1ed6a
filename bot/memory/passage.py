"""Cuts a long message down to the part that matches a query."""

import re
from collections.abc import Sequence
from contextlib import closing

from storage.message_terms import Document, MessageTerms

GAP = "…"
_WORD = 20  # a cut moves up to so many characters to fall between words


def passage(text: str, terms: Sequence[str], size: int) -> str:
    """At most `size` characters. Without a match, it is the start."""
    if len(text) <= size:
        return text
    room = size - 2 * len(GAP)
    start = max(0, min(_middle_of_match(text, terms, max(room // 3, 1)) - room // 2, len(text) - room))
    end = start + room
    if start > 0:
        start = text.find(" ", start - 1, start + min(_WORD, room // 4)) + 1 or start
    if end < len(text) and (space := text.rfind(" ", end - min(_WORD, room // 4), end + 1)) > 0:
        end = space
    return GAP * (start > 0) + text[start:end] + GAP * (end < len(text))


def _middle_of_match(text: str, terms: Sequence[str], size: int) -> int:
    """The pieces are ranked as messages are, so that a word matches here whenever it does there."""
    pieces = list(re.finditer(rf"(?s).{{1,{size}}}(?:\s|\Z)|.{{{size}}}", text))
    texts = ["", *(piece[0] for piece in pieces), ""]
    documents = {n: Document("", texts[n + 1], f"{texts[n]} {texts[n + 2]}") for n in range(len(pieces))}
    with closing(MessageTerms()) as index:
        index.change({}, documents)
        return next((sum(pieces[n].span()) // 2 for n in index.best(terms, 1)), 0)
