"""Lays out what `recall` has found, within the size of its result."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from bot.agent.lines import local_time, words_of
from bot.memory.keywords import keywords
from bot.memory.passage import passage
from storage.tables.ledger import Entry

RESULT_CHARACTERS = 2500
BEST_CHARACTERS, HIT_CHARACTERS = 800, 400  # set aside for a long message; it gets more if there is room
LEAST_CHARACTERS = 150  # a passage that would be shorter is not worth its heading
NAME_CHARACTERS = 40
LINKED = 5  # a link is as long as a usual message, so only the best get one

HEADING = "Earlier messages, best match first:"


@dataclass(frozen=True)
class Findings:
    query: str
    timezone: str
    link: Callable[[str, str], str]

    def that_fit(self, found: dict[Entry, str], names: Mapping[str, str]) -> dict[Entry, str]:
        """It runs inside a transaction, so it only counts. `text` shows some of each that it keeps."""
        chosen: dict[Entry, str] = {}
        room = RESULT_CHARACTERS - len(HEADING)
        for entry, text in found.items():
            left = room - len(self._line(len(chosen), entry, names, ""))
            size = len(text if len(text) > BEST_CHARACTERS else _readable(text, names))
            if left >= min(size, LEAST_CHARACTERS):
                room = left - min(size, HIT_CHARACTERS if chosen else BEST_CHARACTERS)
                chosen[entry] = text
        return chosen

    def text(self, hits: Mapping[Entry, str], names: Mapping[str, str]) -> str:
        texts = {entry: _readable(text, names) for entry, text in hits.items()}
        frames = sum(len(self._line(place, entry, names, "")) for place, entry in enumerate(hits))
        sizes = _shares(texts, RESULT_CHARACTERS - len(HEADING) - frames)
        terms = keywords(self.query)
        return HEADING + "".join(
            self._line(place, entry, names, passage(text, terms, sizes[entry]))
            for place, (entry, text) in enumerate(texts.items())
        )

    def _line(self, place: int, entry: Entry, names: Mapping[str, str], text: str) -> str:
        speaker = "You" if entry.kind == "answer" else names.get(entry.author, entry.author)
        link = f", <{self.link(entry.ts, entry.root)}>" if place < LINKED else ""
        return f"\n[{local_time(entry.at, self.timezone)}{link}] {speaker[:NAME_CHARACTERS]}: {text}"


def _readable(text: str, names: Mapping[str, str]) -> str:
    """Further lines are indented, so that none passes for another message."""
    return "\n ".join(filter(None, words_of(text, names).splitlines()))


def _shares(texts: Mapping[Entry, str], room: int) -> dict[Entry, int]:
    """Short texts stay whole, and the long ones share the rest. The first has the larger claim."""
    claims = {entry: HIT_CHARACTERS if place else BEST_CHARACTERS for place, entry in enumerate(texts)}
    sizes: dict[Entry, int] = {}
    for entry in sorted(texts, key=lambda entry: len(texts[entry]) / claims[entry]):
        sizes[entry] = min(len(texts[entry]), room * claims[entry] // sum(claims.values()))
        room -= sizes[entry]
        del claims[entry]
    return sizes
