"""A local Slack, a scripted model and the real bot between them."""

import asyncio
import secrets
import shutil
from contextlib import AsyncExitStack, asynccontextmanager

from bot.memory.retention import trim_due_channels
from bot.model.history import JOINT
from bot.settings import Settings
from handlers.manifest import load_manifest
from handlers.service import running_bot
from playground.model import LocalModel
from playground.model.request import text_of, without_times
from playground.slack import LocalSlack
from storage.backup import back_up
from storage.sqlite.database import FILE_NAME
from storage.tables import inbox
from tests.encryption import ciphertexts

ADA, BEN, CY = "UADA", "UBEN", "UCY"  # Ada is an admin
GENERAL, RANDOM = "CGENERAL", "CRANDOM"
MANIFEST = load_manifest()
CLOSED_PORT = "http://127.0.0.1:9"


def marker():
    """A word that occurs nowhere else."""
    return "zq" + secrets.token_hex(11)


def on_disk(folder, text):
    """Whether any file holds the text, plain or sealed. A page boundary can split it, so half counts."""
    halves = [part.encode() for part in (text[: len(text) // 2], text[len(text) // 2 :])]
    halves += ciphertexts.halves_of(text)
    contents = [path.read_bytes() for path in folder.rglob("*") if path.is_file()]
    return any(half in content for content in contents for half in halves)


class SlackOverHttp(LocalSlack):
    """An event waits for a stopped bot, as it does in Socket Mode, where real Slack would keep retrying."""

    async def _push(self, envelope):
        if envelope.type != "events_api":
            return False
        await self.until(lambda: self.request_url, timeout=120)
        return await self._post(envelope)


class World:
    def __init__(self, slack, model, folder, database=None):
        self.slack, self.model, self.folder = slack, model, folder
        self.database = database  # a PostgreSQL database of tests/postgres.py, or None for SQLite
        self.over_http = isinstance(slack, SlackOverHttp)
        self.bot = None
        self.options = {}
        self.empty_store = None  # of tests/quick_starts.py, for a first start without migrations
        self._running = AsyncExitStack()

    def settings(self, **options):
        return Settings(
            _env_file=None,
            **{
                "slack_bot_token": self.slack.bot_token,
                "slack_app_token": None if self.over_http else self.slack.app_token,
                "slack_signing_secret": self.slack.signing_secret,
                "slack_api_url": self.slack.api_url,
                "openai_api_key": "sk-test",
                "openai_base_url": self.model.url,
                "searxng_url": CLOSED_PORT,
                "weather_url": CLOSED_PORT,
                "geocoding_url": CLOSED_PORT,
                "data_dir": self.folder,
                "database_url": self.database.url if self.database else None,
                "port": 0,
                "drain_seconds": 0,
                "questions_per_minute": 10_000,
                **self.options,
                **options,
            },
        )

    async def start(self, **options):
        """The options are fields of Settings, and hold across restarts."""
        self.options |= options
        settings = self.settings()
        if self.empty_store and not settings.database_url and not self.folder.exists():
            self.empty_store.copy_to(self.folder)
        self.bot = await self._running.enter_async_context(running_bot(settings))
        if self.over_http:
            self.slack.request_url = f"{self.bot.url}/slack/events"
            self.slack.changed()
        else:
            await self.slack.until(lambda: self.slack.connections)

    async def stop(self, others=0):
        """`others` is the number of replicas that stay connected."""
        if self.over_http:
            self.slack.request_url = None
        await self._running.aclose()
        self.bot = None
        await self.slack.until(lambda: len(self.slack.connections) <= others)

    async def restart(self, **options):
        await self.stop()
        await self.start(**options)

    def back_up(self):
        """Returns what `restore` takes."""
        if self.database:
            return self.database.client("pg_dump", "--clean", "--if-exists")
        return back_up(self.folder, None, str(self.folder.with_name(f"{marker()}.db")))

    def restore(self, backup):
        """As the docs say to, with the bot stopped."""
        if self.database:
            script = self.folder.with_name("restore.sql")
            script.write_text(backup)
            self.database.client("psql", "--quiet", f"--file={script}")
            return
        for path in self.folder.glob(f"{FILE_NAME}*"):
            path.unlink()
        shutil.copy(backup, self.folder / FILE_NAME)

    async def idle(self):
        """Returns when every event is acked and no job is due. A deletion's notice may still wait."""
        async with asyncio.timeout(30):
            while True:
                await self.slack.settled()
                if not await self.bot.store.read(inbox.lanes):
                    await self.slack.settled()
                    if not await self.bot.store.read(inbox.lanes):
                        return
                await asyncio.sleep(0.005)

    async def mention(self, text, user=BEN, channel=GENERAL, thread=None, **more):
        """Posts a question without waiting for its answer. A thread names its own channel."""
        channel = thread.channel if thread else channel
        text = text if channel.startswith("D") else f"<@{self.slack.bot_user}> {text}"
        return await self.slack.post(user, channel, text, thread=thread.root if thread else None, **more)

    async def ask(self, *args, **more):
        question = await self.mention(*args, **more)
        await self.idle()
        return question

    async def delete(self, message):
        await self.slack.delete(message)
        await self.idle()

    async def trim(self):
        """One pass of the scheduled job."""
        await trim_due_channels(self.bot.store, self.settings())

    def answers(self, message):
        """The text of each of the bot's messages in that thread."""
        return [reply.text for reply in self.slack.replies(message)]

    @property
    def prompt(self):
        """All the text of the newest model request, without the speakers' times."""
        return without_times(self.model.requests[-1].text)

    @property
    def said(self):
        """The role and text of that request's messages, without the instructions and the times.

        Questions and asides that follow each other are sent as one message, and are listed apart here.
        """
        return [
            (message["role"], without_times(part))
            for message in self.model.requests[-1].messages[1:]
            for part in (text_of(message).split(JOINT) if message["role"] == "user" else [text_of(message)])
        ]

    def on_disk(self, text):
        """On PostgreSQL, whether any row holds it: the server's files are not covered by the promise."""
        return on_disk(self.folder, text) or bool(self.database and self.database.holds(text))

    def stored_bytes(self):
        """All files, and on PostgreSQL all rows."""
        files = b"".join(path.read_bytes() for path in self.folder.rglob("*") if path.is_file())
        return files + (self.database.contents() if self.database else b"")


@asynccontextmanager
async def open_world(folder, database=None, transport="socket"):
    workspace = SlackOverHttp if transport == "http" else LocalSlack
    async with workspace(MANIFEST) as slack, LocalModel() as model:
        world = World(slack, model, folder, database)
        try:
            yield world
        finally:
            slack.heal()
            await world.stop()
        assert model.rejected == [] or model.context_chars, "the model was sent an invalid request"
