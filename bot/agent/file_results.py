"""How a part of a file reads as a tool's result, and how forgetting finds it there again."""

import re
from typing import NamedTuple

from langchain_core.messages import BaseMessage

from bot.agent.lines import clip, file_label
from bot.documents import parts
from bot.documents.content import Document
from bot.ports.reading import SharedFile

NOTICE_CHARACTERS = 450
PLACE_CHARACTERS = 50

_PART = re.compile(
    r"(File|Canvas|Email) [^\n]*id (\w+)\)?, (?:part \d+ of \d+|a preview)[^\n]*\n\n(.*)\n\n\[[^\n]*\]",
    re.DOTALL,
)


class OpenedPart(NamedTuple):
    id: str
    is_canvas: bool
    text: str


def heading(file: SharedFile) -> str:
    return f"{file.kind.capitalize()} {file_label(file)}"


def part_result(file: SharedFile, document: Document, size: int, number: int) -> str:
    count = parts.count(document, size)
    text, places = parts.part(document, size, number)
    where = " to ".join(clip(place, PLACE_CHARACTERS) for place in dict.fromkeys([*places[:1], *places[-1:]]))
    which = ", ".join(filter(None, [heading(file), f"part {number} of {count}", where]))
    about = " ".join(f"{which}. {clip(document.notice, NOTICE_CHARACTERS)}".split())
    end = "The rest cannot be read" if document.is_cut else "End of the file"
    return f"{about}\n\n{text}\n\n[{f'It goes on in part {number + 1}' if number < count else end}.]"


def preview_result(file: SharedFile, preview: Document, size: int) -> str:
    """Of a file with tables. One with many sheets has more preview than fits."""
    about = " ".join(f"{heading(file)}, a preview. {clip(preview.notice, NOTICE_CHARACTERS)}".split())
    cut = "The preview is cut here. " if parts.count(preview, size) > 1 else ""
    ending = f"[{cut}To read the file as text, give `part`, from 1 on.]"
    return f"{about}\n\n{parts.part(preview, size, 1).text}\n\n{ending}"


def part_in(message: BaseMessage) -> OpenedPart | None:
    found = _PART.fullmatch(message.text) if message.type == "tool" else None
    return OpenedPart(found[2], found[1] == "Canvas", found[3]) if found else None
