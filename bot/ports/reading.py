"""What the bot reads from Slack."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, Protocol

from bot.credentials.findings import Credential
from bot.ports.searching import SlackSearch

SLACK_ITSELF = ("USLACK", "USLACKBOT")  # the senders of system notices, and of reminders and emails
PREVIEW_PREFIX = "preview-"  # of a link preview's id


def is_person(asker: str) -> bool:
    """False for Slack itself, and for a bot id, which is what an app asks under."""
    return asker.startswith(("U", "W")) and asker not in SLACK_ITSELF


@dataclass(frozen=True)
class SharedFile:
    """What comes with a post and can go without it. So a link's preview is one too."""

    id: str
    name: str = ""
    mimetype: str = ""
    size: int = 0
    url: str = ""  # empty for a Slack Connect stub
    kind: Literal["file", "canvas", "email", "link preview"] = "file"
    text: str = ""  # of an email or a preview, which comes in the post itself
    channels: tuple[str, ...] = ()  # where it is shared; known only after a look-up

    @property
    def heading(self) -> str:
        return f"{self.kind.capitalize()}: {self.name}"


@dataclass(frozen=True)
class Post:
    """One Slack message, reduced to what the bot uses."""

    channel: str
    ts: str
    thread: str  # the root's ts; its own at the top level
    author: str  # a user id, else a bot id, else empty
    text: str  # credentials masked and markup decoded, except that a mention of a person stays as <@U123>
    revision: str = ""  # the ts of its latest edit
    from_bot: bool = False
    ours: bool = False
    label: str = ""  # the name that a bot posted under
    files: tuple[SharedFile, ...] = ()
    copies: tuple["Post", ...] = ()  # messages forwarded or linked in it, under their own channel and ts
    replies: int = 0
    latest_reply: str = ""
    repliers: tuple[str, ...] = ()  # the first few
    is_finished_answer: bool = False  # one of ours that has its feedback buttons
    bot_id: str = ""  # these two name the app that sent it, which may have done so in a person's name
    app_id: str = ""
    may_be_retitled: bool = False  # Slack may have put the thread's title in place of its words
    credentials: tuple[Credential, ...] = field(default=(), compare=False)  # masked in `text`; never stored

    @property
    def previews(self) -> tuple[SharedFile, ...]:
        return tuple(file for file in self.files if file.kind == "link preview")


@dataclass(frozen=True)
class Listing:
    """Posts, oldest first, without tombstones, joins or other housekeeping."""

    posts: Sequence[Post]
    complete: bool  # every page was read
    unread: frozenset[str] = frozenset()  # the ts of messages that are there, in a form that is no post
    orphaned: Sequence[tuple[str, str]] = ()  # the ts and latest reply of deleted roots that have replies


@dataclass(frozen=True)
class Person:
    id: str
    name: str
    is_admin: bool = False  # an admin or owner of the home workspace, or of its Enterprise organization
    is_guest: bool = False
    is_outsider: bool = False  # from another organization
    timezone: str = ""
    is_from_sister_workspace: bool = False  # a colleague on Enterprise Grid who has not joined this one
    is_bot: bool = False
    is_deactivated: bool = False

    @property
    def sees_public_channels(self) -> bool:
        """Without having joined them."""
        return not (self.is_guest or self.is_outsider or self.is_from_sister_workspace or self.is_bot)


@dataclass(frozen=True)
class Channel:
    name: str
    kind: Literal["public", "private", "group DM"]
    topic: str = ""  # markup decoded, as in a post
    is_shared: bool = False  # with another organization or workspace


class Audience(NamedTuple):
    channel: Channel
    members: frozenset[str]


class SlackReader(Protocol):
    """Reading Slack. A failed call raises SlackFailure unless it says otherwise."""

    team: str
    enterprise: str  # the organization's id on Enterprise Grid, and else empty
    bot_user: str

    @property
    def search(self) -> SlackSearch: ...

    def impatient(self) -> "SlackReader":
        """A reader whose listings raise RateLimited at once, and do not wait it out."""

    async def person(self, user: str, *, fresh: bool = False) -> Person | None:
        """Cached unless `fresh`. None if the look-up fails."""

    async def channel(self, channel: str) -> Channel | None:
        """Cached. None if the look-up fails or is slow."""

    def channel_changed(self, channel: str) -> None:
        """Its name or topic did, so the next look-up asks Slack."""

    async def audience(self, channel: str, *, fresh: bool) -> Audience:
        """All who are in it. Cached unless `fresh`."""

    async def roster(self, *, fresh: bool) -> Mapping[str, Person]:
        """The workspace's people by id, or the first 10,000. Cached, and only briefly if `fresh`."""

    async def joined_channels(self, user: str = "") -> dict[str, Channel]:
        """By id, the bot's public and private channels, or those of a person's that the bot can see."""

    async def thread(self, channel: str, root: str, *, oldest: str = "") -> Listing:
        """The root and the replies from `oldest` on. Empty and complete if the root is proven gone."""

    async def history(self, channel: str, *, oldest: str, limit: int, latest: str = "") -> Listing:
        """The newest `limit` top-level posts from `oldest` to `latest`; incomplete if there are more."""

    async def post(self, channel: str, ts: str, thread: str) -> Post | None:
        """One message, or None if it is not there. `thread` may be empty. Raises if it is no post."""

    async def is_member(self, channel: str, user: str) -> bool:
        """False if Slack does not say."""

    async def hides(self, channel: str, ts: str) -> bool:
        """Whether a free plan may merely be hiding a message that a listing lacks."""

    async def file(self, file_id: str) -> SharedFile:
        """Raises FileRefused."""

    async def download(self, file: SharedFile, *, max_bytes: int) -> tuple[SharedFile, bytes]:
        """The file, with a stub's details filled in, and its bytes. Raises FileRefused."""

    def link(self, channel: str, ts: str, thread: str) -> str: ...
