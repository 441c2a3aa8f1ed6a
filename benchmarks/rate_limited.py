"""30 people in a minute under Slack's documented rate limits, with and without a restart just before.

A run takes a real minute and leaves the processor nearly idle, so a row's runs go side by side, each with a
Slack, a model and a bot of its own.
"""

import asyncio
import copy
import random
import shutil
import statistics
import tempfile
import time
from collections.abc import AsyncGenerator, AsyncIterator, Callable, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from benchmarks.rig import QUESTION, TURN_SECONDS, words
from benchmarks.table import Line, Score, ms, number
from playground.model import LocalModel, Say
from playground.model.request import Request
from playground.slack import LocalSlack
from playground.slack.records import Message
from storage.opening import open_store
from storage.tables import conversations, dms, gaps
from storage.transaction import Tx
from tests.process import BotProcess, bot_process
from tests.world import ADA, MANIFEST, World

T = TypeVar("T")

PEOPLE, MINUTE, LATENCY = 30, 60, 0.08
CHANNELS = 5  # for two people in three; the others ask in their DMs
THREADS, THREADS_PER_DAY = 500, 4  # stored; a person asks a day's questions five minutes apart
MODEL_DELAY, WORDS, WORDS_PER_SECOND = 0.3, 121, 20  # 6 s from the first word to the last
ANSWER = words(WORDS)


class TimedSlack(LocalSlack):
    """Notes each thread's first new reply, which may be replaced later, and when its buttons came."""

    def __init__(self) -> None:
        super().__init__(MANIFEST)
        self.begun: dict[tuple[str, str], Message] = {}
        self.ended_at: dict[tuple[str, str], float] = {}

    async def perform(self, method: str, args: dict[str, Any], effect: Callable[[], T]) -> T:
        result: Any = await super().perform(method, args, effect)
        if method in ("chat.startStream", "chat.stopStream", "chat.postMessage", "chat.update"):
            reply = self.channels[result["channel"]].messages[result["ts"]]
            self.begun.setdefault((reply.channel, reply.root), reply)
            if "feedback_buttons" in str(reply.blocks):
                self.ended_at[reply.channel, reply.root] = time.monotonic()
                self.changed()
        return result  # type: ignore[no-any-return]


@dataclass(frozen=True)
class Asker:
    user: str
    channel: str
    thread: Message | None = None
    memory: str = ""  # words of an earlier question, which the prompt should hold


@dataclass(frozen=True)
class Answer:
    first_words: float  # after the question, less the model's wait before its first word
    complete: float  # after the model's last word
    had_memory: bool


class Workspace:
    def __init__(self, world: World, bot: BotProcess) -> None:
        self.world, self.bot = world, bot
        self.slack: TimedSlack = world.slack
        self._requests: dict[str, tuple[float, str]] = {}  # when it came and its text, by who asked

    def add_people(self, *, in_one_channel: bool = False) -> list[Asker]:
        slack = self.slack
        people = [slack.add_user(f"UP{n}", f"Person {n}") for n in range(PEOPLE)]
        channels = [slack.add_channel(f"CTEAM{n}", f"team-{n}", [ADA, *people]) for n in range(CHANNELS)]
        if in_one_channel:
            return [Asker(user, channels[0]) for user in people]
        return [
            Asker(user, channels[n % CHANNELS] if n % 3 else slack.dm(user)) for n, user in enumerate(people)
        ]

    async def ask(self, asker: Asker, text: str, **more: Any) -> Message:
        """Returns the question once its answer is complete."""
        slack = self.slack
        if asker.thread:
            slack.begun.pop((asker.channel, asker.thread.root), None)
            slack.ended_at.pop((asker.channel, asker.thread.root), None)
        question: Message = await self.world.mention(
            text, asker.user, asker.channel, asker.thread, wait=False, **more
        )
        await slack.until(lambda: (question.channel, question.root) in slack.ended_at, timeout=TURN_SECONDS)
        return question

    async def busy_minute(self, askers: Sequence[Asker], arrivals: Sequence[float]) -> list[Answer]:
        self.world.model.script = self._respond
        self.slack.latency = LATENCY
        self.slack.limit_rates()
        questions = await asyncio.gather(*map(self._ask_after, arrivals, askers))
        await self.slack.until(lambda: all(len(self._replies_to(q)) == 1 for q in questions), timeout=MINUTE)
        return list(map(self._answer, askers, questions))

    async def _ask_after(self, seconds: float, asker: Asker) -> Message:
        await asyncio.sleep(seconds)
        return await self.ask(asker, f"{QUESTION} {asker.user}")

    def _respond(self, request: Request) -> Say:
        self._requests[request.question.split()[-1]] = time.monotonic(), request.text
        return Say(ANSWER, delay=MODEL_DELAY, words_per_second=WORDS_PER_SECOND)

    def _replies_to(self, question: Message) -> list[Message]:
        return [reply for reply in self.slack.replies(question) if reply.created_at > question.created_at]

    def _answer(self, asker: Asker, question: Message) -> Answer:
        [reply], thread = self._replies_to(question), (question.channel, question.root)
        first_text_at = self.slack.begun[thread].first_text_at or reply.first_text_at
        if reply.streaming or not reply.text.startswith(ANSWER) or first_text_at is None:
            raise RuntimeError(f"The bot answered {reply.text!r}")
        asked_model_at, prompt = self._requests[asker.user]
        last_word_at = asked_model_at + MODEL_DELAY + (WORDS - 1) / WORDS_PER_SECOND
        first_words = first_text_at - question.created_at - MODEL_DELAY
        return Answer(first_words, self.slack.ended_at[thread] - last_word_at, asker.memory in prompt)


