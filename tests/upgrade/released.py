"""Puts a store that a release wrote, and the Slack that it served, into a world. See `scenario.py`."""

import asyncio
import gzip
import json
import os
import sys
from pathlib import Path
from unittest.mock import patch

import pytest
from click.testing import CliRunner

from handlers.cli.main import main
from playground.slack import File, Message
from tests.forgetting.leaks import stored_among
from tests.process import environment

STORES = sorted(Path(__file__).with_name("stores").glob("*/*/"))  # RELEASE/DATABASE
MCP_SERVER = Path(__file__).parents[1] / "crashes" / "recording_server.py"
DECADES = 10**9  # seconds


def label(source):
    return f"{source.parent.name}-{source.name}"


def only_on(kind):
    """Limits a test to the stores of one database."""
    return pytest.mark.parametrize("source", [store for store in STORES if store.name == kind], ids=label)


class ReleasedStore:
    def __init__(self, source, world, scratch):
        self.source, self.world, self.scratch = source, world, scratch
        expected = json.loads((source / "expected.json").read_text())
        self.words, self.facts, self.exports = expected["words"], expected["facts"], expected["exports"]
        self._messages = expected["messages"]
        self._load_slack()
        self._load_store()

    def _load_slack(self):
        slack = self.world.slack
        state = json.loads((self.source / "slack.json").read_text().replace("{slack}", slack.url))
        for id, name in state["users"].items():
            if id not in slack.users:
                slack.add_user(id, name)
        for channel in state["channels"]:
            slack.add_channel(**channel)
        for file in state["files"]:
            id, name = file["id"], file["name"]
            url = f"{slack.url}/files-pri/{id}/{name}"
            slack.files[id] = File(id, name, file["text"].encode(), file["mimetype"], url)
        for fields in state["messages"]:
            files = [slack.files[id] for id in fields.get("files", ())]
            slack.add_message(Message(**fields | {"files": files}))
        slack.statuses |= {(channel, thread): status for channel, thread, status in state["statuses"]}

    def _load_store(self):
        if database := self.world.database:
            database.client("psql", "--no-psqlrc", "--set=ON_ERROR_STOP=1", f"--file={self.source}/dump.sql")
            return
        self.world.folder.mkdir()
        for packed in self.source.glob("*.gz"):
            (self.world.folder / packed.stem).write_bytes(gzip.decompress(packed.read_bytes()))

    async def start(self, **options):
        """Returns once the bot has finished what the release left undone, which by default is not stale."""
        ops = {"command": sys.executable, "args": ["-S", str(MCP_SERVER), str(self.scratch / "calls")]}
        (config := self.scratch / "mcp.json").write_text(json.dumps({"mcpServers": {"ops": ops}}))
        (self.scratch / "calls").touch()
        usual = {"mcp_config": config, "models": ("other",), "stale_seconds": DECADES}
        await self.world.start(**usual | options)
        await self.world.idle()

    async def cli(self, *arguments):
        with patch.dict(os.environ):
            variables = environment(self.world.settings())
            return await asyncio.to_thread(
                CliRunner().invoke, main, arguments, env=variables, catch_exceptions=False
            )

    async def export(self, selection):
        result = await self.cli("export", *selection.split())
        assert result.exit_code == 0, result.output
        return json.loads(result.stdout)

    async def assert_whole(self, *selections):
        """These exports, or all, are what the release itself gave."""
        for selection in selections or self.exports:
            expected = self.exports[selection]
            assert _without_new_fields(await self.export(selection), expected) == expected, selection

    def message(self, name):
        channel, ts = self._messages[name].split()
        return self.world.slack.channels[channel].messages[ts]

    def answers(self, name):
        return self.world.answers(self.message(name))

    def deployed(self):
        """The names of the words that the MCP tool has been called with."""
        calls = (self.scratch / "calls").read_text().split()
        return [name for call in calls for name, word in self.words.items() if word == call]

    def named_in(self, text):
        return {name for name, word in self.words.items() if word in text}

    def stored(self, *names):
        found = stored_among(self.world, [self.words[name] for name in names])
        return {name for name in names if self.words[name] in found}

    async def recalled(self, name):
        """The names of the words in the prompt for a new question in that message's thread."""
        message, asked = self.message(name), len(self.world.model.requests)
        await self.world.ask("and now?", message.user, thread=message)
        [request] = self.world.model.requests[asked:]
        return self.named_in(request.text)


def _without_new_fields(found, expected):
    if isinstance(found, dict) and isinstance(expected, dict):
        return {key: _without_new_fields(found[key], expected[key]) for key in expected if key in found}
    if isinstance(found, list) and isinstance(expected, list) and len(found) == len(expected):
        return list(map(_without_new_fields, found, expected))
    return found
