"""The share of a channel's answers that one forget erases: `python -m benchmarks.forgetting_cost`."""

import asyncio
import os
import statistics
from collections.abc import Callable, Sequence
from contextlib import AsyncExitStack
from pathlib import Path
from typing import NamedTuple
from unittest import mock

import click

from benchmarks import irc
from benchmarks.irc import Line
from benchmarks.replay import erased_answers, world_for
from benchmarks.table import rows_in_markdown
from playground.model import Call
from tests.process import INHERITED
from tests.world import World

LOGS = Path(__file__).parents[2] / "shared" / "reference" / "irc"
MOST_TIMES_THE_FLOOR = 1.25
RECALL_EVERY = 5
NO_TOOLS = "none"
SOURCE = (
    "github.com/jkkummerfeld/irc-disentanglement (CC BY 4.0), by Kummerfeld et al., "
    '"A Large-Scale Corpus for Conversation Disentanglement", ACL 2019'
)

HEADINGS = (
    "Put to the bot",
    "Tools",
    "Forgotten",
    "Median (floor)",
    "90th percentile (floor)",
    "Mean (floor)",
)


class Forget(NamedTuple):
    """Both figures are shares of the answers in the question's own log."""

    erased: float
    floor: float
    is_top_level: bool


def no_calls(questions: Sequence[Line]) -> dict[Line, Call]:
    return {}


def recalls(questions: Sequence[Line]) -> dict[Line, Call]:
    return {q: Call("recall", {"query": q.text}) for q in questions[RECALL_EVERY - 1 :: RECALL_EVERY]}


def recalls_and_summary(questions: Sequence[Line]) -> dict[Line, Call]:
    """The summary is of the whole channel so far, halfway through the log."""
    calls = recalls(questions)
    others = [question for question in questions if question not in calls]
    return calls | {others[len(others) // 2]: Call("summarize", {"scope": "channel"})}


Asks = Callable[[Line], bool]
Tools = Callable[[Sequence[Line]], dict[Line, Call]]
Results = dict[tuple[str, str], list[Forget]]  # by the names in ASKED and TOOLS

ASKED: dict[str, Asks] = {"Every line": lambda line: True, "Lines with a `?`": lambda line: "?" in line.text}
TOOLS: dict[str, Tools] = {
    NO_TOOLS: no_calls,
    "`recall` on a fifth of the turns": recalls,
    "the same, and one summary": recalls_and_summary,
}


async def measure(world: World, lines: Sequence[Line], asks: Asks, tools: Tools) -> list[Forget]:
    questions = list(filter(asks, lines))
    if not questions:
        return []
    erased = await erased_answers(world, lines, questions, tools(questions))
    forgets = []
    for question, count, least in zip(questions, erased, irc.floor(questions), strict=True):
        if count < least:
            raise RuntimeError(
                f"Forgetting line {question.number} erases {count} answers, and {least} read it"
            )
        forgets.append(Forget(count / len(questions), least / len(questions), question.is_top_level))
    return forgets


async def measure_all(paths: Sequence[Path]) -> Results:
    """A log's replays run side by side, each with a bot of its own, since half of a turn is waiting."""
    results: Results = {(asked, used): [] for asked in ASKED for used in TOOLS}
    for path in paths:
        click.echo(f"{path.name} ...", err=True)
        lines = irc.read(path)
        async with AsyncExitStack() as stack:
            # One after another, since Alembic can migrate only one store at a time in a process.
            worlds = [await stack.enter_async_context(world_for(lines)) for _ in results]
            async with asyncio.TaskGroup() as group:
                replays = [
                    group.create_task(measure(world, lines, ASKED[asked], TOOLS[used]))
                    for world, (asked, used) in zip(worlds, results, strict=True)
                ]
        for forgets, replay in zip(results.values(), replays, strict=True):
            forgets += replay.result()
    return results


def ninetieth(shares: Sequence[float]) -> float:
    return statistics.quantiles(shares, n=10, method="inclusive")[-1] if len(shares) > 1 else shares[0]


def beside_floor(
    figure: Callable[[Sequence[float]], float], forgets: Sequence[Forget]
) -> tuple[float, float]:
    return figure([forget.erased for forget in forgets]), figure([forget.floor for forget in forgets])


def meets_target(forgets: Sequence[Forget]) -> bool:
    pairs = (beside_floor(figure, forgets) for figure in (statistics.median, ninetieth))
    return all(round(erased / floor, 9) <= MOST_TIMES_THE_FLOOR for erased, floor in pairs)


def cells(forgets: Sequence[Forget]) -> list[str]:
    pairs = (beside_floor(figure, forgets) for figure in (statistics.median, ninetieth, statistics.mean))
    return [f"{erased:.1%} ({floor:.1%}), {erased / floor:.2f}x" for erased, floor in pairs]


def rows(results: Results) -> list[list[str]]:
    """Top-level questions get a row of their own, since only they are read unasked by other threads."""
    return [
        [asked, used, f"{name}, {len(some)}", *cells(some)]
        for (asked, used), forgets in results.items()
        for name, some in (("all", forgets), ("top-level", [each for each in forgets if each.is_top_level]))
        if some
    ]


@click.command()
@click.option("--logs", "folder", type=Path, help="The folder of the logs and their reply links.")
def main(folder: Path | None) -> None:
    """Replay IRC logs as Slack threads, preview a forget of every question, and print a Markdown table.

    Fails if, without tool calls, the median or the 90th percentile over all questions is more than 1.25
    times the floor, which is what the question's own thread loses.
    """
    paths = irc.logs_in(folder or LOGS)
    if not paths:
        wanted = f"Name with --logs a folder with pairs of NAME{irc.LOG} and NAME{irc.LINKS} from {SOURCE}."
        if folder:
            raise click.UsageError(f"There are no logs in {folder}. {wanted}")
        click.echo(f"Skipped: the logs are not beside the project. {wanted}")
        return
    # The bot runs in this process, so a developer's own settings, proxies and tracing would reach it.
    inherited = {name: os.environ[name] for name in INHERITED if name in os.environ}
    with mock.patch.dict(os.environ, inherited, clear=True):
        results = asyncio.run(measure_all(paths))
    click.echo(rows_in_markdown(HEADINGS, rows(results)))
    names = ", ".join(path.name.removesuffix(irc.LOG) for path in paths)
    click.echo(f"\nAll logs together ({names}). Each forget is a share of the answers in its own log.")
    click.echo(f"Logs and reply links: {SOURCE}.")
    missed = [asked for asked in ASKED if (some := results[asked, NO_TOOLS]) and not meets_target(some)]
    if missed:
        raise click.ClickException(
            f"Without tools, a forget costs over {MOST_TIMES_THE_FLOOR} times the floor: {', '.join(missed)}"
        )


if __name__ == "__main__":
    main()
