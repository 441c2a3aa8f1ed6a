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
    end: int
    closing: str  # the line that would close a code block; empty for a table


def regions(text: str) -> list[Region]:
    if "```" not in text and "~~~" not in text and "|" not in text:
        return []
    lines = text.split("\n")
    starts = [0, *accumulate(len(line) + 1 for line in lines)]
    found = []
    for token in _PARSER.parse(text.replace("\r", " ")):
        if token.map and token.type in ("fence", "table_open"):
            first, last = token.map
            if token.type == "fence":
                indent = re.sub(r"[^>\s]", " ", lines[first].partition(token.markup)[0])
                found.append(Region(starts[first], starts[first + 1], starts[last], indent + token.markup))
            else:
                found.append(Region(starts[first], starts[first + 2], starts[last], ""))
    return found
