"""`python -m benchmarks.endurance [KILLS]`. It exits with 1 on a fault, and then keeps the evidence."""

import asyncio
import shutil
import sqlite3
import sys
import tempfile
import time
from collections import Counter
from itertools import groupby
from pathlib import Path

import click

from benchmarks.endurance.checks import Tally, check
from benchmarks.endurance.controls import missed_faults
from benchmarks.endurance.records import Fault
from benchmarks.endurance.workspace import open_workspace


async def one_workspace(folder: Path, kills: int, seed: str) -> tuple[Tally, list[str]]:
    """Returns its figures, and a line for everything that went wrong."""
    async with open_workspace(folder, seed) as workspace:
        records = workspace.records
        try:
            await workspace.endure(kills)
            tally = check(workspace.slack, records) + records.counts
        finally:
            workspace.save_evidence()
        tally.update({("Faults", kind): len(records.faults[kind]) for kind in Fault})
        wrong = [f"{kind}: {which}" for kind in Fault for which in sorted(records.faults[kind])]
        missed = await missed_faults(workspace)
        tally["Controls", "planted faults that were noticed"] = len(Fault) - len(missed)
        tally["Controls", "planted faults that were missed"] = len(missed)
        tally["Faults", "errors in the log, crashes and work that never finished"] = len(workspace.problems)
        wrong += [*workspace.problems, *(f"a planted fault was missed: {kind}" for kind in missed)]
    return tally, [f"{folder.name}: {line}" for line in wrong]


async def endure(folder: Path, kills: int, workspaces: int, seed: int) -> tuple[Tally, list[str]]:
    shares = Counter(kill % workspaces for kill in range(kills))
    runs = (one_workspace(folder / f"workspace-{n}", share, f"{seed} {n}") for n, share in shares.items())
    total, wrong = Tally(), []
    for tally, lines in await asyncio.gather(*runs):
        total.update(tally)
        wrong += lines
    return total, wrong


@click.command()
@click.argument("kills", type=click.IntRange(1), default=1000)
@click.option("--workspaces", type=click.IntRange(1), default=4, help="They share the kills, side by side.")
@click.option("--seed", default=1, help="Decides what is done and when. The machine's timing still varies.")
def main(kills: int, workspaces: int, seed: int) -> None:
    """Kill the real bot at random moments under traffic, and check what it promises."""
    folder, started = Path(tempfile.mkdtemp(prefix="wipeboard-endurance-")), time.monotonic()
    print(f"The evidence is in {folder}, and stays if there is a fault.", file=sys.stderr)
    tally, wrong = asyncio.run(endure(folder, kills, workspaces, seed))
    seconds = time.monotonic() - started
    print(f"{kills:,} kills, seed {seed}, SQLite {sqlite3.sqlite_version}, {seconds:.0f} s")
    for heading, rows in groupby(sorted(tally.items()), key=lambda row: row[0][0]):
        print(heading, *(f"{count:>8,}  {name}" for (_, name), count in rows), sep="\n")
    if wrong:
        sys.exit("\n".join(wrong))
    shutil.rmtree(folder)


if __name__ == "__main__":
    main()
