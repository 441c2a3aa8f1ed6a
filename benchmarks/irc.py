"""Reads an IRC log with reply links as threads, and says what a forget must cost in it.

The format is that of Kummerfeld et al., "A Large-Scale Corpus for Conversation Disentanglement", ACL 2019:
a link "a b -" says that line b replies to line a, counted from 0, and "b b -" that it replies to none.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

LOG, LINKS = ".ascii.txt", ".annotation.txt"
DAY_MINUTES = 24 * 60

_SAID = re.compile(r"\[(\d\d):(\d\d)\] <(\S+)> (.*\S.*)")


@dataclass(frozen=True)
class Line:
    number: int
    root: int  # the number of its thread's first line
    second: float  # since the midnight before the first line
    speaker: str
    text: str

    @property
    def is_top_level(self) -> bool:
        return self.number == self.root


def logs_in(folder: Path) -> list[Path]:
    return sorted(path for path in folder.glob(f"*{LOG}") if _links_of(path).exists())


def read(log: Path) -> list[Line]:
    """The annotated lines that someone said. Joins, renames and actions are left out."""
    texts = log.read_text(encoding="utf-8").split("\n")
    links = (link.split() for link in _links_of(log).read_text().splitlines() if link.strip())
    # A Slack message lies in one thread, so a line with several parents follows the latest.
    parents = dict(sorted((int(child), int(parent)) for parent, child, _ in links))
    said = {number: match for number in parents if (match := _SAID.fullmatch(texts[number]))}
    seconds = _seconds([int(match[1]) * 60 + int(match[2]) for match in said.values()])
    lines: list[Line] = []
    roots: dict[int, int] = {}
    for (number, match), second in zip(said.items(), seconds, strict=True):
        # The replies to a line that is not played still share a thread, which the first of them begins.
        roots[number] = roots.setdefault(parents[number], number)
        lines.append(Line(number, roots[number], second, match[3], match[4]))
    return lines


def floor(questions: Sequence[Line]) -> list[int]:
    """For each question, the answers that must go with it: its own, and the later ones in its thread."""
    return [
        sum(other.root == question.root and other.number >= question.number for other in questions)
        for question in questions
    ]


def _links_of(log: Path) -> Path:
    return log.with_name(log.name.removesuffix(LOG) + LINKS)


def _seconds(minutes: Sequence[int]) -> list[float]:
    """A log gives only the minute of the day, so the lines of a minute are spread evenly over it."""
    seconds: list[float] = []
    for minute, lines in groupby(minutes):
        while seconds and minute * 60 < seconds[-1]:
            minute += DAY_MINUTES
        count = len(list(lines))
        seconds += [(minute + place / count) * 60 for place in range(count)]
    return seconds
