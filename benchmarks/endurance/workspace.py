"""One workspace: the real bot is started and killed again and again, and then left to finish."""

import asyncio
import json
import random
import shutil
import sqlite3
import tempfile
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing
from pathlib import Path

from benchmarks.endurance.records import Fault, Records
from benchmarks.endurance.servers import Script, tool_server
from benchmarks.endurance.traffic import Traffic
from benchmarks.markers import Markers, bytes_in
from storage.sqlite.database import FILE_NAME
from tests.forgetting.leaks import tokens_in
from tests.process import BotProcess, bot_process
from tests.world import World, open_world

KEEP = 100
SLACK_SECONDS = 0.02  # for each call, so that some land after the process that made them has died
DURING_START, DURING_RECOVERY = 0.1, 0.15  # their shares of the kills
RECOVERY_SECONDS = (0, 0.5)  # after it has connected
WORKING_SECONDS = (0.3, 2.5)  # after it has finished the work that it found
FINISHING_SECONDS = 120

IN_FLIGHT = "Kills that hit work in flight"
_WORK = {
    ("question", "waiting"): "a question that waited",
    ("question", "thinking"): "an answer being written",
    ("question", "delivering"): "an answer being delivered",
    "decision": "an approval being carried out",
    "card": "an approval's card being changed",
    "run": "a schedule's run being started",
    "erasure": "an erasure",
}


