"""What the checks work with: the bot's own reader and writer, and what has been posted so far."""

import asyncio
import re
import secrets
import time
from collections.abc import Awaitable, Callable, Collection, Iterable
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

import aiohttp
from slack_sdk.web.async_client import AsyncWebClient

from bot.ports.failures import RateLimited
from bot.ports.reading import Post, SharedFile
from bot.ports.writing import Address, Reply
from handlers.app import Identity
from handlers.cli.doctor.live.channel import Place
from handlers.cli.doctor.live.events import POLL_SECONDS, Events
from handlers.cli.doctor.live.recorder import Call, Record, RecordingClient
from handlers.slack.client import impatient
from handlers.slack.markup import Node
from handlers.slack.posts import read_post
from handlers.slack.reader import WebApiReader
from handlers.slack.writer import WebApiWriter

T = TypeVar("T")

EVENT_SECONDS = 15.0
LISTING_PAUSES = (0.25, 0.5, 1, 2, 4, 8)  # listings lag behind changes, and Slack allows about 50 a minute
PATIENCE_SECONDS = 20  # for a 429


class Unmet(Exception):
    """Slack did not do what we assume. The message says what it did, and quotes nothing."""


class Untried(Exception):
    """The check cannot be made here. The message says why."""


@dataclass(frozen=True)
class Preflight:
    """What is known before anything is posted."""

    me: Identity
    place: Place
    scopes: Collection[str]


class Shared(NamedTuple):
    file: SharedFile
    ts: str
    content: bytes


class Probe:
    def __init__(self, client: AsyncWebClient, session: aiohttp.ClientSession, preflight: Preflight) -> None:
        self.me, self.place, self.scopes = preflight.me, preflight.place, preflight.scopes
        self.channel = self.place.id
        self.record = Record()
        self.client = RecordingClient(client, self.record)
        self.reader = WebApiReader(
            impatient(self.client),
            session,
            team=self.me.team,
            team_url=self.me.team_url,
            bot_user=self.me.bot_user,
            bot_id=self.me.bot_id,
            enterprise=self.me.enterprise,
        )
        self.writer = WebApiWriter(self.client, _nothing)
        self._writer_without_streams = WebApiWriter(
            RecordingClient(client, self.record, without=["chat.startStream"]), _nothing
        )
        self.events: Events | None = None  # None in HTTP mode
        self.mark = f"doctor{secrets.token_hex(4)}"  # in every post, to find one whose response was lost
        self.began_at = time.time() - 3600  # by Slack's clock, once a check has read it
        self.recipient = self.me.bot_user  # a stream must name someone
        self.replies: list[Reply] = []
        # Each is set by the check that achieves it.
        self.root = self.streamed = self.posted = ""
        self.shared: list[Shared] = []
        self.thread_is_gone = False

    @property
    def address(self) -> Address:
        return Address(self.channel, needing(self.root), self.recipient, self.me.team, self.root)

    def reply(self, *, streaming: bool = True) -> tuple[Reply, list[str]]:
        """An answer in the thread, and the list that gets the ts of each of its messages."""
        posted: list[str] = []

        async def note(ts: str) -> None:
            posted.append(ts)

        writer = self.writer if streaming else self._writer_without_streams
        self.replies.append(writer.reply(self.address, note, _nothing))
        return self.replies[-1], posted

    def read(self, message: Node) -> Post | None:
        return read_post(message, self.channel, self.me.bot_user, self.me.bot_id)

    async def thread(self) -> dict[str, Post]:
        listing = await self.reader.thread(self.channel, needing(self.root))
        expect(listing.complete, "The thread's listing never ends.")
        return self._adopt(listing.posts)

    async def history(self) -> dict[str, Post]:
        """The top-level posts since the run began."""
        listing = await self.reader.history(self.channel, oldest=f"{self.began_at:.6f}", limit=500)
        return self._adopt(listing.posts)

    def _adopt(self, posts: Collection[Post]) -> dict[str, Post]:
        record = self.record
        for post in posts:
            if post.ours and post.ts not in record.messages and self.mark in post.text:
                record.messages.add(post.ts)
                record.unseen_shares -= bool(post.files)
        return {post.ts: post for post in posts}

    def calls_since(self, start: int) -> list[Call]:
        """Those about messages. A status is optional, and has a check of its own."""
        return [each for each in self.record.calls[start:] if each.method.startswith("chat.")]

    def listening(self) -> Events:
        if self.events is None:
            raise Untried("In HTTP mode, events go to the app's request URL and not to this command.")
        return self.events

    async def event(self, subject: str, matches: Callable[[Node], object]) -> Node:
        """The first matching event about a message or a file."""
        events = self.listening()
        if subject != self.root and not events.ours:
            raise Untried("No event has arrived at all.")
        if found := await until(lambda: next(filter(matches, events.about(subject)), None), EVENT_SECONDS):
            return found
        if not events.socket.is_open:
            raise Unmet("The socket closed. Run this again.")
        seen = type_names(each.get("subtype") or each.get("type") for each in events.about(subject))
        raise Unmet(f"No such event in {EVENT_SECONDS:g} s. Events about it: {seen}.")


def expect(condition: object, otherwise: str) -> None:
    if not condition:
        raise Unmet(otherwise)


def needing(achieved: T) -> T:
    if not achieved:
        raise Untried("It needs an earlier step.")
    return achieved


def type_names(values: Iterable[object]) -> str:
    """Slack's names for types. Anything else might be someone's text, and is not repeated."""
    names = (each if re.fullmatch(r"[a-z_][a-z0-9_]{0,49}", each) else "?" for each in map(str, values))
    return ", ".join(dict.fromkeys(names)) or "none"


async def until(condition: Callable[[], T], seconds: float) -> T:
    """The condition's first true value, or its last. Time in which this machine stalls does not count."""
    for _ in range(round(seconds / POLL_SECONDS)):
        if value := condition():
            return value
        await asyncio.sleep(POLL_SECONDS)
    return condition()


async def eventually(look: Callable[[], Awaitable[T]]) -> T:
    """Repeats a look at Slack's listings until it no longer raises Unmet."""
    for pause in LISTING_PAUSES:
        try:
            return await look()
        except Unmet:
            await asyncio.sleep(pause)
        except RateLimited as limit:
            if limit.seconds > PATIENCE_SECONDS:
                raise
            await asyncio.sleep(limit.seconds)
    return await look()


async def _nothing(*_: str) -> None:
    """There is no store to tell, and no turn that could end."""
