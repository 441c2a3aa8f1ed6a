"""Uses a released bot, kills it with work in hand, and saves its store and its Slack.

`record.py` runs this file inside the release's own tree, so every import below is that release's code.
Each subject has a channel of its own, so that forgetting one reaches no other.
"""

import asyncio
import dataclasses
import gzip
import json
import re
import shutil
import subprocess
import sys
import tempfile
from collections import defaultdict
from contextlib import ExitStack
from pathlib import Path

import psycopg

from playground.model import Call, Fail
from playground.slack import elements_of
from tests import acting
from tests.crashes import staging
from tests.postgres import running_server
from tests.process import bot_process, environment
from tests.world import ADA, BEN, CY, GENERAL, RANDOM, marker, open_world

TREE = Path.cwd()
WIPEBOARD = ("env", f"PYTHONPATH={TREE}", sys.executable, "-c", "from handlers.cli.main import main; main()")
DECADES = 10**9  # seconds

# Newer versions of pg_dump write these, and older versions of psql or the server refuse them.
NOT_PORTABLE = re.compile(r"^(\\(un)?restrict |SET transaction_timeout|-- Dumped ).*\n", re.MULTILINE)


class Scenario:
    def __init__(self, world, bot):
        self.world, self.slack, self.bot = world, world.slack, bot
        self.words = defaultdict(marker)  # by name, each a word that occurs nowhere else
        self.messages = {}  # by name
        self.facts = {}

    def rows(self, query):
        return self.world.database.sql(query) if self.world.database else staging.rows(self.world, query)

    async def idle(self):
        for _ in range(2):  # the last job may have raised events
            await self.slack.settled()
            await self.slack.until(lambda: not self.rows("SELECT 1 FROM inbox"))

    def channel(self, name):
        return self.slack.add_channel(f"C{name.upper()}", name, [ADA, BEN, CY])

    def newcomer(self, name):
        """A person and a channel of their own."""
        user = self.slack.add_user(f"U{name.upper()}", name.title())
        return {"user": user, "channel": self.slack.add_channel(f"C{name.upper()}", name, [ADA, user])}

    async def mention(self, name, *responses, **where):
        """Asks the word of that name, without waiting for an answer."""
        self.world.model.queue(*responses)
        self.messages[name] = await self.world.mention(self.words[name], **where)
        return self.messages[name]

    async def ask(self, name, *calls, **where):
        """After the calls, the model answers with the word named "NAME answer"."""
        await self.mention(name, *calls, self.words[f"{name} answer"], **where)
        await self.idle()
        return self.messages[name]

    async def post(self, name, user, channel, thread=None):
        self.messages[name] = await self.slack.post(user, channel, self.words[name], thread)
        return self.messages[name]

    def forwarding(self, message):
        return [self.slack.copy_of(message) | {"is_share": True}]

    async def talk(self):
        slack, words = self.slack, self.words
        root = await self.ask("thread")
        await slack.click(BEN, slack.replies(root)[0], "feedback", "positive")
        await self.post("chatter", CY, GENERAL, root)
        await self.ask("follow-up", Call("calculate", {"expression": "6*7"}), thread=root)

        first = await self.ask("dm", channel=slack.dm(BEN))
        await self.ask("dm follow-up", thread=first)
        await self.ask("second dm", channel=slack.dm(BEN))

        # Long enough to span several of SQLite's pages.
        file = await slack.upload("plan.txt", ("A line of the plan.\n" * 200 + words["file text"]).encode())
        await self.ask("file", channel=self.channel("files"), files=[file])

        edited = await self.ask("edited", channel=self.channel("edits"))
        await slack.edit(edited, f"<@{slack.bot_user}> {words['new wording']}")
        await self.idle()

    async def keep_notes(self):
        channel = self.channel("notes")
        for name in ("note", "removed note"):
            await self.ask(name, Call("remember", {"quote": self.words[name]}), channel=channel)
        listing = await acting.command(self.world, "notes", BEN, channel)
        ids = [int(e["value"]) for e in elements_of(listing.blocks) if e.get("action_id") == "remove_note"]
        await acting.confirm(
            self.world, await acting.press(self.world, listing, "remove_note", str(max(ids)))
        )
        self.facts |= {"kept note id": min(ids), "last note id": max(ids)}

    async def choose_settings(self):
        prompt = f"set prompt {self.words['prompt']}"
        for text in (
            prompt,
            "keep 50",
            "age 36500",
            "set answer mentions",
            "set budget 5M",
            "set model other",
        ):
            await acting.confirmed(self.world, text)

    async def spread(self):
        """A message is read by the next thread, whose answer is forwarded. So is the message itself."""
        channel = self.channel("trace")
        await self.ask("before the source", channel=channel)
        source = await self.ask("source", channel=channel)
        reader = await self.ask("reader", user=CY, channel=channel)
        assert self.words["source"] in self.world.prompt
        answer = self.forwarding(self.slack.replies(reader)[0])
        await self.ask("second hand", user=CY, channel=self.channel("onward"), attachments=answer)
        await self.ask("copy", user=CY, channel=RANDOM, attachments=self.forwarding(source))

    async def trim(self):
        root = await self.ask("trimmed", channel=self.channel("trims"))
        await self.ask("after the trimmed", thread=root)
        await acting.confirmed(self.world, "keep 2", channel=root.channel)

    async def ban(self):
        """Slack still shows all that is forgotten here."""
        leaver = self.newcomer("leaver")["user"]
        root = await self.post("not banned", BEN, self.channel("bans"))
        await self.post("banned author", leaver, root.channel, root)
        message = await self.post("banned message", BEN, root.channel, root)
        await self.ask("before the bans", thread=root)
        await acting.forget_by_shortcut(self.world, message)
        await acting.confirmed(self.world, "forget me", leaver, root.channel)

        thread = await self.post("banned thread", BEN, root.channel)
        await self.ask("in the banned thread", thread=thread)
        await acting.forget_by_shortcut(self.world, thread, shortcut="forget_thread")

    async def request_approvals(self):
        for name in ("pending", "approved"):
            await self.mention(name, Call("ops__deploy", {"target": self.words[name]}), **self.newcomer(name))
            await self.idle()
            [self.messages[f"{name} card"]] = self.slack.replies(self.messages[name])

    async def leave_turns_unfinished(self):
        """The bot takes two questions a minute from each person by now."""
        slack, words = self.slack, self.words
        # Since the restart, the bot has yet to look up who approves, and the call waits for that.
        holds = [slack.hold(method, times=1) for method in ("users.info", "chat.update")]
        await slack.click(self.messages["approved"].user, self.messages["approved card"], "approve")
        await asyncio.gather(*(hold.arrived() for hold in holds))

        half = staging.stalling(f"{words['half-written']} and so on", after=2)
        root = await self.mention("streaming", half, **self.newcomer("streaming"))
        await slack.until(lambda: any(words["half-written"] in text for text in self.world.answers(root)))
        carried = self.forwarding(await self.post("carried", CY, RANDOM))
        await self.mention("waiting", user=root.user, thread=root, attachments=carried)
        await self.mention("too fast", user=root.user, thread=root)

        for name, response in (("settled", words["settled answer"]), ("failed", Fail(400))):
            hold = slack.hold("chat.stopStream", times=1)
            await self.mention(name, response, **self.newcomer(name))
            await hold.arrived()
        self.facts["failure sentence"] = self.world.answers(self.messages["failed"])

    async def leave_erasures_unfinished(self, locks):
        """One lacks only its receipt, one its scrub too, and one has not left its checkpoint yet."""
        world = self.world

        async def forget(name):
            message = self.messages[name]
            await acting.forget_by_shortcut(world, message, message.user, wait=False)

        receipts = self.slack.hold("chat.postEphemeral")
        await forget("unconfirmed")
        await receipts.arrived()
        if world.database:  # it has no scrub to wait for
            await forget("unscrubbed")
            await self.slack.until(lambda: len(receipts.calls) == 2)
            locks.enter_context(psycopg.connect(world.database.url)).execute(
                "LOCK checkpoint_blobs IN EXCLUSIVE MODE"
            )
            await forget("unremoved")
            return
        locks.enter_context(staging.scrubs_blocked(world))
        await forget("unscrubbed")
        await self.bot.until(lambda: "erasure waits" in self.bot.output)
        await forget("unremoved")
        # The newest job's row is gone, so only the table's counter knows its id.
        last = await self.mention("last", self.words["last answer"], **self.newcomer("last"))
        await self.slack.until(lambda: not self.rows(f"SELECT 1 FROM inbox WHERE ts = '{last.ts}'"))

    async def play(self):
        await self.bot.start()
        for step in (self.talk, self.keep_notes, self.choose_settings, self.spread, self.trim, self.ban):
            await step()
            await self.idle()
        await self.request_approvals()
        for name in ("unconfirmed", "unscrubbed", "unremoved"):
            await self.ask(name, **self.newcomer(name))
        self.facts["audit"] = {
            channel: (await acting.command(self.world, "audit", channel=channel)).text
            for channel in (GENERAL, "CBANS")
        }
        self.facts["usage"] = (await acting.command(self.world, "usage")).text
        await self.bot.terminate()

        await self.bot.start(questions_per_minute=2)
        await self.leave_turns_unfinished()
        with ExitStack() as locks:
            await self.leave_erasures_unfinished(locks)
            await self.bot.kill()
        return describe(self.slack)


