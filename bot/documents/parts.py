"""Divides a file's text into the parts that `open_file` gives.

Parts lie on a fixed grid, so that the beginning of a text is enough to say which part comes after it.
"""

from collections.abc import Sequence
from typing import NamedTuple

from bot.documents.content import MAX_CHARACTERS, Document, line_end

MOST_CHARACTERS = 10_000  # with the line that a part begins with and its heading, it fits in a tool's result
LEAST_CHARACTERS = 250


class Part(NamedTuple):
    text: str
    places: Sequence[str]  # such as "page 3", in order


def part_size(prompt_tokens: int) -> int:
    """Small enough for the prompt even at a token for each character."""
    sizes = (MOST_CHARACTERS, 5000, 2500, 1000, 500)
    return next((size for size in sizes if size <= prompt_tokens // 2), LEAST_CHARACTERS)


def count(document: Document, size: int) -> int:
    return max(-(-len(document.text) // size), 1)


def part(document: Document, size: int, number: int) -> Part:
    """Counted from 1."""
    start, end = (_end(document.text, size, n) for n in (number - 1, number))
    ends = [*(offset for offset, _ in document.places[1:]), len(document.text)]
    places = [
        place
        for (offset, place), until in zip(document.places, ends, strict=False)
        if place and document.text[max(offset, start) : min(until, end)].strip()
    ]
    return Part(document.text[start:end].strip("\n"), list(dict.fromkeys(places)))


def part_after(characters: int, size: int) -> int:
    """The part to go on with after so many. It may repeat some of them, and never skips any."""
    return max(characters, 0) // size + 1


def part_after_stored(characters: int, size: int) -> int:
    """The same for a text that was cut for storing. That cut lies where a part of full size ends."""
    return part_after(MAX_CHARACTERS if size == MOST_CHARACTERS else characters, size)


def _end(text: str, size: int, number: int) -> int:
    return len(text) if number * size >= len(text) else line_end(text, number * size, size // 10)
