"""`forget me` by someone whose questions half of a large ledger holds, while others go on asking."""

import asyncio
import sqlite3
import tempfile
import time
from collections.abc import AsyncGenerator
from contextlib import closing
from pathlib import Path

import psutil

from benchmarks import stores
from benchmarks.large import keep_asking, until_trimmed
from benchmarks.rig import Rig, running, words
from benchmarks.table import Line, Score, mb, ms, number
from playground.model import Say
from playground.slack import Envelope
from storage.sqlite.database import FILE_NAME
from tests.acting import asks, receipts
from tests.world import BEN, CY, GENERAL

CHANNELS, THREADS, KEPT = 20, 5000, 100  # a thread is two rows, and a channel keeps 200 messages
ROWS = CHANNELS * THREADS * 2
ASKERS = 5
POST_SECONDS = 0.05
WARM_UP_TURNS = 3  # those of `running`, which are Ben's too
WAIT_SECONDS = 600

BEFORE = {
    (author, kind, state): CHANNELS * amount // 2
    for author in (BEN, CY)
    for kind in ("question", "answer")
    for state, amount in (("stored", KEPT), ("trimmed", THREADS - KEPT))
}
ERASED = f"{CHANNELS * KEPT // 2 + WARM_UP_TURNS:,} questions and {CHANNELS * KEPT + WARM_UP_TURNS:,} answers"


async def forget_me() -> AsyncGenerator[list[Line]]:
    with tempfile.TemporaryDirectory(prefix="wipeboard-benchmark-") as folder:
        await stores.fill_with_chains(Path(folder), CHANNELS, THREADS, KEPT)
        while True:
            async with running("wipeboard", store=Path(folder)) as rig:
                lines = await _measure(rig)
            yield lines


async def _measure(rig: Rig) -> list[Line]:
    for each in range(CHANNELS):
        rig.slack.add_channel(stores.channel_id(each), f"full-{each}", [BEN, CY])
    await until_trimmed(rig, CHANNELS)
    rig.answer = Say(words(57), delay=1)
    people = rig.add_channels(ASKERS).items()
    await asyncio.gather(*(rig.converse(5, channel, user) for channel, user in people))
    _require(_ledger(rig) == BEFORE, "The ledger has lost rows before the erasure")

    async with asyncio.TaskGroup() as load:
        others = [load.create_task(keep_asking(rig, channel, user)) for channel, user in people]
        others.append(load.create_task(_keep_deleting(rig)))
        resident, sent = psutil.Process(rig.bots[0].pid).memory_info().rss, len(rig.slack.envelopes)
        async with rig.measured() as cost:
            preview, erasure = await _forget(rig)
        for task in others:
            task.cancel()
    await rig.slack.settled()
    acks = [_wait_for_ack(rig, each) for each in rig.slack.envelopes[sent:]]
    left = {key: amount for key, amount in _ledger(rig).items() if key[2] != "erased"}
    _require(left.keys() <= {(CY, "question", "stored"), (CY, "question", "trimmed")}, f"It left {left}")
    _require(left[CY, "question", "stored"] == BEFORE[CY, "question", "stored"], "It took Cy's questions")

    added = max(cost.peak_bytes - resident, 0)
    times = f"preview {number(preview)} s, confirmation to receipt {number(erasure)} s"
    return [
        Line(
            f"Slowest ack during `forget me` and its preview, with {ROWS:,} ledger rows",
            "never erases",
            f"{ms(max(acks))} of {len(acks):,} acks ({times})",
            Score(max(acks) * 1000, "{} ms", "lower", must=1000, aim=250),
            is_ratio=False,
        ),
        Line("Memory added by that", "", mb(added), Score(added / 1e6, "{} MB", "lower", 100, 20), False),
    ]


async def _forget(rig: Rig) -> tuple[float, float]:
    """The seconds until the preview, and from the confirmation until the receipt."""
    slack, asked = rig.slack, time.monotonic()
    await slack.command(BEN, GENERAL, "forget me")
    [card] = await slack.until(lambda: list(filter(asks, slack.privates(BEN))), timeout=WAIT_SECONDS)
    _require(ERASED in card.text, f"The preview says {card.text!r}")
    confirmed = time.monotonic()
    await slack.click(BEN, card, "confirm")
    [receipt] = await slack.until(lambda: receipts(rig.world, BEN), timeout=WAIT_SECONDS)
    _require(receipt.text.startswith(f"Erased {ERASED}."), f"The receipt says {receipt.text!r}")
    return confirmed - asked, time.monotonic() - confirmed


async def _keep_deleting(rig: Rig) -> None:
    """Askers fall silent while they wait for an answer. The ack of a deletion waits for a commit too."""
    while True:
        await rig.slack.delete(await rig.slack.post(CY, GENERAL, "Wrong channel"))
        await asyncio.sleep(POST_SECONDS)


def _wait_for_ack(rig: Rig, envelope: Envelope) -> float:
    """An attempt that was never acked counts as Slack's whole patience."""
    _require(envelope.acked, f"A {envelope.type} was never acked")
    return (envelope.attempts - 1) * rig.slack.ack_seconds + (envelope.ack_latency or 0)


def _ledger(rig: Rig) -> dict[tuple[str, str, str], int]:
    """The number of rows in the filled channels, by author, kind and state."""
    query = "SELECT author, kind, state, count(*) FROM messages WHERE channel GLOB 'CFULL*' GROUP BY 1, 2, 3"
    with closing(sqlite3.connect(f"{(rig.world.folder / FILE_NAME).as_uri()}?mode=ro", uri=True)) as database:
        return {tuple(key): amount for *key, amount in database.execute(query)}


def _require(holds: bool, otherwise: str) -> None:
    if not holds:
        raise RuntimeError(otherwise)
