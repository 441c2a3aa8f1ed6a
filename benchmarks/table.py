"""The lines of the result, and whether each meets its targets."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

FIGURES = ("Work", "Baseline", "Streaming baseline", "Wipeboard")
HEADINGS = (*FIGURES, "Ratio", "Range in runs", "Must reach", "Aim for", "Meets")
MISSED = "**missed**"


@dataclass(frozen=True)
class Score:
    """A figure and the targets for it. `form` shows one, as in "{}x less"."""

    value: float
    form: str
    better: Literal["higher", "lower"]
    must: float | None = None
    aim: float | None = None

    def show(self, value: float | None) -> str:
        return "" if value is None else self.form.format(number(value))

    @property
    def verdict(self) -> str:
        if self.must is None:
            return ""
        sign = 1 if self.better == "higher" else -1
        for name, target in (("aim", self.aim), ("must", self.must)):
            if target is not None and sign * self.value >= sign * target:
                return name
        return MISSED


@dataclass(frozen=True)
class Line:
    work: str
    baseline: str = ""
    wipeboard: str = ""
    score: Score | None = None
    is_ratio: bool = True  # else the score is the figure in Wipeboard's column
    streaming: str = ""  # the second baseline's figure; the score is always against the first
    range: str = ""  # of the score in several runs, or else of Wipeboard's figure

    @property
    def is_missed(self) -> bool:
        return self.score is not None and self.score.verdict == MISSED

    def cells(self) -> list[str]:
        figures, score = [self.work, self.baseline, self.streaming, self.wipeboard], self.score
        if score is None:
            return [*figures, "", self.range, "", "", ""]
        ratio = score.show(score.value) if self.is_ratio else ""
        return [*figures, ratio, self.range, score.show(score.must), score.show(score.aim), score.verdict]


def number(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def ms(seconds: float) -> str:
    return f"{number(seconds * 1000)} ms"


def mb(size: float) -> str:
    return f"{number(size / 1e6)} MB"


def markdown(lines: Sequence[Line]) -> str:
    return rows_in_markdown(HEADINGS, [line.cells() for line in lines])


def rows_in_markdown(headings: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in (headings, ["---"] * len(headings), *rows))
