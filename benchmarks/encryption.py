"""What encryption adds to a turn, and what a rotation does to a bot that is answering."""

import asyncio
import shutil
import statistics
import tempfile
import time
from collections.abc import AsyncGenerator
from contextlib import AsyncExitStack
from pathlib import Path

import pytest

from benchmarks import stores
from benchmarks.rig import QUESTION, Rig, bytes_in, running
from benchmarks.table import Line, Score, mb, ms, number
from handlers.stores import open_configured
from playground.slack.records import Message
from storage.keyring import decode_key
from storage.opening import open_store
from storage.sources import Thread
from storage.tables import checkpoints, inbox
from storage.transaction import Tx
from tests.encryption.ciphertexts import new_key
from tests.postgres import running_server
from tests.process import WIPEBOARD, bot_process

FULL = 100  # turns, which make the 200 messages that a channel keeps
WINDOW = 100
CHANNELS, ASKERS = 100, 10


async def encryption() -> AsyncGenerator[list[Line]]:
    async with AsyncExitStack() as stack:
        urls: dict[str, list[str | None]] = {"SQLite": [None, None]}
        absent = []
        try:
            server = stack.enter_context(running_server())
            urls["PostgreSQL"] = [stack.enter_context(server.database()).url for _ in range(2)]
        except (pytest.skip.Exception, pytest.fail.Exception) as absence:
            absent.append(Line("The same on PostgreSQL", wipeboard=f"left out: {absence.msg}"))
        pairs = {database: await _full_threads(stack, *pair) for database, pair in urls.items()}
        while True:
            yield [line for database, pair in pairs.items() for line in await _turn(database, pair)] + absent


async def _full_threads(stack: AsyncExitStack, plain: str | None, sealed: str | None) -> dict[Rig, Message]:
    rigs = [
        await stack.enter_async_context(running("wipeboard", database_url=plain)),
        await stack.enter_async_context(running("wipeboard", database_url=sealed, encryption_key=new_key())),
    ]
    return dict(zip(rigs, await asyncio.gather(*(rig.converse(FULL) for rig in rigs)), strict=True))


async def _turn(database: str, roots: dict[Rig, Message]) -> list[Line]:
    (plain, sealed), threads = roots, list(roots.items())
    # By turns, since a shared host's speed changes from one minute to the next.
    async with plain.measured() as without, sealed.measured() as with_key:
        for _ in range(WINDOW):
            for rig, root in threads:
                await rig.turn(thread=root)
            threads.reverse()
    added = await _added_to_storage(plain, sealed)
    turn = without.bot_cpu / WINDOW
    return [
        Line(
            f"CPU per turn in a full conversation, encrypted against plain, on {database}",
            wipeboard=f"{ms(with_key.bot_cpu / WINDOW)} against {ms(turn)}",
            score=Score(with_key.bot_cpu / without.bot_cpu, "{}x", "lower", must=1.05),
        ),
        Line(
            "What encryption adds to its storage work, as a share of that turn",
            wipeboard=ms(added),
            score=Score(100 * added / turn, "{}%", "lower", must=5),
        ),
    ]


async def _added_to_storage(*rigs: Rig) -> float:
    """The difference between two whole bots is mostly noise, so this times only what differs."""
    plain, sealed = (open_configured(r.world.settings(**r.bots[0].options), owner=False) for r in rigs)
    async with plain as without, sealed as with_key:
        added = [await with_key.write(_store_a_turn) - await without.write(_store_a_turn) for _ in range(100)]
    return statistics.median(added)


def _store_a_turn(tx: Tx) -> float:
    conversation = max(checkpoints.thread_ids(tx))  # the newest, which is the full one
    began = time.thread_time()
    job = inbox.add(tx, "question", conversation, Thread("C", "1.0"), "1.0", {}, text=QUESTION)
    for _ in range(4):
        inbox.find(tx, job)
    held = checkpoints.load(tx, conversation)
    checkpoints.replace(tx, conversation, held)
    inbox.remove(tx, job)
    spent = time.thread_time() - began
    if not held or len(held.checkpoint["channel_values"]["messages"]) < 2 * FULL:
        raise RuntimeError("The conversation is not full")
    return spent


async def rotation() -> list[Line]:
    old, new = new_key(), new_key()
    with tempfile.TemporaryDirectory(prefix="wipeboard-benchmark-") as name:
        shutil.copytree(await stores.filled(CHANNELS), folder := Path(name), dirs_exist_ok=True)
        began = time.process_time()
        async with open_store(folder, None, owner=True, keys=[decode_key(old) or b""]):
            converting = time.process_time() - began
        async with (
            running("wipeboard", store=folder, encryption_key=f"{new},{old}") as rig,
            bot_process(rig.world, (WIPEBOARD, "rotate-key"), encryption_key=f"{new},{old}") as command,
        ):

            async def keep_asking(channel: str, user: str) -> None:
                while command.running:
                    await rig.converse(3, channel, user)

            rig.slack.ack_seconds = 60  # a retry would restart the clock of a slow ack
            await command.spawn()
            began = time.monotonic()
            await asyncio.gather(*(keep_asking(*each) for each in rig.add_channels(ASKERS).items()))
            rotating = time.monotonic() - began
            if await command.ended():
                raise RuntimeError(command.output)
            slowest = max(rig.slack.ack_latencies)
        size = mb(bytes_in(folder))
    return [
        Line(f"CPU to encrypt {CHANNELS} full channels ({size})", wipeboard=f"{number(converting)} s"),
        Line(
            f"`rotate-key` on them, with {ASKERS} channels asking nonstop", wipeboard=f"{number(rotating)} s"
        ),
        Line(
            "Slowest ack meanwhile",
            wipeboard=ms(slowest),
            score=Score(slowest * 1000, "{} ms", "lower", must=1000),
            is_ratio=False,
        ),
    ]
