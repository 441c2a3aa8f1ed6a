"""Reading people, threads and files from Slack."""

import asyncio
import copy
import time
from collections.abc import Mapping, Sequence
from dataclasses import replace
from decimal import Decimal
from typing import Any

import aiohttp
from cachetools import TTLCache
from slack_sdk.web.async_client import AsyncWebClient

from bot.channels.policy import is_dm
from bot.ports.failures import SlackFailure
from bot.ports.reading import Audience, Channel, Listing, Person, Post, SharedFile, is_person
from handlers.slack.channel_info import ChannelInfo, read_channel
from handlers.slack.client import call, call_with_time, impatient
from handlers.slack.downloads import download, file_info
from handlers.slack.hidden_history import hides
from handlers.slack.markup import Node, field_of, nodes
from handlers.slack.membership import Membership, list_members
from handlers.slack.paging import MAX_LIST_PAGES, PAGE_SIZE, has_more, pages
from handlers.slack.people import look_up
from handlers.slack.posts import is_tombstone, read_posts
from handlers.slack.search import WebApiSearch

MAX_PAGES = 10  # a thread or a history is read up to about 10,000 messages
_TAIL_PROBES = 6
_NAMING_SECONDS = 2
_CHANNEL_TYPES = "public_channel,private_channel"
_CONVERSATION_TYPES = f"{_CHANNEL_TYPES},mpim,im"


