"""`recall` in a channel that stores 20,000 messages. The baseline has no such tool."""

import asyncio
import random
import tempfile
import time
from collections.abc import AsyncGenerator, Sequence
from itertools import accumulate
from pathlib import Path

import psutil
from langchain_core.messages import AIMessage, BaseMessage

from benchmarks.rig import Rig, running
from benchmarks.table import Line, Score, mb, ms
from bot.agent import messages
from bot.agent.graph import updated
from bot.memory.findings import HEADING
from bot.ports.reading import Post
from playground.model import Call, Request, Say
from storage.opening import open_store
from storage.tables import checkpoints, conversations, ledger, threads
from storage.tables.conversations import Conversation
from storage.transaction import Tx
from tests.world import GENERAL, RANDOM

MESSAGES = 20_000
THREAD_TURNS = (1, 1, 1, 2, 2, 3, 5, 10, 25, 50)  # in turn
QUESTION_WORDS, ANSWER_WORDS = 20, 80
PEOPLE = [f"UR{number}" for number in range(30)]
SAMPLES = 40

_chance = random.Random(1)
_WORDS = ["".join(_chance.choices("abcdefghijklmnoprstuvw", k=_chance.randint(3, 9))) for _ in range(30_000)]
_ZIPF = list(accumulate(1 / rank for rank in range(1, len(_WORDS) + 1)))


async def recall() -> AsyncGenerator[list[Line]]:
    with tempfile.TemporaryDirectory(prefix="wipeboard-benchmark-") as folder:
        await _fill(Path(folder))
        while True:
            yield await _run_on(Path(folder))


async def _run_on(store: Path) -> list[Line]:
    async with running("wipeboard", store=store, keep=2 * MESSAGES) as rig:
        for user in PEOPLE:
            rig.slack.add_user(user, f"Person {user}")
        sums = [Call("calculate", {"expression": "1+1"})] * SAMPLES
        await _cpu_per_turn(rig, sums)  # outlasts the trim that follows a start
        first = await _first_call(rig)
        usual = await _cpu_per_turn(rig, [_search(_text(4)) for _ in range(SAMPLES)])
        common = await _cpu_per_turn(rig, [_search(" ".join(_WORDS[:5]))] * SAMPLES)
        without = await _cpu_per_turn(rig, sums)
    return [
        _cpu_line(f"CPU for a warm `recall` of four words among {MESSAGES:,} messages", usual - without),
        _cpu_line("The same for the five commonest words", common - without),
        *first,
    ]


def _cpu_line(work: str, seconds: float) -> Line:
    return Line(work, "", ms(seconds), Score(seconds * 1000, "{} ms", "lower", must=50), is_ratio=False)


async def _first_call(rig: Rig) -> list[Line]:
    """Another channel asks all the while, so that there are acks to time."""
    bot = psutil.Process(rig.bots[0].pid)
    rig.slack.ack_seconds = 60  # a retry would restart the clock of a slow ack
    acks, memory, began = len(rig.slack.ack_latencies), bot.memory_info().rss, time.monotonic()
    asking = asyncio.create_task(_turn_with(rig, _search(_text(4))))
    while not asking.done():
        await rig.turn(RANDOM)
    seconds = await asking - began
    slowest = max(rig.slack.ack_latencies[acks:])
    ack = Score(slowest * 1000, "{} ms", "lower", must=1000)
    return [
        Line("The first `recall` there, which builds the index", wipeboard=ms(seconds)),
        Line("Slowest ack meanwhile", "", ms(slowest), ack, is_ratio=False),
        Line("Memory that this adds", wipeboard=mb(bot.memory_info().rss - memory)),
    ]


async def _cpu_per_turn(rig: Rig, calls: Sequence[Call]) -> float:
    """Each turn is stored, so each search also has new messages to index."""
    async with rig.measured() as cost:
        for call in calls:
            await _turn_with(rig, call)
    return cost.bot_cpu / len(calls)


async def _turn_with(rig: Rig, call: Call) -> float:
    """Returns when it ended."""
    results: list[str] = []

    def respond(request: Request) -> Call | Say:
        rig.world.model.requests.clear()
        results.extend(request.tool_results)
        return call if "#general" in request.text and not request.tool_results else rig.answer

    rig.world.model.script = respond
    await rig.turn()
    if not results or (call.name == "recall" and not results[0].startswith(HEADING)):
        raise RuntimeError(f"The tool returned {results}")
    return time.monotonic()


def _search(query: str) -> Call:
    return Call("recall", {"query": query})


def _text(count: int) -> str:
    return " ".join(_chance.choices(_WORDS, cum_weights=_ZIPF, k=count))


async def _fill(folder: Path) -> None:
    began = int(time.time()) - 60 * MESSAGES
    async with open_store(folder, None, owner=True) as store:
        for first in range(0, MESSAGES // 2, sum(THREAD_TURNS)):
            await store.write(_add_threads, began + 60 * first)


def _add_threads(tx: Tx, at: int) -> None:
    for turns in THREAD_TURNS:
        root, said = f"{at}.000100", list[BaseMessage]()
        conversation = f"{GENERAL}:{root}"
        # Checked for any outage to come, so the local Slack need not hold it all.
        conversations.add(tx, Conversation(conversation, GENERAL, checked=10**9, turn=turns))
        threads.add(tx, threads.KnownThread(GENERAL, root, tx.now, conversation, PEOPLE[0]))
        for turn in range(1, turns + 1):
            ts, user, at = f"{at}.000100", _chance.choice(PEOPLE), at + 60
            entry = ledger.Entry(GENERAL, ts, "question", root, conversation, user, float(ts), turn, "stored")
            ledger.add(tx, entry)
            ledger.add(tx, entry._replace(kind="answer"))
            said.append(messages.question(Post(GENERAL, ts, root, user, _text(QUESTION_WORDS))))
            said.append(messages.in_answer(AIMessage(_text(ANSWER_WORDS)), ts))
        checkpoints.replace(tx, conversation, updated(conversation, None, said))
