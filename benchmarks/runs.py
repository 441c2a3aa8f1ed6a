"""Several runs of each row: taking them, keeping them in a file, and choosing the median."""

import inspect
import json
import re
from collections import Counter, defaultdict
from collections.abc import AsyncGenerator, Awaitable, Callable, Iterable, Sequence
from contextlib import aclosing
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from benchmarks.table import Line, Score

# A function is called for each run. A generator prepares once and yields each run's lines, and ends after
# the first if its figures do not vary.
Row = Callable[[], Awaitable[list[Line]] | AsyncGenerator[list[Line]]]

_NUMBER = re.compile(r"-?\d[\d,]*(?:\.\d+)?")


@dataclass(frozen=True)
class Run:
    row: str
    machine: str
    load: float  # before the sitting that it was part of
    lines: list[Line]


async def repeated(row: Row, times: int) -> AsyncGenerator[list[Line]]:
    if not inspect.isasyncgenfunction(row):
        for _ in range(times):
            yield await row()
        return
    async with aclosing(row()) as runs:
        for _ in range(times):
            if (lines := await anext(runs, None)) is None:
                return
            yield lines


def save(run: Run, file: Path) -> None:
    with file.open("a", encoding="utf-8") as saved:
        print(json.dumps(asdict(run)), file=saved)


def load(file: Path) -> list[Run]:
    def line(fields: dict) -> Line:
        return Line(**fields | {"score": fields["score"] and Score(**fields["score"])})

    saved = map(json.loads, file.read_text(encoding="utf-8").splitlines())
    return [Run(**run | {"lines": list(map(line, run["lines"]))}) for run in saved]


def medians(runs: Iterable[Run]) -> list[Line]:
    """Each line from the run in which it was the median, with the range of all runs."""
    versions = defaultdict(list)
    for run in runs:
        seen = Counter[str]()
        for line in run.lines:
            work = _NUMBER.sub("", line.work)  # it may name a size that was measured
            seen[work] += 1
            versions[run.row, work, seen[work]].append(line)
    return [_median(lines) for lines in versions.values()]


def _median(lines: Sequence[Line]) -> Line:
    """Of an even number, the worse of the middle two."""
    measured = [line for line in lines if line.score] or [x for x in lines if _NUMBER.match(x.wipeboard)]
    if len(measured) < 2:
        return (measured or lines)[0]
    low, *_, high = ordered = sorted(measured, key=_figure)
    if low.score and low.score.better == "higher":
        ordered.reverse()
    return replace(ordered[len(ordered) // 2], range=f"{_shown(low)} to {_shown(high)} in {len(ordered)}")


def _figure(line: Line) -> float:
    return line.score.value if line.score else float(_NUMBER.findall(line.wipeboard)[0].replace(",", ""))


def _shown(line: Line) -> str:
    return line.score.show(line.score.value) if line.score else line.wipeboard
