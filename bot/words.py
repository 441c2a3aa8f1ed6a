"""Splits text into words, for comparing and searching."""

import re
import unicodedata
from collections.abc import Sequence

_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_WORD = re.compile(rf"(?P<unspaced>[{_UNSPACED}]+)|[^\W_{_UNSPACED}]+")
_SYMBOL = re.compile(r"[^\w'’]")
_CORE = re.compile(r"\w(?:\S*\w)?")  # what stands between two spaces, without the punctuation around it
_SPOKEN = re.compile(r"[^\W_]+(?:'[^\W_]+)*")

_COMMON_WORDS = """
about after again all also and any are back because been before being but can cannot come could day did does
doing don done each even first for from get give going good got had has have hello help her here hers hey him
his how into isn its just know let like look made make many may mean more most much must need new next not
now off okay once one only other our out over please really right said same say see she should some still such
sure take tell than thank thanks that the their them then there these they thing think this those time too two
use used very want was way well were what when where which while who why will with would yes yet you your
"""
_COMMON = frozenset(_COMMON_WORDS.split())


def words_in(text: str) -> set[str]:
    """Scripts that are written without spaces, or glue endings to words, count in pairs of characters."""
    text = _folded(text)
    words = {core for core in _CORE.findall(text) if _SYMBOL.search(core)}  # such as a$b!c or 10.0.0.1
    for match in _WORD.finditer(text):
        run = match[0]
        words |= {run[at : at + 2] for at in range(max(len(run) - 1, 1))} if match["unspaced"] else {run}
    return words


def distinctive(text: str) -> set[str]:
    """Leaves out common English words, and short ones made of Latin letters alone."""
    return {w for w in words_in(text) - _COMMON if len(w) > 2 or not (w.isascii() and w.isalpha())}


def in_order(text: str) -> list[str]:
    """The words as they follow each other, without punctuation. "Don't" is one."""
    return _SPOKEN.findall(_folded(text).replace("’", "'"))


def phrases(words: Sequence[str], length: int) -> set[str]:
    return {" ".join(words[at : at + length]) for at in range(len(words) - length + 1)}


def _folded(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold()
