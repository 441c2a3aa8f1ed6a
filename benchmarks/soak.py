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
from contextlib import ExitStack, closing
from pathlib import Path

import click

from benchmarks.markers import Markers, bytes_in
from playground.model import Call, Request, Say
from playground.slack import Message
from storage.sqlite.database import FILE_NAME
from tests.encryption import ciphertexts
from tests.forgetting.leaks import disguised, tokens_in
from tests.postgres import running_server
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
    "markers in plain in a sealed store",
    "errors in the log",
)
CONTROL = "control: erased markers that a scan had found before"


def stored(world: World) -> bytes:
    """Its files, and on PostgreSQL all rows: the server's own files are not covered by the promise."""
    return bytes_in(world.folder) + (world.database.contents() if world.database else b"")


def unfinished_since(world: World) -> float:
    """Every deletion that was acknowledged before this time counts as erased by now."""
    now, query = time.time(), "SELECT min(received_at) FROM inbox WHERE kind = 'erasure'"
    if world.database:
        return world.database.sql(query)[0][0] or now
    with closing(sqlite3.connect(world.folder / FILE_NAME)) as database:
        return database.execute(query).fetchone()[0] or now


class Soak:
    def __init__(self, world: World, erasures: int, sealed_record: Path | None) -> None:
        self.world, self.slack, self.remaining = world, world.slack, erasures
        self.markers, self.is_sealed = Markers(sealed_record), sealed_record is not None
        self.chance = random.Random(1)
        self.counts = Counter[str](dict.fromkeys(FAULTS, 0))
        self.deleted_at: dict[str, float] = {}  # by marker, in both forms
        self.standing: dict[str, Message] = {}
        self.kept: list[tuple[Message, str]] = []
        self.seen_in_files: set[str] = set()
        self.late_in_files: set[str] = set()
        self.acked_at: dict[str, float] = {}  # by the wall clock, as the bot's inbox has it
        self.left_in_files: set[str] = set()
        self.in_plain: set[str] = set()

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
            self.markers.add(token)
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

    async def scan(self) -> set[str]:
        """Returns the markers that are stored."""
        overdue = time.monotonic() - PROMISED_SECONDS
        since = await asyncio.to_thread(unfinished_since, self.world)
        self.counts[SLOWEST] = max(self.counts[SLOWEST], round((time.time() - since) * 1000))
        data = await asyncio.to_thread(stored, self.world)
        found = await asyncio.to_thread(self.markers.among, data)
        self.left_in_files |= {token for token in found if self.acked_at.get(token, since) < since}
        self.late_in_files |= {token for token in found if self.deleted_at.get(token, overdue) < overdue}
        self.seen_in_files |= found
        if self.is_sealed:
            self.in_plain |= {match.decode() for match in re.findall(rb"(?:zq|yd)[0-9a-f]{22}", data)}
        self.counts["scans"] += 1
        self.counts["KB stored"] = len(data) // 1000
        return found

    async def keep_scanning(self, bot: BotProcess, talking: asyncio.Future) -> None:
        while not (await asyncio.wait([talking], timeout=SCAN_SECONDS))[0]:
            await self.scan()
            self.read_log(bot)
            if sys.stderr.isatty():
                print(f"{self.counts['erasures']:,} erased", file=sys.stderr, end="\r")
        await talking

    def read_log(self, bot: BotProcess) -> None:
        """Drops the lines that it has read, since the whole log is copied whenever it grows."""
        errors = [line for line in bot.logs if line["level"] == "error"]
        lines, _, bot.output = bot.output.rpartition("\n")
        self.counts[FAULTS[3]] += len(tokens_in(lines))
        self.counts[FAULTS[8]] += len(errors)
        for error in errors[:5]:
            print(error, file=sys.stderr)

    async def run(self, bot: BotProcess) -> Counter[str]:
        channels = [self.slack.add_channel(f"CSOAK{n}", f"soak-{n}", [BEN, CY]) for n in range(CHANNELS)]
        talking = asyncio.gather(*(self.talk(channels[n % CHANNELS]) for n in range(TALKERS)))
        await self.keep_scanning(bot, talking)
        await asyncio.sleep(PROMISED_SECONDS)
        self.counts[FAULTS[2]] = len(await self.scan() & self.acked_at.keys())
        self.read_log(bot)
        self.counts[FAULTS[0]] = len(self.late_in_files)
        self.counts[FAULTS[4]] = len(self.world.model.rejected)
        self.counts[FAULTS[5]] = sum(self.answers(*each) != 1 for each in self.kept)
        self.counts[FAULTS[6]] = len(self.left_in_files)
        self.counts[FAULTS[7]] = len(self.in_plain)
        self.counts["kept questions"] = len(self.kept)
        self.counts[CONTROL] = len(self.seen_in_files & self.acked_at.keys())
        return self.counts


async def soak(erasures: int, *, encrypted: bool, postgres: bool) -> bool:
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        database = stack.enter_context(stack.enter_context(running_server()).database()) if postgres else None
        options, record = {"keep": KEEP, "trim_seconds": 10, "log_level": "debug"}, None
        if encrypted:
            options["encryption_key"] = ciphertexts.new_key()
            ciphertexts.record_in(record := folder / "sealed")
        async with open_world(folder / "data", database) as world, bot_process(world, **options) as bot:
            run = Soak(world, erasures, record)
            world.model.script = run.respond
            await bot.start()
            started = time.monotonic()
            counts = await run.run(bot)
        seconds, store = time.monotonic() - started, f"SQLite {sqlite3.sqlite_version}"
        if database:
            store = f"PostgreSQL {database.sql('SHOW server_version')[0][0]}, where its rows count as files"
    print(f"{store}, {'with a' if encrypted else 'no'} key, {seconds:.0f} s")
    for name, count in counts.items():
        print(f"{count:>8,}  {name}")
    return counts[CONTROL] > 0 and not any(counts[name] for name in FAULTS)


@click.command()
@click.argument("erasures", type=click.IntRange(1), default=10_000)
@click.option("--encrypted", is_flag=True, help="Give the bot an encryption key.")
@click.option("--database", type=click.Choice(["sqlite", "postgres"]), default="sqlite")
def main(erasures: int, encrypted: bool, database: str) -> None:
    """Erase among concurrent turns, and count what is left."""
    sys.exit(0 if asyncio.run(soak(erasures, encrypted=encrypted, postgres=database == "postgres")) else 1)


if __name__ == "__main__":
    main()