class WebApiReader:
    def __init__(
        self,
        client: AsyncWebClient,
        session: aiohttp.ClientSession,
        *,
        team: str,
        team_url: str,
        bot_user: str,
        bot_id: str,
        enterprise: str = "",
    ) -> None:
        self.team = team
        self.enterprise = enterprise
        self.bot_user = bot_user
        self.search = WebApiSearch(client)
        self._client = self._patient_client = client
        self._session = session
        self._team_url = team_url.rstrip("/")
        self._bot_id = bot_id
        self._people = TTLCache[str, Person](maxsize=5000, ttl=600)
        self._unknown = TTLCache[str, bool](maxsize=1000, ttl=10)
        self._lookups: dict[str, asyncio.Task[Person | None]] = {}
        self._channels = ChannelInfo(client)
        self._membership = Membership(client, team, enterprise)

    def impatient(self) -> "WebApiReader":
        twin = copy.copy(self)  # with the same caches
        twin._client = impatient(self._client)
        return twin

    async def person(self, user: str, *, fresh: bool = False) -> Person | None:
        if not fresh and ((known := self._people.get(user)) or user in self._unknown):
            return known
        if user not in self._lookups:
            self._lookups[user] = asyncio.create_task(self._look_up(user))
        return await asyncio.shield(self._lookups[user])  # one cancelled caller must not fail the others

    async def _look_up(self, user: str) -> Person | None:
        try:
            person = self._people[user] = await look_up(
                self._patient_client, user, self.team, self.enterprise
            )
        except SlackFailure as failure:
            if failure.lasting:
                self._people.pop(user, None)
                self._unknown[user] = True
            return None
        finally:
            del self._lookups[user]
        return person

    async def attributed(self, post: Post, seconds: float = _NAMING_SECONDS) -> Post | None:
        """An app can post in a person's name, and that post is theirs. None if Slack does not say in time."""
        if post.ours or not (post.bot_id and is_person(post.author)):
            return post
        if not is_dm(post.channel):  # no other bot can post in a DM with this one
            try:
                async with asyncio.timeout(seconds):
                    person = await self.person(post.author)
            except TimeoutError:
                return None
            if person is None or person.is_bot:
                return post if person or post.author in self._unknown else None
        return replace(post, from_bot=False, label="")

    async def channel(self, channel: str) -> Channel | None:
        return await self._channels.get(channel)

    def channel_changed(self, channel: str) -> None:
        self._channels.drop(channel)
        self._membership.channel_changed(channel)

    def members_changed(self, channel: str) -> None:
        self._membership.channel_changed(channel)

    def person_changed(self, record: Node) -> None:
        self._people.pop(record["id"], None)
        self._membership.person_changed(record)

    async def audience(self, channel: str, *, fresh: bool) -> Audience:
        return await self._membership.audience(channel, fresh=fresh)

    async def roster(self, *, fresh: bool) -> Mapping[str, Person]:
        return await self._membership.roster(fresh=fresh)

    async def joined_channels(self, user: str = "") -> dict[str, Channel]:
        found = await self._conversations(_CHANNEL_TYPES, **({"user": user} if user else {}))
        channels = {each["id"]: read_channel(each["id"], each) for each in found if not each.get("is_im")}
        return {id: channel for id, channel in channels.items() if channel.kind != "group DM"}

    async def thread(self, channel: str, root: str, *, oldest: str = "") -> Listing:
        messages: list[Node] = []
        complete = False
        replies = self._client.conversations_replies
        try:
            async for page in pages(replies, MAX_PAGES, channel=channel, ts=root, **_since(oldest)):
                messages += nodes(page.get("messages"))
                complete = not has_more(page)
        except SlackFailure as failure:
            if failure.code == "thread_not_found" and await self._is_gone(channel, root):
                return Listing((), complete=True)
            raise
        if oldest and all(message.get("ts") != root for message in messages):
            messages[:0] = nodes((await call(replies(channel=channel, ts=root, limit=1))).get("messages"))[:1]
        if messages and not complete:
            messages += await self._tail(channel, root, messages)
        return await self._listing(messages, channel, complete=complete)

    async def _is_gone(self, channel: str, root: str) -> bool:
        page = await call(
            self._client.conversations_history(channel=channel, latest=root, inclusive=True, limit=1)
        )
        return all(each.get("ts") != root or is_tombstone(each) for each in nodes(page.get("messages")))

    async def _tail(self, channel: str, root: str, read: list[Node]) -> list[Node]:
        """The newest replies of an overlong thread. Slack only pages forwards, so bisect by time."""
        end = Decimal(read[0].get("latest_reply") or await self._slack_time())
        found = read
        for _ in range(_TAIL_PROBES):
            middle = (Decimal(found[-1]["ts"]) + end) / 2
            since = _since(f"{middle:.6f}")
            page = await call(
                self._client.conversations_replies(channel=channel, ts=root, limit=PAGE_SIZE, **since)
            )
            found = [message for message in nodes(page.get("messages")) if message["ts"] != root] or found
            if not has_more(page):
                break
        return found

    async def _slack_time(self) -> float:
        _, now = await call_with_time(self._client.auth_test())
        return now or time.time()

    async def history(self, channel: str, *, oldest: str, limit: int, latest: str = "") -> Listing:
        messages: list[Node] = []
        listing = Listing((), complete=False)
        size = min(limit + 1, PAGE_SIZE)
        history = self._client.conversations_history
        span = _since(oldest) | ({"latest": latest} if latest else {})
        async for page in pages(history, MAX_PAGES, channel=channel, limit=size, **span):
            messages += nodes(page.get("messages"))
            listing = await self._listing(messages, channel, complete=not has_more(page))
            if (excess := len(listing.posts) - limit) > 0:
                posts = listing.posts[excess:]
                orphaned = [each for each in listing.orphaned if Decimal(each[0]) > Decimal(posts[0].ts)]
                return replace(listing, posts=posts, complete=False, orphaned=orphaned)
        return listing

    async def post(self, channel: str, ts: str, thread: str) -> Post | None:
        try:
            page = await call(
                self._client.conversations_replies(
                    channel=channel, ts=thread or ts, oldest=ts, latest=ts, inclusive=True, limit=2
                )
            )
        except SlackFailure as failure:
            if failure.code in ("thread_not_found", "message_not_found"):
                return None
            raise
        listing = await self._listing(nodes(page.get("messages")), channel, complete=True)
        if ts in listing.unread:
            raise SlackFailure("not_a_post", lasting=True)
        return next((post for post in listing.posts if post.ts == ts), None)

    async def _listing(self, messages: Sequence[Node], channel: str, *, complete: bool) -> Listing:
        # By ts, since every page of a thread repeats its root.
        there = {str(message.get("ts")): message for message in messages if not is_tombstone(message)}
        read = await read_posts(there.values(), channel, self.bot_user, self._bot_id)
        found = dict(zip(there, read, strict=True))
        posts = sorted(filter(None, found.values()), key=lambda post: Decimal(post.ts))
        by_apps = [post for post in posts if post.bot_id and not post.ours]
        attributed = dict(zip(by_apps, await asyncio.gather(*map(self.attributed, by_apps)), strict=True))
        unread = frozenset(ts for ts, post in found.items() if post is None)
        orphaned = [
            (field_of(each, "ts"), field_of(each, "latest_reply"))
            for each in messages
            if is_tombstone(each) and each.get("reply_count")
        ]
        return Listing([attributed.get(post) or post for post in posts], complete, unread, orphaned)

    async def hides(self, channel: str, ts: str) -> bool:
        if self.enterprise:  # a paid plan
            return False
        return await hides(self._client, channel, ts, await self._slack_time())

    async def was_archived_or_converted(self, channel: str, *, was_private: bool) -> bool:
        """Slack may report either as the bot's leaving. Raises SlackFailure if it may yet say."""
        try:
            info = (await call(self._client.conversations_info(channel=channel))).get("channel") or {}
        except SlackFailure as failure:
            if failure.lasting:
                return False
            raise
        is_converted = info.get("is_member") and bool(info.get("is_private")) != was_private
        return bool(info.get("is_archived") or is_converted)

    async def is_member(self, channel: str, user: str) -> bool:
        """False if Slack does not say."""
        try:
            return user in (await list_members(self._client, channel, MAX_LIST_PAGES, until={user}) or ())
        except SlackFailure:
            return False

    async def channels_of(self, user: str) -> dict[str, str]:
        """The names, by id, of the conversations that both the bot and this person are in."""
        theirs = {each["id"] for each in await self._conversations(user=user)}
        return {
            each["id"]: each.get("name") or "direct message"
            for each in await self._conversations()
            if (each.get("user") == user if each.get("is_im") else each["id"] in theirs)
        }

    async def _conversations(self, types: str = _CONVERSATION_TYPES, **whose: str) -> list[Node]:
        found = pages(self._client.users_conversations, MAX_LIST_PAGES, types=types, **whose)
        return [each async for page in found for each in nodes(page.get("channels"))]

    async def file(self, file_id: str) -> SharedFile:
        return await file_info(self._client, file_id)

    async def download(self, file: SharedFile, *, max_bytes: int) -> tuple[SharedFile, bytes]:
        return await download(self._client, self._session, file, max_bytes)

    def link(self, channel: str, ts: str, thread: str) -> str:
        url = f"{self._team_url}/archives/{channel}/p{ts.replace('.', '')}"
        return url if thread in ("", ts) else f"{url}?thread_ts={thread}&cid={channel}"


def _since(oldest: str) -> dict[str, Any]:
    return {"oldest": oldest, "inclusive": True} if oldest else {}
