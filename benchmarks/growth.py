"""What grows with use: the store with each question, and a turn's work with its conversation."""

import tempfile
import time
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from langchain_core.messages import AIMessage, BaseMessage

from benchmarks.rig import QUESTION, Rig, bytes_in, running, words
from benchmarks.table import Line, Score, ms, number
from bot.agent import messages
from bot.agent.graph import updated
from bot.memory import checkpoint
from bot.memory.retention import trim_due_channels
from bot.ports.reading import Post
from playground.slack import LocalSlack
from playground.slack.records import Message
from storage.opening import open_store
from storage.store import Store
from storage.tables import conversations, ledger, rechecks, replies, threads
from storage.transaction import Tx
from tests.world import BEN

PEOPLE, IN_A_ROW = 8, 4  # between two passes of the trim job
SETTLING_PASSES, MEASURED_PASSES = 5, 12
USUAL, LONG = 200, 2000  # messages
_CHANNEL = "CLONG"
WARM_TURNS, TURNS = 3, 48  # a prompt's length goes through a cycle of 16 turns


async def lasting() -> AsyncGenerator[list[Line]]:
    """One run, since bytes do not depend on the machine's speed."""
    async with running("wipeboard") as rig, open_store(rig.world.folder, None, owner=False) as store:
        # With ids as long as Slack's.
        people = [rig.slack.add_user(f"U07PERSON{each:02}", f"Person {each}") for each in range(PEOPLE)]
        channel = rig.slack.add_channel("C07CHANNEL1", "questions", people)
        sizes = []
        for _ in range(SETTLING_PASSES + MEASURED_PASSES):
            for person in people:
                for _ in range(IN_A_ROW):
                    await rig.turn(channel, user=person)
            sizes.append(await _size_after_a_trim(rig, store))
        await _require_full(store, channel, USUAL)
    growth = (sizes[-1] - sizes[SETTLING_PASSES - 1]) / (MEASURED_PASSES * PEOPLE * IN_A_ROW)
    score = Score(growth, "{} bytes", "lower", must=1000, aim=300)
    work = "Lasting growth for a top-level turn, once it is trimmed"
    yield [Line(work, wipeboard=f"{number(growth)} bytes", score=score, is_ratio=False)]


async def _size_after_a_trim(rig: Rig, store: Store) -> int:
    """The scheduled job's own function, run here so that every pass follows the same number of turns."""

    async def is_idle() -> bool:
        return not await store.read(conversations.running)

    await rig.slack.until(is_idle)
    await trim_due_channels(store, rig.world.settings())
    await store.scrub()
    return bytes_in(rig.world.folder)


async def _require_full(store: Store, channel: str, limit: int) -> None:
    if (held := len(await store.read(ledger.stored, channel=channel))) != limit:
        raise RuntimeError(f"The channel holds {held} messages")


async def long_conversation() -> list[Line]:
    async with (
        _talking(USUAL) as (usual, usual_root),
        _talking(LONG) as (long, long_root),
        usual.measured() as usual_cost,
        long.measured() as long_cost,
    ):
        for _ in range(TURNS):  # by turns, since a shared host's speed changes from one minute to the next
            await usual.turn(thread=usual_root)
            await long.turn(thread=long_root)
    return [
        Line(
            f"CPU for a turn in a conversation of {LONG:,} messages, against {USUAL}",
            wipeboard=f"{ms(long_cost.bot_cpu / TURNS)} against {ms(usual_cost.bot_cpu / TURNS)}",
            score=Score(long_cost.bot_cpu / usual_cost.bot_cpu, "{}x", "lower", must=2.5, aim=1.2),
        )
    ]


@asynccontextmanager
async def _talking(length: int) -> AsyncIterator[tuple[Rig, Message]]:
    """A bot whose limit is that many messages, and a thread that is at it."""
    began = int(time.time()) - 24 * 3600
    with tempfile.TemporaryDirectory(prefix="wipeboard-benchmark-") as folder:
        async with open_store(Path(folder), None, owner=True) as store:
            root = await store.write(_add_thread, began, length // 2)
        async with running("wipeboard", store=Path(folder), keep=length) as rig:
            channel = rig.slack.add_channel(_CHANNEL, "long", [BEN])
            first = await rig.slack.post(BEN, channel, QUESTION, ts=root, deliver=False)
            for _ in range(WARM_TURNS):
                await rig.turn(thread=first)
            yield rig, first
            async with open_store(rig.world.folder, None, owner=False) as store:
                await _require_full(store, channel, length)


def _add_thread(tx: Tx, began: int, turns: int) -> str:
    """Returns its root. It counts as compared with Slack, so the local Slack need not hold it all."""
    root = f"{began}.000100"
    conversation = f"{LocalSlack.team_id}:{_CHANNEL}:{root}"
    conversations.add(tx, conversations.Conversation(conversation, _CHANNEL, checked=10**9, turn=turns))
    threads.add(tx, threads.KnownThread(_CHANNEL, root, tx.now, conversation, BEN))
    rechecks.add_missing(tx, [rechecks.Recheck(_CHANNEL, root, tx.now, due=tx.now + 3600)])
    said: list[BaseMessage] = []
    for turn in range(turns):
        ts = f"{began + turn * 60}.000100"
        entry = ledger.Entry(_CHANNEL, ts, "question", root, conversation, BEN, float(ts), turn + 1, "stored")
        ledger.add(tx, entry)
        ledger.add(tx, entry._replace(kind="answer"))
        replies.add(tx, replies.PostedReply(_CHANNEL, f"{began + turn * 60 + 5}.000100", root, ts, job=0))
        said.append(messages.question(Post(_CHANNEL, ts, root, BEN, QUESTION)))
        said.append(messages.in_answer(AIMessage(words(57)), ts))
    checkpoint.save(tx, conversation, updated(conversation, None, said))
    return root
