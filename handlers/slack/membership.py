"""Who is in a channel, and who is in the workspace. Both are cached in this process, and never stored."""

import asyncio
import time
from collections.abc import Mapping, Set

from cachetools import TTLCache
from slack_sdk.web.async_client import AsyncWebClient

from bot.ports.failures import SlackFailure
from bot.ports.reading import Audience, Person
from handlers.slack.channel_info import read_channel
from handlers.slack.client import call
from handlers.slack.markup import Node, nodes
from handlers.slack.paging import PAGE_SIZE, has_more, pages
from handlers.slack.people import read_person

MAX_PAGES = 10  # of about 1,000 people
AUDIENCE_SECONDS = 60  # an event ends this early, but only in the replica that gets it
ROSTER_SECONDS = 600
FRESH_SECONDS_PER_PAGE = 60  # Slack gives 20 pages a minute, and each takes seconds


async def list_members(
    client: AsyncWebClient, channel: str, most_pages: int, *, until: Set[str] | None = None
) -> set[str] | None:
    """Stops early once it has all of `until`. None if Slack's list is empty or too long."""
    members: set[str] = set()
    async for page in pages(client.conversations_members, most_pages, channel=channel):
        members.update(page.get("members") or ())
        if members and (not has_more(page) or (until and until <= members)):
            return members
    return None


class Membership:
    """Look-ups run as tasks, so one that a caller stops waiting for still serves the next."""

    def __init__(self, client: AsyncWebClient, team: str, enterprise: str) -> None:
        self._client = client
        self._workspace = team, enterprise
        self._audiences = TTLCache[str, asyncio.Task[Audience | SlackFailure]](200, AUDIENCE_SECONDS)
        self._roster: dict[str, Person] = {}
        self._listed_at = float("-inf")
        self._listing: asyncio.Task[SlackFailure | None] | None = None
        self._changed: set[str] = set()  # people, since the newest listing began

    async def audience(self, channel: str, *, fresh: bool) -> Audience:
        if fresh or (lookup := self._audiences.get(channel)) is None:
            lookup = self._audiences[channel] = asyncio.create_task(self._look_up(channel))
        if isinstance(found := await asyncio.shield(lookup), SlackFailure):
            raise found
        return found

    def channel_changed(self, channel: str) -> None:
        self._audiences.pop(channel, None)

    async def roster(self, *, fresh: bool) -> Mapping[str, Person]:
        size = len(self._roster) // PAGE_SIZE + 1
        if time.monotonic() - self._listed_at > (FRESH_SECONDS_PER_PAGE * size if fresh else ROSTER_SECONDS):
            if self._listing is None or self._listing.done():
                self._listing = asyncio.create_task(self._list_people())
            if failure := await asyncio.shield(self._listing):
                raise failure
        return self._roster

    def person_changed(self, record: Node) -> None:
        """Events come in any order, so one can take a person off the list but never vouch for them."""
        person = read_person(record["id"], record, *self._workspace)
        if not person.sees_public_channels or not self._roster.get(person.id, person).sees_public_channels:
            self._roster.pop(person.id, None)
            self._changed.add(person.id)

    async def _look_up(self, channel: str) -> Audience | SlackFailure:
        try:
            info = (await call(self._client.conversations_info(channel=channel))).get("channel") or {}
            if members := await list_members(self._client, channel, MAX_PAGES):
                return Audience(read_channel(channel, info), frozenset(members))
        except SlackFailure as failure:
            return failure
        return SlackFailure("members_not_listed")

    async def _list_people(self) -> SlackFailure | None:
        self._changed.clear()
        began = time.monotonic()
        people: dict[str, Person] = {}
        try:
            async for page in pages(self._client.users_list, MAX_PAGES):
                people |= {
                    r["id"]: read_person(r["id"], r, *self._workspace) for r in nodes(page.get("members"))
                }
        except SlackFailure as failure:
            return failure
        self._roster = {id: person for id, person in people.items() if id not in self._changed}
        self._listed_at = began
        return None
