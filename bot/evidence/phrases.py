"""Words to look for, and the one way in which they and the searched text are made comparable.

Every rule here makes more things equal, since a false "not found" is the worse mistake.
"""

import json
import re
import unicodedata
from collections.abc import Collection, Mapping

# Slack's emphasis, which is lost when a message is copied, and characters that nobody sees.
_IGNORED = re.compile("[\0*_~`\u00ad\u0307\u200b-\u200f\u2060\ufe0f\ufeff]")
_LOOKALIKES = {"\u2018": "'", "\u2019": "'", "\u201c": '"', "\u201d": '"', "\u0131": "i"}
_ENTITIES = {"&lt;": "<", "&gt;": ">", "&amp;": "&"}
_ESCAPES = re.compile(r'(?>(?:\\(?:u[0-9a-fA-F]{4}|["\\/nrt]))+)')
_SHORT = 5  # bytes; ids and ciphertext can hold such a run by chance
_LONGEST_SPELLING = 16  # bytes of one character: a surrogate pair, escaped twice


class Phrases:
    def __init__(self, spellings: Mapping[int, Collection[str]]) -> None:
        """Each is known by its line number, so that no report need quote it."""
        self._forms = {
            line: {form.strip() for each in given for form in _forms(each)} - {""}
            for line, given in spellings.items()
        }
        longest = max(len(json.dumps(each)) for given in spellings.values() for each in given)
        self.reach = 2 * longest + _LONGEST_SPELLING  # no match is longer than so many bytes

    @property
    def lines(self) -> list[int]:
        return list(self._forms)

    @property
    def empty(self) -> list[int]:
        """The lines of which nothing is left to look for."""
        return [line for line, forms in self._forms.items() if not forms]

    @property
    def short(self) -> list[int]:
        return [line for line, forms in self._forms.items() if any(len(f.encode()) <= _SHORT for f in forms)]

    def in_text(self, text: str) -> set[int]:
        searched = _forms(text)
        return {line for line, forms in self._forms.items() if any(f in s for f in forms for s in searched)}

    def in_bytes(self, data: bytes) -> set[int]:
        return self.in_text(data.replace(b"\0", b"").decode(errors="replace"))


def _forms(text: str) -> set[str]:
    """As it stands too, since a backslash may be no escape. JSON can lie inside JSON."""
    once = _unescaped(text)
    return set(map(_folded, {text, once, _unescaped(once)}))


def _unescaped(text: str) -> str:
    text = _ESCAPES.sub(lambda escapes: json.loads(f'"{escapes[0]}"'), text)
    for entity, character in _ENTITIES.items():
        text = text.replace(entity, character)
    return text


def _folded(text: str) -> str:
    # Decomposed, or a stray byte after the words could merge with their last letter.
    text = _IGNORED.sub("", unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", text).casefold()))
    for lookalike, plain in _LOOKALIKES.items():
        text = text.replace(lookalike, plain)
    return " ".join(text.split())
