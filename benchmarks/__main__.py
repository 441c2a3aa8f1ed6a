"""`python -m benchmarks [ROW]...`, from a clone with the development dependencies."""

import asyncio
import os
import platform
import sqlite3
import sys
import time
import traceback
from collections.abc import Callable
from pathlib import Path

import click
import psutil

from benchmarks import (
    comparisons,
    encryption,
    forget_me,
    growth,
    large,
    queries,
    rate_limited,
    recall,
    runs,
    start,
)
from benchmarks.table import Line, markdown

ROWS: dict[str, runs.Row] = {
    "first-words": comparisons.first_words,
    "slow-slack": comparisons.slow_slack,
    "rate-limited": rate_limited.rate_limited,
    "restart": rate_limited.restart,
    "disk": comparisons.disk,
    "throughput": comparisons.throughput,
    "responses-api": comparisons.responses_api,
    "start": start.start,
    "flatness": comparisons.flatness,
    "growth": growth.lasting,
    "long-conversation": growth.long_conversation,
    "forget": large.forget,
    "forget-me": forget_me.forget_me,
    "scale": large.scale,
    "recall": recall.recall,
    "table": queries.table,
    "replicas": comparisons.replicas,
    "encryption": encryption.encryption,
    "rotation": encryption.rotation,
}


@click.command()
@click.argument("rows", nargs=-1, type=click.Choice(list(ROWS)))
@click.option("--runs", "times", type=click.IntRange(0), default=3, help="Of each row; 3 by default.")
@click.option(
    "--results",
    type=click.Path(dir_okay=False, writable=True, path_type=Path),
    help="Add each run to this file as it ends, and print the table of all that the file holds.",
)
@click.option("--anew", is_flag=True, help="With --results, first drop the file's runs of these rows.")
def main(rows: tuple[str, ...], times: int, results: Path | None, anew: bool) -> None:
    """Measure Wipeboard beside the textbook builds and print a Markdown table. All rows unless named.

    Each line comes from its median run. The exit code is 1 if a median misses its floor or a row fails.
    The stores are written under TMPDIR, which should be on a real disk and have 1 GB free.
    """
    names, load, failed = rows or tuple(ROWS), psutil.getloadavg()[0], []
    taken = runs.load(results) if results and results.exists() else []
    if results and anew:
        taken = [run for run in taken if run.row not in names]
        results.write_text("")
        for run in taken:
            runs.save(run, results)

    def keep(name: str, lines: list[Line]) -> None:
        taken.append(runs.Run(name, _machine(), load, lines))
        if results:
            runs.save(taken[-1], results)

    for name in names if times else ():
        try:
            asyncio.run(_measure(name, times, keep))
        except Exception:  # the other rows are still worth having
            traceback.print_exc()
            failed.append(name)
    lines = runs.medians(run for name in ROWS for run in taken if run.row == name)
    click.echo(markdown(lines))
    for machine in dict.fromkeys(run.machine for run in taken):
        most = max(run.load for run in taken if run.machine == machine)
        click.echo(f"\n{machine}, load at most {most:.1f} before a sitting.")
    faults = [f"Failed: {name}" for name in failed] + [f"Missed: {x.work}" for x in lines if x.is_missed]
    if faults:
        click.echo("\n".join(faults), err=True)
        sys.exit(1)


async def _measure(name: str, times: int, keep: Callable[[str, list[Line]], None]) -> None:
    began = time.monotonic()
    async for lines in runs.repeated(ROWS[name], times):
        keep(name, lines)
        click.echo(f"{name}: {time.monotonic() - began:.0f} s", err=True)
        began = time.monotonic()


def _machine() -> str:
    return (
        f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores, "
        f"Python {platform.python_version()}, SQLite {sqlite3.sqlite_version}"
    )


if __name__ == "__main__":
    main()
