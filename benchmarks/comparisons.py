"""Work that both builds do."""

import asyncio
import statistics
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import pytest

from benchmarks import stores
from benchmarks.rig import Build, Cost, Rig, bytes_in, running, words
from benchmarks.table import Line, Score, mb, ms, number
from playground.model import Say
from playground.slack.records import Message
from tests.postgres import running_server

BUILDS: tuple[Build, Build] = ("baseline", "wipeboard")
MODEL_DELAY = 0.3
FIRST_WORDS_SAMPLES = 11
CHANNELS, TURNS = 100, 5
RUSHES = 5  # by turns, since one run on a shared machine can be off by a fifth
WINDOW = 40  # turns over which CPU is averaged, since the kernel counts it in steps of 10 ms


async def first_words() -> list[Line]:
    theirs, ours = [await _added_delay(build, latency=0) for build in BUILDS]
    score = Score(theirs / ours, "{}x less", "higher", must=30, aim=40)
    return [Line("Delay added before the first words, median", ms(theirs), ms(ours), score)]


async def slow_slack() -> list[Line]:
    theirs, ours = [await _added_delay(build, latency=0.08) for build in BUILDS]
    work = "Delay added before the first words, with 80 ms on each Slack call"
    return [Line(work, ms(theirs), ms(ours), Score(theirs / ours, "{}x less", "higher"))]


async def _added_delay(build: Build, latency: float) -> float:
    """From a new mention to the first text in Slack, less the model's wait before its first word."""
    async with running(build) as rig:
        rig.slack.latency = latency
        rig.answer = Say(words(60), delay=MODEL_DELAY, words_per_second=50)
        questions = [await rig.turn() for _ in range(FIRST_WORDS_SAMPLES)]
        waits = [(rig.slack.replies(q)[0].first_text_at or 0) - q.created_at for q in questions]
    return statistics.median(waits) - MODEL_DELAY


async def disk() -> list[Line]:
    theirs, ours = [await _disk_used(build) for build in BUILDS]
    work = "Disk after 300 turns in one thread, 200 messages kept, WAL included"
    return [Line(work, mb(theirs), mb(ours), Score(theirs / ours, "{}x less", "higher", must=50, aim=200))]


async def _disk_used(build: Build) -> int:
    """The most in the last turns, since a WAL grows and is emptied in cycles."""
    async with running(build, keep=200) as rig:
        root, most = await rig.converse(300 - WINDOW), 0
        for _ in range(WINDOW):
            await rig.turn(thread=root)
            most = max(most, bytes_in(rig.world.folder))
        return most


@dataclass(frozen=True)
class Rush:
    cost: Cost
    slowest_ack: float

    @property
    def rate(self) -> float:
        return CHANNELS * TURNS / self.cost.seconds

    def cpu(self, seconds: float) -> str:
        return ms(seconds / (CHANNELS * TURNS))


async def throughput() -> list[Line]:
    rounds = [[await _rush(build) for build in BUILDS] for _ in range(RUSHES)]
    theirs, ours = map(_median, zip(*rounds, strict=True))
    memory = Score(ours.cost.peak_bytes / theirs.cost.peak_bytes, "{}x", "lower", must=1.5, aim=1)
    return [
        *_rush_lines(f"{CHANNELS} channels at once, {TURNS} turns each", theirs, ours, must=0.6, aim=1),
        Line("Peak memory in that run", mb(theirs.cost.peak_bytes), mb(ours.cost.peak_bytes), memory),
    ]


def _median(rushes: Sequence[Rush]) -> Rush:
    """The run with the median rate, but the slowest ack of them all."""
    middle = sorted(rushes, key=lambda rush: rush.rate)[len(rushes) // 2]
    return Rush(middle.cost, max(rush.slowest_ack for rush in rushes))


async def replicas() -> list[Line]:
    work = f"{CHANNELS} channels at once, Wipeboard as two replicas on PostgreSQL"
    try:
        with running_server() as server, server.database() as database:
            server.administer("ALTER SYSTEM SET fsync = on")  # the tests' server runs without
            server.administer("SELECT pg_reload_conf()")
            ours = await _rush("wipeboard", replicas=2, database_url=database.url)
    except (pytest.skip.Exception, pytest.fail.Exception) as absence:
        return [Line(work, wipeboard=f"left out: {absence.msg}")]
    return _rush_lines(work, await _rush("baseline"), ours)


async def _rush(build: Build, **options: Any) -> Rush:
    async with running(build, **options) as rig:
        rig.answer = Say(words(57), delay=0.2)
        rig.slack.ack_seconds = 60  # a retry would restart the clock of a slow ack
        people = rig.add_channels(CHANNELS)
        async with rig.measured() as cost:
            await asyncio.gather(*(rig.converse(TURNS, channel, user) for channel, user in people.items()))
        await rig.slack.settled()
        return Rush(cost, max(rig.slack.ack_latencies))


def _rush_lines(work: str, theirs: Rush, ours: Rush, **targets: float) -> list[Line]:
    rates = (f"{number(rush.rate)} turns/s" for rush in (theirs, ours))
    a, b = theirs.cost, ours.cost
    ack = Score(ours.slowest_ack * 1000, "{} ms", "lower", must=1000)
    cpu = Score(b.bot_cpu / a.bot_cpu, "{}x", "lower")
    return [
        Line(work, next(rates), next(rates), Score(ours.rate / theirs.rate, "{}x", "higher", **targets)),
        Line("Slowest ack in that run", ms(theirs.slowest_ack), ms(ours.slowest_ack), ack, is_ratio=False),
        Line("The bot's own CPU per turn in that run", theirs.cpu(a.bot_cpu), ours.cpu(b.bot_cpu), cpu),
        Line("The harness's CPU per turn in that run", theirs.cpu(a.harness_cpu), ours.cpu(b.harness_cpu)),
    ]


async def flatness() -> list[Line]:
    async with running("baseline", keep=10**6) as rig:
        theirs = []
        for turns in (100, 1000):
            root = await rig.turn()
            stores.lengthen_baseline(rig, root, turns - 1)
            theirs.append(await _cpu_per_turn(rig, root))
    async with running("wipeboard") as young, running("wipeboard") as old:
        short, long = await young.converse(100), await old.converse(1000)
        # By turns, since a shared host's speed changes from one minute to the next.
        async with young.measured() as young_cost, old.measured() as old_cost:
            for _ in range(WINDOW):
                await young.turn(thread=short)
                await old.turn(thread=long)
    early, late = young_cost.bot_cpu / WINDOW, old_cost.bot_cpu / WINDOW
    return [
        Line(
            "CPU per turn at turn 1,000 against turn 100; the baseline never trimmed",
            f"{ms(theirs[1])} against {ms(theirs[0])} ({number(theirs[1] / theirs[0])}x)",
            f"{ms(late)} against {ms(early)}",
            Score(late / early, "{}x", "lower", must=1.2),
        )
    ]


async def _cpu_per_turn(rig: Rig, root: Message) -> float:
    async with rig.measured() as cost:
        for _ in range(WINDOW):
            await rig.turn(thread=root)
    return cost.bot_cpu / WINDOW
