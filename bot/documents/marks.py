"""Writes as plain text the formatting that changes what words mean, in the same way for every format.

A reader wraps each run of text in its marks, and calls `written` on the whole. Files split a word into
runs anywhere, so only then can neighbouring runs be joined.
"""

import re
from enum import Enum

_SUBSCRIPTS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")  # a search for CO2 still finds CO₂
_HARMLESS = re.compile(r"st|nd|rd|th|[®™©℠*†‡°]+")  # these read the same on the line


class Mark(Enum):
    """Each opens and closes with a code that Unicode keeps for a program's own use. Innermost first."""

    RAISED = "\ufdd0\ufdd1"
    LOWERED = "\ufdd2\ufdd3"
    STRUCK = "\ufdd4\ufdd5"
    HIDDEN = "\ufdd6\ufdd7"


AS_ABOVE = "(as above)"  # for a cell that is merged with the one over it
SHIFTS = {"superscript": Mark.RAISED, "subscript": Mark.LOWERED}

_ANY = re.compile("[\ufdd0-\ufdd7]")
_SPANS = {mark: re.compile("{0}([^{0}{1}]*){1}".format(*mark.value)) for mark in Mark}


def marked(text: str, *marks: Mark | None) -> str:
    for mark in Mark:
        if text and mark in marks:
            text = mark.value[0] + re.sub(f"[{mark.value}]", "", text) + mark.value[1]
    return text


def written(text: str) -> str:
    if not _ANY.search(text):
        return text
    for mark in reversed(Mark):
        text = text.replace(mark.value[::-1], "")
    for span in _SPANS.values():
        text = span.sub(_spelled, text)
    return _ANY.sub("", text)


def linked(label: str, address: str) -> str:
    words = label.strip()
    if not words or not address or address.removeprefix("mailto:").rstrip("/") == words.rstrip("/"):
        return label
    return label.replace(words, f"[{words}]({address})", 1)


def across(cell: str, columns: int) -> str:
    """Without it, the cells that a merged one covers would seem empty."""
    return f"{cell.strip()} (across {columns} columns)" if columns > 1 and cell.strip() else cell


def table_row(cells: list[str]) -> str:
    texts = (cell.strip().replace("|", "\\|").replace("\n", "<br>") for cell in cells)
    return f"| {' | '.join(texts)} |"


def _spelled(span: re.Match[str]) -> str:
    if not (words := span[1].strip()):
        return span[1]
    match next(mark for mark in Mark if span[0][0] in mark.value):
        case Mark.RAISED if _HARMLESS.fullmatch(words):
            spelling = words
        case Mark.RAISED:
            runs_on = span[1].endswith(words) and span.string[span.end() : span.end() + 1].isalnum()
            spelling = f"^{words}" if words.isdecimal() and not runs_on else f"^({words})"
        case Mark.LOWERED:
            spelling = words.translate(_SUBSCRIPTS) if words.isdecimal() else f"_({words})"
        case Mark.STRUCK:
            spelling = f"~~{words}~~"
        case Mark.HIDDEN:
            spelling = f"[Hidden: {words}]"
    return span[1].replace(words, spelling, 1)
