"""A bot in a process of its own, with the local Slack and a scripted model in this one."""

import asyncio
import gc
import shutil
import sys
import tempfile
import time
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, TypeVar

import psutil

from bot.settings import Settings
from bot.turns import notices
from bot.turns.plans import Remark, Result
from playground.model import LocalModel, Say
from playground.slack import LocalSlack
from playground.slack.records import Message
from storage.outcomes import Outcome
from tests.process import RUN, BotProcess, bot_process
from tests.world import BEN, GENERAL, MANIFEST, World

T = TypeVar("T")
Build = Literal["baseline", "streaming", "wipeboard"]

_BASELINE = (sys.executable, Path(__file__).with_name("baseline.py"))
COMMANDS = {"baseline": _BASELINE, "streaming": (*_BASELINE, "--stream"), "wipeboard": RUN}
# By default the model is OpenAI's, whose list price is looked up. A model on loopback would have none.
DEFAULTS = {"prices": f"{Settings.model_fields['model'].default}=openai"}
QUESTION = "What should we check before we move the billing service to the new cluster next week?"
TOO_LONG = notices.closing(Result(Outcome.ANSWERED, [Remark.TOO_LONG]))  # said once in a long thread
TURN_SECONDS = 120
_ENDING_CALLS = ("chat.stopStream", "chat.postMessage")


def words(count: int) -> str:
    sentence = "First compare the settings of both clusters and then move a small share of traffic"
    return " ".join((sentence.split() * count)[:count])


class WatchedSlack(LocalSlack):
    """Wakes only the channel whose reply has ended. `until` would wake a hundred askers at every call."""

    def __init__(self) -> None:
        super().__init__(MANIFEST)
        self.endings: dict[str, asyncio.Event] = {}

    async def perform(self, method: str, args: dict[str, Any], effect: Callable[[], T]) -> T:
        result = await super().perform(method, args, effect)
        if method in _ENDING_CALLS and args["channel"] in self.endings:
            self.endings.pop(args["channel"]).set()
        return result


@dataclass
class Cost:
    """What a stretch of work took. CPU is user plus system time, in seconds."""

    seconds: float = 0
    bot_cpu: float = 0
    harness_cpu: float = 0
    peak_bytes: int = 0


class Rig:
    def __init__(self, world: World, bots: list[BotProcess]) -> None:
        self.world, self.bots = world, bots
        self.slack: WatchedSlack = world.slack
        self.answer = Say(words(57))
        world.model.script = self._respond

    def _respond(self, _: object) -> Say:
        self.world.model.requests.clear()  # nothing here reads them, and they are large
        return self.answer

    async def turn(
        self, channel: str = GENERAL, thread: Message | None = None, user: str = BEN, text: str = QUESTION
    ) -> Message:
        """Asks, and returns the question once the whole answer is in Slack. One at a time per channel."""
        ended = self.slack.endings[thread.channel if thread else channel] = asyncio.Event()
        question: Message = await self.world.mention(text, user, channel, thread, wait=False)
        async with asyncio.timeout(TURN_SECONDS):
            await ended.wait()
        shown = self.slack.replies(question)[-1].text
        if shown not in (self.answer.text, f"{self.answer.text}\n\n{TOO_LONG}"):
            raise RuntimeError(f"The bot answered {shown!r}")
        return question

    async def converse(self, turns: int, channel: str = GENERAL, user: str = BEN) -> Message:
        """A new thread. Returns its root."""
        root = await self.turn(channel, user=user)
        for _ in range(turns - 1):
            await self.turn(thread=root, user=user)
        return root

    def add_channels(self, count: int) -> dict[str, str]:
        """Each with a person of its own, by channel."""
        people = [self.slack.add_user(f"UP{number}", f"Person {number}") for number in range(count)]
        return {self.slack.add_channel(f"C{user}", user.lower(), [user]): user for user in people}

    @asynccontextmanager
    async def measured(self) -> AsyncIterator[Cost]:
        """The cost is filled in when the block ends. Memory is resident size, sampled ten times a second."""
        cost, processes = Cost(), [psutil.Process(bot.pid) for bot in self.bots]

        def clocks() -> tuple[float, float, float]:
            return time.monotonic(), sum(sum(p.cpu_times()[:2]) for p in processes), time.process_time()

        async def sample_memory() -> None:
            while True:
                cost.peak_bytes = max(cost.peak_bytes, sum(p.memory_info().rss for p in processes))
                await asyncio.sleep(0.1)

        gc.collect()
        gc.disable()  # a pause in this process would count against the bot
        sampler, before = asyncio.create_task(sample_memory()), clocks()
        try:
            yield cost
        finally:
            sampler.cancel()
            gc.enable()
        cost.seconds, cost.bot_cpu, cost.harness_cpu = (b - a for a, b in zip(before, clocks(), strict=True))


def bytes_in(folder: Path) -> int:
    return sum(path.stat().st_size for path in folder.iterdir())


@asynccontextmanager
async def running(build: Build, **options: Any) -> AsyncIterator[Rig]:
    """As `prepared`, then started and warmed up by three turns for each replica."""
    async with prepared(build, **options) as rig:
        for bot in rig.bots:
            await bot.start()
        await rig.converse(3 * len(rig.bots))
        yield rig


@asynccontextmanager
async def prepared(
    build: Build, *, store: Path | None = None, replicas: int = 1, **settings: Any
) -> AsyncIterator[Rig]:
    """Ready to start on a copy of `store`, or on an empty folder."""
    settings = DEFAULTS | settings
    async with AsyncExitStack() as stack:
        enter = stack.enter_async_context
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="wipeboard-benchmark-")))
        if store:
            shutil.copytree(store, folder, dirs_exist_ok=True)
        world = World(await enter(WatchedSlack()), await enter(LocalModel()), folder)
        if build != "wipeboard":
            world.slack.subscribed = {"app_mention"}  # all that it would ask Slack for
        bots = [await enter(bot_process(world, COMMANDS[build], **settings)) for _ in range(replicas)]
        rig = Rig(world, bots)
        try:
            yield rig
        except Exception as error:
            error.add_note("\n".join(f"The output of {build}:\n{bot.output[-2000:]}" for bot in bots))
            raise
