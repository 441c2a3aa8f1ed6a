"""Splitting a document into passages that are short enough to quote and can be cited."""

import re
from collections.abc import Iterator

from bot.documents.content import Extract

PASSAGE_CHARACTERS = 1200

_HEADING = re.compile(r" {0,3}(#{1,6})[ \t]+(\S.*)")
_UNDERLINE = re.compile(r"(={3,}|-{3,})\s*")
_FENCE = re.compile(r"\s*(`{3,}(?!.*`)|~{3,})")
_FRONT_MATTER = re.compile(r"---[ \t]*\n[\w-]+:|\+\+\+[ \t]*\n")
_BREAKS = ("\n\n", "\n", ". ", "。", " ")


def split_passages(extract: Extract, *, markdown: bool) -> Iterator[tuple[str, str]]:
    """Yields (place, passage). The place is a page, a sheet or the headings above the passage."""
    for place, text in extract.sections:
        for where, section in _by_heading(text) if markdown and not place else [(place, text)]:
            yield from ((where, piece) for piece in _pieces(section) if piece)


def _by_heading(text: str) -> Iterator[tuple[str, str]]:
    trail: dict[int, str] = {}
    section: list[str] = []
    has_body = False
    fence = text[:3] if _FRONT_MATTER.match(text) else ""
    lines = text.split("\n")
    for number, (line, following) in enumerate(zip(lines, [*lines[1:], ""], strict=True)):
        level, title = 0, ""
        if fence:
            fence = "" if number and line.strip().startswith(fence) else fence
        elif opening := _FENCE.match(line):
            fence = opening[1]
        elif heading := _HEADING.match(line):
            level, title = len(heading[1]), re.sub(r" #+$", "", heading[2].strip())
        elif line.strip() and _UNDERLINE.fullmatch(following):
            level, title = 1 if following[0] == "=" else 2, line.strip()
        if level:
            if has_body:  # a heading with no text under it joins the next passage
                yield " > ".join(trail.values()), "\n".join(section)
                section, has_body = [], False
            trail = {above: name for above, name in trail.items() if above < level} | {level: title[:120]}
        elif line.strip() and not _UNDERLINE.fullmatch(line):
            has_body = True
        section.append(line)
    yield " > ".join(trail.values()), "\n".join(section)


def _pieces(text: str) -> Iterator[str]:
    start = 0
    while len(text) - start > PASSAGE_CHARACTERS:
        end = start + PASSAGE_CHARACTERS
        for mark in _BREAKS:
            if (at := text.rfind(mark, start + PASSAGE_CHARACTERS // 2, end)) >= 0:
                end = at + len(mark)
                break
        yield text[start:end].strip()
        start = end
    yield text[start:].strip()
