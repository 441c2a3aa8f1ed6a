"""From launching the process to Slack's connection, and on to the first answer."""

import time
from collections.abc import AsyncGenerator
from pathlib import Path
from typing import NamedTuple

from benchmarks import stores
from benchmarks.comparisons import BUILDS, compared
from benchmarks.rig import Build, prepared
from benchmarks.table import Line, ms

CHANNELS = 100


class Start(NamedTuple):
    connected: float
    answered: float


async def start() -> AsyncGenerator[list[Line]]:
    store = await stores.filled(CHANNELS)
    for build in ("baseline", "wipeboard"):
        await _start(build)  # so that every module is compiled and in the disk's cache
    while True:
        first = [await _start(build) for build in BUILDS]
        again = [await _restart(build, store) for build in BUILDS]
        yield [
            compared("Start to connected, on an empty folder", [s.connected for s in first], ms, 1.5, 1),
            compared("Start to the end of a first answer, there", [s.answered for s in first], ms),
            compared(
                f"Restart to connected, Wipeboard with {CHANNELS} full channels",
                [s.connected for s in again],
                ms,
                must=1.5,
                aim=1,
            ),
        ]


async def _restart(build: Build, store: Path) -> Start:
    """A baseline opens its database only for a question, so what that holds makes no difference."""
    return await _start(build, store if build == "wipeboard" else None)


async def _start(build: Build, store: Path | None = None) -> Start:
    async with prepared(build, store=store) as rig:
        began = time.monotonic()
        await rig.bots[0].start()
        connected = time.monotonic() - began
        await rig.turn()
        return Start(connected, time.monotonic() - began)