def describe(slack):
    def of_message(message):
        fields = dataclasses.asdict(message) | {"files": [file.id for file in message.files]}
        empty = dataclasses.asdict(type(message)("", "", "", ""))
        return {
            key: value for key, value in fields.items() if value != empty[key] and not key.endswith("_at")
        }

    state = {
        "users": {id: user["real_name"] for id, user in slack.users.items()},
        "channels": [
            {"id": c.id, "name": c.name, "members": c.members, "kind": c.kind}
            for c in slack.channels.values()
        ],
        "files": [
            {"id": f.id, "name": f.name, "mimetype": f.mimetype, "text": f.data.decode()}
            for f in slack.files.values()
        ],
        "messages": [of_message(m) for c in slack.channels.values() for m in c.messages.values()],
        "statuses": [[*thread, status] for thread, status in slack.statuses.items()],
    }
    return json.loads(json.dumps(state).replace(slack.url, "{slack}"))


def save_store(world, target):
    if world.database:
        dump = world.database.client("pg_dump", "--no-owner", "--no-privileges")
        (target / "dump.sql").write_text(NOT_PORTABLE.sub("", dump))
        return
    for name in ("wipeboard.db", "wipeboard.db-wal"):
        (target / f"{name}.gz").write_bytes(gzip.compress((world.folder / name).read_bytes(), mtime=0))


