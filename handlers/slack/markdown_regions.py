"""Where the code blocks and tables of a Markdown text lie."""

import re
from dataclasses import dataclass
from itertools import accumulate

from markdown_it import MarkdownIt

_PARSER = MarkdownIt("commonmark", {"html": False}).enable("table").disable("inline")


@dataclass(frozen=True)
class Region:
    start: int
    body: int  # where the opening fence or the table's header ends
    foot: int  # where the closing fence starts; equal to `end` if there is none
    end: int  # greater than the text's length if the region reaches the end, since it may still grow
    closing: str  # the line that would close a code block; empty for a table


def regions(text: str) -> list[Region]:
    if "```" not in text and "~~~" not in text and "|" not in text:
        return []
    lines = text.split("\n")
    starts = [0, *accumulate(len(line) + 1 for line in lines)]
    found = []
    for token in _PARSER.parse(text.replace("\r", " ")):
        if not token.map or token.type not in ("fence", "table_open"):
            continue
        first, last = token.map
        end = starts[last] if starts[last] < len(text) else len(text) + 1
        if token.type == "table_open":
            found.append(Region(starts[first], starts[first + 2], end, end, ""))
            continue
        closing = re.sub(r"[^>\s]", " ", lines[first].partition(token.markup)[0]) + token.markup
        # A last line that looks like a fence is still code if the parser counts it as content.
        code_lines = len(token.content.removesuffix("\n").split("\n")) if token.content else 0
        closed = last - 1 > first + code_lines and re.fullmatch(rf"[\s>]*{token.markup}+\s*", lines[last - 1])
        found.append(
            Region(starts[first], starts[first + 1], starts[last - 1] if closed else end, end, closing)
        )
    return found
