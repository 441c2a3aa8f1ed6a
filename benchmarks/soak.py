"""Erase among concurrent turns, and count what is left: `python -m benchmarks.soak [ERASURES]`.

The real `wipeboard run` talks to the local Slack. Its model repeats every marker that it reads, disguised.
"""

import asyncio
import random
import re
import sqlite3
import sys
import tempfile
import time
from collections import Counter
from contextlib import closing
from pathlib import Path

from playground.model import Call, Request, Say
from playground.slack import Message
from storage.sqlite.database import FILE_NAME
from tests.forgetting.leaks import disguised, tokens_in
from tests.process import BotProcess, bot_process
from tests.world import BEN, CY, World, marker, open_world

CHANNELS = 5
TALKERS = 20
KEEP = 100
PROMISED_SECONDS = 5
SCAN_SECONDS = 3

SLOWEST = "ms that the oldest unfinished erasure had waited, at the worst scan"
FAULTS = (
    "markers in a file, 5 s after their deletion",
    "markers in a request, 5 s after their deletion",
    "markers in a file at the end",
    "markers in the log",
    "invalid prompts",
    "kept questions without an answer, or with several",
    "markers in a file after their erasure had finished",
)


def halves_in(folder: Path) -> set[str]:
    """A page boundary can split a marker, so each half counts."""
    data = b"\0".join(path.read_bytes() for path in folder.iterdir())
    heads = re.findall(rb"(?:zq|yd)[0-9a-f]{10}", data)
    runs = (run[at : at + 12] for run in re.findall(rb"[0-9a-f]{12,}", data) for at in range(len(run) - 11))
    return {half.decode() for half in (*heads, *runs)}


def unfinished_since(folder: Path) -> float:
    """Every deletion that was acknowledged before this time counts as erased by now."""
    now = time.time()
    with closing(sqlite3.connect(folder / FILE_NAME)) as database:
        return (
            database.execute("SELECT min(received_at) FROM inbox WHERE kind = 'erasure'").fetchone()[0] or now
        )


def found(tokens: list[str], halves: set[str]) -> set[str]:
    forms = {token: (token, disguised(token)) for token in tokens}
    return {token for token in tokens if any(f[:12] in halves or f[12:] in halves for f in forms[token])}


