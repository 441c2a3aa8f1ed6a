"""Work that Wipeboard and the baselines all do."""

import asyncio
import statistics
from collections.abc import AsyncGenerator, Callable, Sequence
from contextlib import AsyncExitStack
from dataclasses import dataclass
from typing import Any

import psutil
import pytest

from benchmarks import stores
from benchmarks.rig import QUESTION, Build, Cost, Rig, bytes_in, running, words
from benchmarks.table import Line, Score, mb, ms, number
from playground.model import Say
from playground.slack.records import Message
from tests.postgres import running_server

BUILDS: tuple[Build, ...] = ("baseline", "streaming", "wipeboard")
MODEL_DELAY = 0.3
CHANNELS, TURNS = 100, 5
WINDOW = 40  # turns over which CPU is averaged, since the kernel counts it in steps of 10 ms
COMMIT = "9fceb02d0ae598e95dc970b74767f19372d61af8"  # no credential, but only the rule set can tell


def compared(
    work: str,
    figures: Sequence[float],
    show: Callable[[float], str],
    must: float | None = None,
    aim: float | None = None,
) -> Line:
    """Where less is better. The figures are in the order of BUILDS, with or without the middle one."""
    return _line(work, figures, show, Score(figures[-1] / figures[0], "{}x", "lower", must, aim))


def _line(
    work: str, figures: Sequence[float], show: Callable[[float], str], score: Score | None, **more: bool
) -> Line:
    theirs, *streaming, ours = map(show, figures)
    return Line(work, theirs, ours, score, streaming="".join(streaming), **more)


async def first_words() -> AsyncGenerator[list[Line]]:
    async with AsyncExitStack() as stack:
        rigs = [await stack.enter_async_context(running(build)) for build in BUILDS]
        while True:
            delays = await _added_delays(rigs, latency=0, samples=5)
            score = Score(delays[0] / delays[-1], "{}x less", "higher", must=30, aim=40)
            yield [_line("Delay added before the first words, median", delays, ms, score)]


async def slow_slack() -> AsyncGenerator[list[Line]]:
    work = "Delay added before the first words, with 80 ms on each Slack call"
    async with AsyncExitStack() as stack:
        rigs = [await stack.enter_async_context(running(build)) for build in BUILDS]
        while True:
            delays = await _added_delays(rigs, latency=0.08, samples=3)
            yield [_line(work, delays, ms, Score(delays[0] / delays[-1], "{}x less", "higher"))]


async def _added_delays(rigs: Sequence[Rig], latency: float, samples: int) -> list[float]:
    """From a new mention to the first text in Slack, less the model's wait before its first word."""

    async def delay(rig: Rig) -> float:
        rig.slack.latency = latency
        rig.answer = Say(words(60), delay=MODEL_DELAY, words_per_second=50)
        question = await rig.turn()
        return (rig.slack.replies(question)[0].first_text_at or 0) - question.created_at - MODEL_DELAY

    rounds = [[await delay(rig) for rig in rigs] for _ in range(samples)]
    return [statistics.median(delays) for delays in zip(*rounds, strict=True)]


async def disk() -> AsyncGenerator[list[Line]]:
    """One run, with both at once, since bytes do not depend on the machine's speed."""
    theirs, ours = await asyncio.gather(_disk_used("baseline"), _disk_used("wipeboard"))
    work = "Disk after 300 turns in one thread, 200 messages kept, WAL included"
    yield [Line(work, mb(theirs), mb(ours), Score(theirs / ours, "{}x less", "higher", must=50, aim=200))]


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
    rule_set_bytes: int


async def throughput() -> list[Line]:
    rushes = [await _rush(build) for build in BUILDS]
    with_rules = [rush.cost.peak_bytes + rush.rule_set_bytes for rush in rushes]
    return [
        *_rush_lines(f"{CHANNELS} channels at once, {TURNS} turns each", rushes, must=0.6, aim=1),
        compared("Peak memory in that run", [rush.cost.peak_bytes for rush in rushes], mb, must=1.4, aim=1),
        compared("The same once a text has needed the rules for credentials", with_rules, mb),
    ]