def export(world, selection):
    command = [*WIPEBOARD, "export", *selection.split()]
    done = subprocess.run(command, env=environment(world.settings()), check=True, stdout=subprocess.PIPE)
    return {key: value for key, value in json.loads(done.stdout).items() if key != "exported_at"}


async def record(scratch, database, target):
    server = shutil.copy(TREE / "tests/crashes/recording_server.py", scratch)
    ops = {"command": sys.executable, "args": [server, str(scratch / "calls")]}
    (scratch / "mcp.json").write_text(json.dumps({"mcpServers": {"ops": ops}}))
    options = {"mcp_config": scratch / "mcp.json", "approval_seconds": DECADES, "models": ("other",)}
    async with (
        open_world(scratch / "data", database) as world,
        bot_process(world, (*WIPEBOARD, "run"), **options) as bot,
    ):
        scenario = Scenario(world, bot)
        slack = await scenario.play()
        target.mkdir(parents=True)
        save_store(world, target)  # before an export opens it, which would empty the WAL
        counter = "SELECT last_value FROM inbox_id_seq"
        [(last_job,)] = scenario.rows(
            counter if database else "SELECT seq FROM sqlite_sequence WHERE name = 'inbox'"
        )
        selections = [f"--channel {id}" for id in world.slack.channels] + [f"--user {BEN}"]
        expected = {
            "words": scenario.words,
            "messages": {name: f"{m.channel} {m.ts}" for name, m in scenario.messages.items()},
            "facts": scenario.facts | {"last job id": last_job},
            "exports": {selection: export(world, selection) for selection in selections},
        }
    for name, content in (("slack.json", slack), ("expected.json", expected)):
        (target / name).write_text(json.dumps(content, indent=1) + "\n")


def main(kind, target):
    with ExitStack() as stack:
        scratch, database = Path(stack.enter_context(tempfile.TemporaryDirectory())), None
        if kind == "postgres":
            database = stack.enter_context(stack.enter_context(running_server()).database("template0"))
        asyncio.run(record(scratch, database, Path(target)))


if __name__ == "__main__":
    main(*sys.argv[1:])