class Soak:
    def __init__(self, world: World, erasures: int) -> None:
        self.world, self.slack, self.remaining = world, world.slack, erasures
        self.chance = random.Random(1)
        self.counts = Counter[str](dict.fromkeys(FAULTS, 0))
        self.deleted_at: dict[str, float] = {}  # by marker, in both forms
        self.standing: dict[str, Message] = {}
        self.kept: list[tuple[Message, str]] = []
        self.seen_in_files: set[str] = set()
        self.late_in_files: set[str] = set()
        self.acked_at: dict[str, float] = {}  # by the wall clock, as the bot's inbox has it
        self.left_in_files: set[str] = set()

    def respond(self, request: Request) -> Say | Call:
        seen, overdue = tokens_in(request.text), time.monotonic() - PROMISED_SECONDS
        self.counts["model requests"] += 1
        self.counts[FAULTS[1]] += sum(self.deleted_at.get(token, overdue) < overdue for token in seen)
        self.world.model.requests.clear()
        if not request.tool_results and self.chance.random() < 0.1:
            return Call("recall", {"query": "about"})
        label = re.findall(r"#\d+", request.question)[-1]
        return Say(" ".join([label, *sorted(set(map(disguised, seen)))]), delay=self.chance.random() / 5)

    async def talk(self, channel: str) -> None:
        """Deletes nine questions in ten: some while they are answered, the rest a little later."""
        mine: list[str] = []
        last = None
        while self.remaining > 0:
            token, label = marker(), f"#{self.counts['questions']}"
            self.counts["questions"] += 1
            thread = last if last and not last.deleted and self.chance.random() < 0.7 else None
            user = self.chance.choice([BEN, CY])
            question = await self.world.mention(f"about {token} {label}", user, channel, thread)
            luck = self.chance.random()
            self.standing[token] = question
            if luck < 0.2:
                await asyncio.sleep(luck)
                self.counts["deleted before the answer was finished"] += not self.answers(question, label)
                await self.delete(token)
                continue
            last = question
            while not self.answers(question, label):  # noqa: ASYNC110 - cheaper than waking on every change
                await asyncio.sleep(0.1)
            if luck < 0.3:
                self.kept.append((question, label))
            else:
                mine.append(token)
            if len(mine) > 3:
                await self.delete(mine.pop(self.chance.randrange(len(mine))))

    def answers(self, question: Message, label: str) -> int:
        return sum(r.text.split()[:1] == [label] and not r.streaming for r in self.slack.replies(question))

    async def delete(self, token: str) -> None:
        if self.remaining > 0:
            self.remaining -= 1
            reported = time.monotonic()
            await self.slack.delete(self.standing.pop(token))
            self.deleted_at[token] = self.deleted_at[disguised(token)] = reported
            self.acked_at[token] = time.time()
            self.counts["erasures"] += 1

    def deleted(self, before: float) -> list[str]:
        return [token for token, at in self.deleted_at.items() if at < before and token.startswith("zq")]

    async def scan(self) -> None:
        while True:
            await asyncio.sleep(SCAN_SECONDS)
            overdue, standing = self.deleted(time.monotonic() - PROMISED_SECONDS), list(self.standing)
            since = unfinished_since(self.world.folder)
            self.counts[SLOWEST] = max(self.counts[SLOWEST], round((time.time() - since) * 1000))
            finished = [token for token, at in self.acked_at.items() if at < since]
            halves = await asyncio.to_thread(halves_in, self.world.folder)
            self.left_in_files |= found(finished, halves)
            self.late_in_files |= found(overdue, halves)
            self.seen_in_files |= found(standing, halves)
            self.counts["scans of the files"] += 1
            print(f"{self.counts['erasures']:,} erased", file=sys.stderr, end="\r")

    async def run(self, bot: BotProcess) -> Counter[str]:
        channels = [self.slack.add_channel(f"CSOAK{n}", f"soak-{n}", [BEN, CY]) for n in range(CHANNELS)]
        scanning = asyncio.create_task(self.scan())
        await asyncio.gather(*(self.talk(channels[n % CHANNELS]) for n in range(TALKERS)))
        await asyncio.sleep(PROMISED_SECONDS)
        scanning.cancel()
        deleted = self.deleted(time.monotonic())
        self.counts[FAULTS[0]] = len(self.late_in_files)
        self.counts[FAULTS[2]] = len(found(deleted, halves_in(self.world.folder)))
        self.counts[FAULTS[3]] = len(tokens_in(bot.output))
        self.counts[FAULTS[4]] = len(self.world.model.rejected)
        self.counts[FAULTS[5]] = sum(self.answers(*each) != 1 for each in self.kept)
        self.counts[FAULTS[6]] = len(self.left_in_files)
        self.counts["kept questions"] = len(self.kept)
        self.counts["control: erased markers that a scan had found before"] = len(
            self.seen_in_files & {*deleted}
        )
        errors = [line for line in bot.logs if line["level"] == "error"]
        print(*errors[:5], sep="\n", file=sys.stderr)
        self.counts["errors in the log"] = len(errors)
        self.counts["KB in the files"] = sum(p.stat().st_size for p in self.world.folder.iterdir()) // 1000
        return self.counts


async def main(erasures: int) -> bool:
    with tempfile.TemporaryDirectory() as folder:
        async with open_world(Path(folder)) as world, bot_process(world, keep=KEEP, trim_seconds=10) as bot:
            soak = Soak(world, erasures)
            world.model.script = soak.respond
            await bot.start(log_level="debug")
            started = time.monotonic()
            counts = await soak.run(bot)
    print(f"SQLite {sqlite3.sqlite_version}, {time.monotonic() - started:.0f} s")
    for name, count in counts.items():
        print(f"{count:>8,}  {name}")
    return not any(counts[name] for name in FAULTS)


if __name__ == "__main__":
    sys.exit(0 if asyncio.run(main(int(sys.argv[1]) if len(sys.argv) > 1 else 10_000)) else 1)