@asynccontextmanager
async def _workspace() -> AsyncIterator[Workspace]:
    """Its bot is not started yet."""
    with tempfile.TemporaryDirectory(prefix="wipeboard-benchmark-") as folder:
        async with TimedSlack() as slack, LocalModel() as model:
            world = World(slack, model, Path(folder))
            async with bot_process(world) as bot:
                yield Workspace(world, bot)


def _at_random(seed: int) -> list[float]:
    chance = random.Random(seed)
    return [chance.uniform(0, MINUTE) for _ in range(PEOPLE)]


async def rate_limited() -> list[Line]:
    spreads = {
        "evenly": ([n * MINUTE / PEOPLE for n in range(PEOPLE)], False),
        "at random": (_at_random(1), False),
        "at random and in one channel": (_at_random(2), True),
    }
    async with AsyncExitStack() as stack:
        places = [await stack.enter_async_context(_workspace()) for _ in spreads]
        await asyncio.gather(*map(_start_and_warm_up, places))
        runs = await asyncio.gather(
            *(
                place.busy_minute(place.add_people(in_one_channel=in_one), arrivals)
                for place, (arrivals, in_one) in zip(places, spreads.values(), strict=True)
            )
        )
    lines = []
    for spread, answers in zip(spreads, runs, strict=True):
        work = f"{PEOPLE} people in a minute under Slack's limits, {spread}: the slowest complete answer"
        slowest = max(answer.complete for answer in answers)
        score = Score(slowest * 1000, "{} ms", "lower", must=5000, aim=1000)
        lines.append(Line(f"{work}, after the model's last word", "", ms(slowest), score, is_ratio=False))
        lines.append(Line("First words in that run, median", wipeboard=_first_words(answers)))
    return lines


async def restart() -> AsyncGenerator[list[Line]]:
    async with _workspace() as filled:
        askers = await _fill(filled)
        while True:
            yield _restart_lines(*await _with_and_without_restart(filled, askers))


async def _with_and_without_restart(filled: Workspace, askers: Sequence[Asker]) -> Sequence[list[Answer]]:
    arrivals = _at_random(1)

    async def just_after_start(place: Workspace, lag: float) -> list[Answer]:
        await asyncio.sleep(lag)  # or both bots would want the processor at the same moments
        place.slack.latency = LATENCY
        place.slack.limit_rates()
        await place.bot.start()
        return await place.busy_minute(askers, arrivals)

    async with _workspace() as steady, _workspace() as brief, _workspace() as long:
        await _copy(filled, steady, _mark_all_checked)
        await _copy(filled, brief, lambda tx: gaps.note_listening(tx, None))
        await _copy(filled, long, _make_outage_long)
        await _start_and_warm_up(steady)
        return await asyncio.gather(
            steady.busy_minute(askers, arrivals), just_after_start(brief, 0), just_after_start(long, 0.7)
        )


