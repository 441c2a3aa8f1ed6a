"""Work on large stores. The baseline neither erases nor trims on a schedule, so it takes no part."""

import asyncio
import statistics
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import psutil

from benchmarks import stores
from benchmarks.rig import Rig, bytes_in, running, words
from benchmarks.table import Line, Score, mb, ms
from bot.memory.retention import trim_due_channels
from playground.model import Say
from storage.opening import open_store
from storage.tables import channels
from tests.acting import next_receipt, open_dialog, receipts
from tests.world import BEN

USUAL, LARGE = 100, 1000  # channels of 200 messages
LEAST_BYTES = 100e6
SAMPLES = 40
BUSY_CHANNELS = 10
TRIM_PASSES = 200
IDLE_PERCENT = 10  # of one core
# The question that is forgotten began this thread, and its asker's next two threads have read it.
THREAD, ERASED = 7, "Erased 1 question and 30 answers."


@asynccontextmanager
async def _running_on(count: int) -> AsyncIterator[Rig]:
    """Once the trim of all channels, which follows every start, is over."""
    async with running("wipeboard", store=await stores.filled(count)) as rig:
        await until_trimmed(rig, count)
        yield rig


async def until_trimmed(rig: Rig, count: int) -> None:
    async with open_store(rig.world.folder, None, owner=False) as store:

        async def is_trimmed() -> bool:
            return set(await store.read(channels.due)).isdisjoint(map(stores.channel_id, range(count)))

        await rig.slack.until(is_trimmed, timeout=120)
    # That pass goes on to look for rows to pack, which leaves no trace in these stores. So wait for quiet.
    bot = psutil.Process(rig.bots[0].pid)
    async with asyncio.timeout(120):
        while await asyncio.to_thread(bot.cpu_percent, 0.5) > IDLE_PERCENT:
            pass


async def forget() -> list[Line]:
    async with _running_on(LARGE) as rig:
        size = bytes_in(rig.world.folder)
        if size < LEAST_BYTES:
            raise RuntimeError(f"The store has only {mb(size)}")
        rig.answer = Say(words(57), delay=0.2)
        async with asyncio.TaskGroup() as load:
            people = rig.add_channels(BUSY_CHANNELS).items()
            askers = [load.create_task(keep_asking(rig, channel, user)) for channel, user in people]
            waits = [await _forget(rig, number) for number in range(SAMPLES)]
            for asker in askers:
                asker.cancel()
    p95 = statistics.quantiles(waits, n=20, method="inclusive")[-1]
    work = f"Forget, confirmation to receipt, p95, on {mb(size)} with {BUSY_CHANNELS} channels asking nonstop"
    score = Score(p95 * 1000, "{} ms", "lower", must=250, aim=100)
    return [Line(work, "never erases", f"{ms(p95)} (median {ms(statistics.median(waits))})", score, False)]


async def keep_asking(rig: Rig, channel: str, user: str) -> None:
    while True:
        await rig.converse(5, channel, user)


async def _forget(rig: Rig, number: int) -> float:
    await open_dialog(rig.world, await stores.show_root(rig, number, THREAD))
    seen, confirmed = len(receipts(rig.world, BEN)), time.monotonic()
    await rig.slack.submit(BEN, {"rule": "full"})
    receipt = await next_receipt(rig.world, BEN, seen)
    if not receipt.text.startswith(ERASED):
        raise RuntimeError(f"The receipt says {receipt.text!r}")
    return time.monotonic() - confirmed


async def scale() -> list[Line]:
    usual, large = [await _costs(count) for count in (USUAL, LARGE)]
    return [
        Line(
            f"CPU for {work} with {LARGE:,} full channels against {USUAL}",
            wipeboard=f"{ms(large[work])} against {ms(usual[work])}",
            score=Score(large[work] / usual[work], "{}x", "lower", must=1.5),
        )
        for work in usual
    ]


async def _costs(count: int) -> dict[str, float]:
    async with _running_on(count) as rig:
        async with rig.measured() as turns:
            for number in range(SAMPLES):
                await rig.turn(thread=await stores.show_root(rig, number, THREAD))
        async with rig.measured() as forgets:
            for number in range(SAMPLES, 2 * SAMPLES):
                await _forget(rig, number)
        await rig.bots[0].terminate()
        trim = await _idle_trim(rig)
    return {
        "a turn": turns.bot_cpu / SAMPLES,
        "a forget": forgets.bot_cpu / SAMPLES,
        "an idle trim pass": trim,
    }


async def _idle_trim(rig: Rig) -> float:
    """The scheduled job's own function, run here since a pass is too short to measure from outside."""
    settings = rig.world.settings()
    async with open_store(rig.world.folder, None, owner=True) as store:
        await trim_due_channels(store, settings)
        before = time.process_time()
        for _ in range(TRIM_PASSES):
            await trim_due_channels(store, settings)
        return (time.process_time() - before) / TRIM_PASSES
