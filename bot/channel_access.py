"""The rule for other channels: which of them a turn may read, or name, given who can see its answer.

A source is a channel that the bot is in and the operator allows, and never a DM or a group DM. In a DM, the
asker must be in it, or be a full member of the workspace if it is public. Anywhere else it must be public,
and all who are there must be full members. Whatever Slack does not confirm is refused.
"""

import asyncio
import logging
import re
import unicodedata
from collections.abc import Callable, Collection, Mapping
from typing import NamedTuple

from bot import permalinks
from bot.channels.policy import is_dm
from bot.permissions import is_enabled_in
from bot.ports.failures import SlackFailure
from bot.ports.reading import Channel, Person, SlackReader, is_person
from bot.settings import Settings

TOOL = "read_slack"  # where it is not on offer, no tool reads another channel
ANY_PUBLIC = "public"  # stands for a public channel that is no source, but that a file was forwarded from
CHECK_SECONDS = 20
NAMING_SECONDS = 1  # an answer is not held up for a name
FEW_PEOPLE = 10  # so many are looked up one by one; for more, the workspace's list is cheaper
MOST_UNLISTED = 50  # people whom that list lacks. Slack allows 100 look-ups a minute.

# The same for every cause, or it would tell which private channels exist.
REFUSAL = (
    "That channel cannot be read from here. Either there is none such, or Slack did not answer just now, or "
    "the rule forbids it: I read only channels that I was invited to and am allowed in, and nobody's DMs. "
    "In a DM I read those that the person can read. Elsewhere I read only public ones, only when a person "
    "asks, and only if no guest or outsider is here. Say so, and do not guess the cause. "
    "The person can ask in that channel, or in a DM with me."
)

_ANY_DM = "D"
_MARKUP = re.compile(r"<#([^|>]+)(?:\|[^>]*)?>")
_HERE = ("", "here", "this-channel", "current-channel")

log = logging.getLogger(__name__)


class ChannelRefused(Exception):
    def __init__(self) -> None:
        super().__init__(REFUSAL)


class Readable(NamedTuple):
    id: str
    label: str  # as in "#general" or "this DM"
    is_public: bool = False


class ChannelRule(NamedTuple):
    settings: Settings
    slack: SlackReader
    tools_in: Callable[[str], Collection[str]]  # the names of the built-in ones that a channel is offered

    async def closed_in_private(self, person: str, channels: Collection[str]) -> set[str]:
        """For a screen or a file that only this person sees. It is held to the rule for their DM."""
        if not channels:
            return set()
        access = ChannelAccess(self, _ANY_DM, person)
        await access.others()
        return set(channels) - access.allowed