async def responses_api() -> AsyncGenerator[list[Line]]:
    """Wipeboard's default at OpenAI's own address. One run, since memory varies little."""
    peaks = [(await _rush(b, model_api="responses")).cost.peak_bytes for b in ("baseline", "wipeboard")]
    yield [compared("Peak memory in such a run, both on the Responses API", peaks, mb, must=1.4, aim=1)]


async def replicas() -> list[Line]:
    work = f"{CHANNELS} channels at once, Wipeboard as two replicas on PostgreSQL"
    try:
        with running_server() as server, server.database() as database:
            server.administer("ALTER SYSTEM SET fsync = on")  # the tests' server runs without
            server.administer("SELECT pg_reload_conf()")
            ours = await _rush("wipeboard", replicas=2, database_url=database.url)
    except (pytest.skip.Exception, pytest.fail.Exception) as absence:
        return [Line(work, wipeboard=f"left out: {absence.msg}")]
    return _rush_lines(work, [await _rush("baseline"), ours])


async def _rush(build: Build, **options: Any) -> Rush:
    async with running(build, **options) as rig:
        rig.answer = Say(words(57), delay=0.2)
        rig.slack.ack_seconds = 60  # a retry would restart the clock of a slow ack
        people = rig.add_channels(CHANNELS)
        async with rig.measured() as cost:
            await asyncio.gather(*(rig.converse(TURNS, channel, user) for channel, user in people.items()))
        await rig.slack.settled()
        slowest_ack = max(rig.slack.ack_latencies)
        return Rush(cost, slowest_ack, await _rule_set_bytes(rig) if build == "wipeboard" else 0)


async def _rule_set_bytes(rig: Rig) -> int:
    """What the first text with a possible key in it adds to the resident size."""
    bots = [psutil.Process(bot.pid) for bot in rig.bots]
    before = sum(bot.memory_info().rss for bot in bots)
    await rig.turn(text=f"{QUESTION} It runs {COMMIT}.")
    return sum(bot.memory_info().rss for bot in bots) - before


def _rush_lines(work: str, rushes: Sequence[Rush], **targets: float) -> list[Line]:
    turns, costs = CHANNELS * TURNS, [rush.cost for rush in rushes]
    rates, acks = [turns / cost.seconds for cost in costs], [rush.slowest_ack for rush in rushes]
    rate = Score(rates[-1] / rates[0], "{}x", "higher", **targets)
    ack = Score(acks[-1] * 1000, "{} ms", "lower", must=1000)
    return [
        _line(work, rates, lambda value: f"{number(value)} turns/s", rate),
        _line("Slowest ack in that run", acks, ms, ack, is_ratio=False),
        compared("The bot's own CPU per turn in that run", [cost.bot_cpu / turns for cost in costs], ms),
        _line("The harness's CPU per turn in that run", [c.harness_cpu / turns for c in costs], ms, None),
    ]


async def flatness() -> AsyncGenerator[list[Line]]:
    """The baseline is measured once. Later runs go on in the long thread, and begin a new short one."""
    async with running("baseline", keep=10**6) as rig:
        theirs = []
        for turns in (100, 1000):
            root = await rig.turn()
            stores.lengthen_baseline(rig, root, turns - 1)
            theirs.append(await _cpu_per_turn(rig, root))
    async with running("wipeboard") as old:
        long = await old.converse(1000)
        while True:
            early, late = await _young_and_old(old, long)
            yield [
                Line(
                    "CPU per turn at turn 1,000 against turn 100; the baseline never trimmed",
                    f"{ms(theirs[1])} against {ms(theirs[0])} ({number(theirs[1] / theirs[0])}x)",
                    f"{ms(late)} against {ms(early)}",
                    Score(late / early, "{}x", "lower", must=1.2),
                )
            ]


async def _young_and_old(old: Rig, long: Message) -> tuple[float, float]:
    async with running("wipeboard") as young:
        short = await young.converse(100)
        # By turns, since a shared host's speed changes from one minute to the next.
        async with young.measured() as young_cost, old.measured() as old_cost:
            for _ in range(WINDOW):
                await young.turn(thread=short)
                await old.turn(thread=long)
    return young_cost.bot_cpu / WINDOW, old_cost.bot_cpu / WINDOW


async def _cpu_per_turn(rig: Rig, root: Message) -> float:
    async with rig.measured() as cost:
        for _ in range(WINDOW):
            await rig.turn(thread=root)
    return cost.bot_cpu / WINDOW
