"""`python -m benchmarks [ROW]...`, from a clone with the development dependencies."""

import asyncio
import os
import platform
import sqlite3
import time

import click
import psutil

from benchmarks import comparisons, encryption, growth, large, queries, recall
from benchmarks.table import markdown

ROWS = {
    "first-words": comparisons.first_words,
    "slow-slack": comparisons.slow_slack,
    "disk": comparisons.disk,
    "throughput": comparisons.throughput,
    "flatness": comparisons.flatness,
    "growth": growth.lasting,
    "long-conversation": growth.long_conversation,
    "forget": large.forget,
    "scale": large.scale,
    "recall": recall.recall,
    "table": queries.table,
    "replicas": comparisons.replicas,
    "encryption": encryption.encryption,
    "rotation": encryption.rotation,
}


@click.command()
@click.argument("rows", nargs=-1, type=click.Choice(list(ROWS)))
def main(rows: tuple[str, ...]) -> None:
    """Measure Wipeboard beside the textbook build and print a Markdown table. All rows unless named.

    The stores are written under TMPDIR, which should be on a real disk and have 1 GB free.
    """
    load, lines = psutil.getloadavg()[0], []
    for name in rows or ROWS:
        started = time.monotonic()
        click.echo(f"{name} ...", nl=False, err=True)
        lines += asyncio.run(ROWS[name]())
        click.echo(f" {time.monotonic() - started:.0f} s", err=True)
    click.echo(markdown(lines))
    click.echo(
        f"\n{platform.system()} {platform.machine()}, {os.cpu_count()} cores, load {load:.1f} at the start, "
        f"Python {platform.python_version()}, SQLite {sqlite3.sqlite_version}."
    )


if __name__ == "__main__":
    main()