class ChannelAccess:
    """The rule, for one asker in one place."""

    def __init__(self, rule: ChannelRule, here: str, asker: str) -> None:
        self._settings, self._slack, self._tools_in = rule
        self._here = here
        self._asker = asker
        self._people: dict[str, Person] = {}  # those whom Slack has described during this turn
        self.allowed: set[str] = set()  # the other channels that a look in this turn has allowed
        self.on_screen = ""  # in a DM, the channel that the asker has open: "this channel" then means it

    async def resolve(self, text: str = "") -> Readable:
        """A channel by id, link or name, or with no text this one. Raises ChannelRefused."""
        wanted = _key(text)
        if wanted in _HERE and self.on_screen:
            wanted = _key(self.on_screen)
        here = await self._this_channel()
        if wanted in _HERE or _is_called(here, wanted):
            return here
        for other in (await self.others()).values():
            if _is_called(other, wanted):
                return other
        raise ChannelRefused

    async def others(self, seconds: float | None = None) -> dict[str, Readable]:
        """By id, every other channel that may be read now. Slack is asked the same whichever is wanted."""
        try:
            async with asyncio.timeout(seconds or CHECK_SECONDS):
                found = await self._others()
        except (SlackFailure, TimeoutError) as error:
            code = error.code if isinstance(error, SlackFailure) else "timeout"
            log.warning(
                "could not tell which channels may be read", extra={"channel": self._here, "code": code}
            )
            return {}
        self.allowed.update(found)
        return {id: Readable(id, f"#{c.name}", is_public=c.kind == "public") for id, c in found.items()}

    async def everywhere(self) -> list[Readable]:
        """This channel and the others. The one on screen comes first."""
        places = [await self._this_channel(), *(await self.others()).values()]
        return sorted(places, key=lambda place: place.id != self.on_screen)

    def has_allowed(self, channel: str) -> bool:
        return channel == self._here or channel in self.allowed

    async def origin_of_file(self, channel_id: str) -> str | None:
        """What a forwarded file's rights hang on from now on. None if not all who are here may read it."""
        if channel_id in await self.others():
            return channel_id
        self._slack.channel_changed(channel_id)  # it may have turned private
        channel = await self._slack.channel(channel_id)
        return ANY_PUBLIC if channel and channel.kind == "public" and ANY_PUBLIC in self.allowed else None

    async def may_name(self, channel_id: str, channel: Channel) -> bool:
        """Anyone can type an id, so this is for ordinary turns, and makes do with what Slack said lately."""
        if channel_id == self._here:
            return True
        try:
            async with asyncio.timeout(NAMING_SECONDS):
                return channel.kind == "public" and await self._all_see_public_channels(fresh=False)
        except (SlackFailure, TimeoutError):
            return False

    async def _this_channel(self) -> Readable:
        if is_dm(self._here):
            return Readable(self._here, "this DM")
        channel = await self._slack.channel(self._here)
        is_named = channel and channel.kind != "group DM"
        label = f"#{channel.name}" if channel and is_named else "this channel"
        return Readable(self._here, label, is_public=bool(channel and channel.kind == "public"))

    async def _others(self) -> Mapping[str, Channel]:
        if not is_person(self._asker):
            return {}
        if sees_public := await self._all_see_public_channels(fresh=True):
            self.allowed.add(ANY_PUBLIC)
        if TOOL not in self._tools_in(self._here) or not (sees_public or is_dm(self._here)):
            return {}
        theirs = await self._slack.joined_channels(self._asker) if is_dm(self._here) else {}
        return {
            id: channel
            for id, channel in (await self._slack.joined_channels()).items()
            if id != self._here and is_enabled_in(id, self._settings)
            if id in theirs or (sees_public and channel.kind == "public")
        }

    async def _all_see_public_channels(self, *, fresh: bool) -> bool:
        """Of those who can see the answer. Raises SlackFailure."""
        if not (await self._person(self._asker, fresh)).sees_public_channels:
            return False
        if is_dm(self._here):
            return True
        here, members = await self._slack.audience(self._here, fresh=fresh)
        if here.is_shared:
            return False
        others = members - {self._asker, self._slack.bot_user}
        listed = await self._slack.roster(fresh=fresh) if len(others) > FEW_PEOPLE else {}
        if not all(_is_insider(listed[user]) for user in others & listed.keys()):
            return False
        unlisted = others - listed.keys()
        if len(unlisted) > MOST_UNLISTED:
            raise SlackFailure("too_many_members")
        is_few = len(unlisted) <= FEW_PEOPLE
        return all(
            map(_is_insider, await asyncio.gather(*(self._person(u, fresh and is_few) for u in unlisted)))
        )

    async def _person(self, user: str, fresh: bool) -> Person:
        person = self._people.get(user) or await self._slack.person(user, fresh=fresh)
        if person is None:
            raise SlackFailure("person_unknown")
        if fresh:
            self._people[user] = person
        return person


def _is_insider(member: Person) -> bool:
    """An app of this workspace is no audience: its admins chose what it may read."""
    return member.sees_public_channels or (member.is_bot and not member.is_outsider)


def _key(text: str) -> str:
    if markup := _MARKUP.search(text):
        text = markup[1]
    elif link := permalinks.parse(text):
        text = link.channel
    text = unicodedata.normalize("NFKC", text).strip(" \t\n\"'`*“”‘’.,?!").removeprefix("#")
    return "-".join(text.casefold().split())


def _is_called(channel: Readable, key: str) -> bool:
    return key in (channel.id.casefold(), _key(channel.label))