class Workspace:
    def __init__(self, world: World, bot: BotProcess, records: Records, tool_url: str, seed: str) -> None:
        self.world, self.slack, self.bot, self.records = world, world.slack, bot, records
        self.tool_url = tool_url
        self.markers, self._chance = Markers(), random.Random(f"{seed} kills")
        self.traffic = Traffic(world, records, self.markers, random.Random(f"{seed} traffic"))
        self.problems: list[str] = []  # faults of the run itself, such as an error in the log
        self._seen_in_files: set[str] = set()
        self._start_seconds: list[float] = []

    async def endure(self, kills: int) -> None:
        await self.start()
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(self.traffic.run())
            for _ in range(kills):
                await self._kill_at_random()
            await self.start()
            self.traffic.is_over = True
        await self.finish()
        found = self._seen_in_files & self.records.gone_at.keys()
        self.records.counts["Controls", "deleted markers that an earlier scan had found"] = len(found)

    async def start(self) -> None:
        if not self.bot.running:
            self._note_start()
            await self.bot.start()
            self._start_seconds.append(time.time() - self.records.started_at)

    async def finish(self) -> None:
        """Waits until the inbox is empty and no one-off schedule is left, and kills it for a last scan."""
        query = "SELECT kind FROM inbox WHERE kind != 'notice' UNION SELECT id FROM schedules WHERE cron = ''"
        calm, deadline = 0, time.monotonic() + FINISHING_SECONDS
        while calm < 2 and time.monotonic() < deadline:  # the last job may have raised events
            await asyncio.sleep(0.2)
            await self.slack.settled()
            left = _rows(self.world.folder, query)
            calm = 0 if left else calm + 1
        if left:
            self.problems.append(f"work that never finished: {left}")
        await self._kill()

    async def _kill_at_random(self) -> None:
        luck, point, counts = self._chance.random(), self._chance.random(), self.records.counts
        if luck < DURING_START and not self.bot.running:
            self._note_start()
            await self.bot.spawn()
            await asyncio.sleep(point * min(self._start_seconds[-3:]))
            moment = "during recovery" if self.slack.connections else "during the start"
        else:
            await self.start()
            is_early = luck < DURING_START + DURING_RECOVERY
            if not is_early:
                await self._recovered()
            least, most = RECOVERY_SECONDS if is_early else WORKING_SECONDS
            await asyncio.sleep(least + point * (most - least))
            moment = "during recovery" if is_early else "later"
        work = await self._kill()
        counts["Kills", moment] += 1
        counts.update((IN_FLIGHT, each) for each in [*work, *["of any kind"] * bool(work)])

    async def _recovered(self) -> None:
        query = (
            f"SELECT id, kind FROM inbox WHERE kind != 'notice' AND received_at < {self.records.started_at}"
        )
        deadline = time.monotonic() + FINISHING_SECONDS
        while (left := _rows(self.world.folder, query)) and self.bot.running:
            if time.monotonic() > deadline:
                self.problems.append(f"work that a start did not finish: {left}")
                return
            await asyncio.sleep(0.1)

    async def _kill(self) -> set[str]:
        """Returns the kinds of work that the kill has left unfinished."""
        if self.bot.running:
            self.records.note("kill -9")
            await self.bot.kill()
        else:
            self.problems.append(f"the bot ended by itself: {self.bot.output[-1000:]}")
        await self.slack.until(lambda: not self.slack.connections)
        self._read_log()
        with tempfile.TemporaryDirectory() as copy:  # opening the files themselves would begin their recovery
            for path in self.world.folder.glob(f"{FILE_NAME}*"):
                shutil.copy(path, copy)
            jobs = _rows(Path(copy), "SELECT kind, phase, received_at, ts, attempts, outcome FROM inbox")
            is_calling = _rows(Path(copy), "SELECT 1 FROM approvals WHERE state = 'started'")
        self.records.note(f"left in the inbox: {jobs}")
        self._scan_files(min((job[2] for job in jobs if job[0] == "erasure"), default=time.time()))
        work = {_WORK.get(job[:2]) or _WORK.get(job[0]) for job in jobs} - {None}
        return work | ({"an approved call being made"} if is_calling else set())

    def _scan_files(self, erased_until: float) -> None:
        """What was acked before the oldest erasure in the inbox counts as erased."""
        found = self.markers.among(bytes_in(self.world.folder))
        self._seen_in_files |= found
        for marker in found:
            if self.records.gone_at.get(marker, erased_until) < erased_until:
                self.records.fault(Fault.IN_FILE, marker)

    def _read_log(self) -> None:
        self.problems += [
            f"an error in the log: {line}" for line in self.bot.logs if line["level"] == "error"
        ]
        for token in tokens_in(self.bot.output):
            self.records.fault(Fault.IN_LOG, token)
        with self.world.folder.with_name("bot.log").open("a") as log:
            log.write(self.bot.output)
        self.bot.output = ""

    def _note_start(self) -> None:
        self.records.started_at = time.time()
        self.records.note("start")

    def save_evidence(self) -> None:
        """A copy of the store, and in one timeline what people, the killer, the model and Slack's API saw."""
        evidence, offset = self.world.folder.parent, time.time() - time.monotonic()
        calls = [
            (c.at + offset, f"{c.method} {c.error or ''} {json.dumps(c.args)}") for c in self.slack.calls
        ]
        lines = (f"{at:.3f} {what}\n" for at, what in sorted([*self.records.timeline, *calls]))
        (evidence / "timeline.txt").write_text("".join(lines))
        shown = (f"{m.channel} {m.root} {m.ts} {m.user} {m.text!r}\n" for m in self.slack.live_messages())
        (evidence / "slack.txt").write_text("".join(sorted(shown)))
        shutil.copytree(self.world.folder, evidence / "data before the controls")


def _rows(folder: Path, query: str) -> list[tuple]:
    with closing(
        sqlite3.connect(f"{(folder / FILE_NAME).as_uri()}?mode=ro", uri=True, timeout=20)
    ) as database:
        return database.execute(query).fetchall()


@asynccontextmanager
async def open_workspace(folder: Path, seed: str) -> AsyncIterator[Workspace]:
    await asyncio.to_thread(folder.mkdir)
    records, config = Records(), folder / "mcp.json"
    options = {"keep": KEEP, "trim_seconds": 10, "mcp_config": config, "log_level": "debug"}
    async with (
        tool_server(records, random.Random(f"{seed} tool")) as url,
        open_world(folder / "data") as world,
        bot_process(world, **options) as bot,
    ):
        config.write_text(json.dumps({"mcpServers": {"ops": {"url": url}}}))
        world.slack.latency = SLACK_SECONDS
        world.model.script = Script(world, records, random.Random(f"{seed} model"))
        yield Workspace(world, bot, records, url, seed)
