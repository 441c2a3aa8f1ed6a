"""The tools from one source, with what the operator should know about them."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from bot.tools.spec import ToolSpec


class ToolProblem(NamedTuple):
    """Holds only names and our own words, and so is safe to log."""

    subject: str
    reason: str
    remedy: str = ""  # empty: the tool was mended, and is on offer
    is_tool: bool = True  # else the subject is a plugin or a server, whose tools' names are unknown


@dataclass
class ToolSet:
    origin: str  # completes "3 ...", as in "built in" or "of MCP server git"
    specs: list[ToolSpec] = field(default_factory=list)
    problems: list[ToolProblem] = field(default_factory=list)


def sentences(problems: Iterable[ToolProblem]) -> list[str]:
    """One for each reason to leave tools out, then one for all that were mended."""
    subjects: dict[tuple[str, str], list[str]] = {}
    for problem in problems:
        subjects.setdefault((problem.reason, problem.remedy), []).append(problem.subject)
    groups = [(", ".join(sorted(names)), reason, remedy) for (reason, remedy), names in subjects.items()]
    left_out = [f"Left out {names}: {reason}. {remedy}" for names, reason, remedy in groups if remedy]
    mended = "; ".join(f"{names} ({reason})" for names, reason, remedy in groups if not remedy)
    return left_out + ([f"Mended {mended}. That needs no action."] if mended else [])