def _restart_lines(usual: Sequence[Answer], *restarted: Sequence[Answer]) -> list[Line]:
    work = f"{PEOPLE} people in a minute under Slack's limits, with {THREADS} stored threads"
    lines = [Line(f"{work}: first words, median", wipeboard=_first_words(usual))]
    for outage, answers in zip(
        ("a restart", "an outage that outlasted Slack's retries"), restarted, strict=True
    ):
        # Up to a tenth more counts as the same.
        score = Score(_median(answers) * 1000, "{} ms", "lower", must=3000, aim=_median(usual) * 1100)
        lines.append(Line(f"The same just after {outage}", "", _first_words(answers), score, is_ratio=False))
        slowest, forgetful = max(a.complete for a in answers), sum(not a.had_memory for a in answers)
        figures = f"{ms(slowest)}; {number(forgetful)} of {PEOPLE}"
        lines.append(Line("Its slowest complete answer; its answers without memory", wipeboard=figures))
    if not all(answer.had_memory for answer in usual):
        raise RuntimeError("A prompt lacked its memory, although there was no restart")
    return lines


def _median(answers: Sequence[Answer]) -> float:
    return statistics.median(answer.first_words for answer in answers)


def _first_words(answers: Sequence[Answer]) -> str:
    return f"{ms(_median(answers))} (slowest {ms(max(answer.first_words for answer in answers))})"


async def _start_and_warm_up(place: Workspace) -> None:
    await place.bot.start()
    await place.ask(Asker(ADA, place.slack.dm(ADA)), QUESTION)


async def _fill(place: Workspace) -> list[Asker]:
    """By real turns. Returns the askers: every other one in a stored thread, the rest at the top level."""
    people, now = place.add_people(), time.time()
    await place.bot.start(stale_seconds=30 * 24 * 3600)

    async def talk(n: int, asker: Asker) -> Asker:
        roots = []
        for back in reversed(range(len(range(n, THREADS, PEOPLE)))):
            days, earlier = divmod(back, THREADS_PER_DAY)
            ts = f"{now - days * 24 * 3600 - earlier * 300 - 120 - n:.6f}"
            roots.append(root := await place.ask(asker, f"About topic-{n}-{back}: {QUESTION}", ts=ts))
            if (n + back) % 5 == 0 and not asker.channel.startswith("D"):
                await place.slack.post(ADA, asker.channel, "I wonder too", root, ts=f"{float(ts) + 30:.6f}")
            if (n + back) % 4 == 0:
                await place.ask(Asker(asker.user, asker.channel, root), QUESTION, ts=f"{float(ts) + 60:.6f}")
        back = n % len(roots) if n % 2 else 0
        return Asker(asker.user, asker.channel, roots[-1 - back] if n % 2 else None, f"topic-{n}-{back}:")

    askers = await asyncio.gather(*(talk(n, asker) for n, asker in enumerate(people)))
    await place.slack.settled()
    await place.bot.terminate()
    return askers


async def _copy(source: Workspace, to: Workspace, change: Callable[[Tx], None]) -> None:
    to.slack.users, to.slack.channels = copy.deepcopy((source.slack.users, source.slack.channels))
    shutil.copytree(source.world.folder, to.world.folder, dirs_exist_ok=True)
    async with open_store(to.world.folder, None, owner=True) as store:
        await store.write(change)


def _mark_all_checked(tx: Tx) -> None:
    """Also for the outage that the start will note, as if the bot had been running for hours."""
    gap = gaps.state(tx).last + 1
    conversations.mark_checked(tx, [each.id for each in conversations.unchecked(tx, gap)], gap)
    for channel in conversations.channels(tx):
        dms.change(tx, channel, heard=gap)


def _make_outage_long(tx: Tx) -> None:
    """Slack has given up on the events, so memory that cannot be compared stays out of prompts."""
    gaps.note(tx, lossy=True)
