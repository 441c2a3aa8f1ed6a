"""What the bot needs from Slack. `handlers/` implements it."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal, Protocol


class SlackFailure(Exception):
    """A call to Slack failed. `code` is Slack's error code or the kind of failure, never text."""

    def __init__(self, code: str, *, lasting: bool = False) -> None:
        super().__init__(code)
        self.code = code
        self.lasting = lasting  # trying again will not help


class RateLimited(SlackFailure):
    def __init__(self, seconds: float) -> None:
        super().__init__("ratelimited")
        self.seconds = seconds


class FileRefused(Exception):
    """A file cannot be read. The message tells the person why, as in "it is encrypted"."""


@dataclass(frozen=True)
class SharedFile:
    id: str
    name: str = ""
    mimetype: str = ""
    size: int = 0
    url: str = ""  # empty for a Slack Connect stub


@dataclass(frozen=True)
class Post:
    """One Slack message, reduced to what the bot uses."""

    channel: str
    ts: str
    thread: str  # the root's ts; its own at the top level
    author: str  # a user id, else a bot id, else empty
    text: str  # markup decoded, except that a mention of a person stays as <@U123>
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


@dataclass(frozen=True)
class Listing:
    """Posts, oldest first, without tombstones, joins or other housekeeping."""

    posts: Sequence[Post]
    complete: bool  # every page was read


@dataclass(frozen=True)
class Person:
    id: str
    name: str
    is_admin: bool = False  # an admin or owner of the home workspace
    is_guest: bool = False
    is_outsider: bool = False
    timezone: str = ""


@dataclass(frozen=True)
class Channel:
    name: str
    kind: Literal["public", "private", "group DM"]
    topic: str = ""  # markup decoded, as in a post
    is_shared: bool = False  # with another organization


@dataclass(frozen=True)
class Address:
    """Where an answer goes."""

    channel: str
    thread: str
    asker: str
    asker_team: str
    after: str = ""  # the question's ts: by Slack's clock, no part of the answer is older


@dataclass(frozen=True)
class ToolRequest:
    name: str
    arguments: dict[str, Any]


Again = Literal["retry", "regenerate"]  # the button that asks for a new answer
TaskStatus = Literal["in_progress", "complete", "error"]
OnPosted = Callable[[str], Awaitable[None]]  # awaited with each new message's ts as soon as it exists
BeforeDelete = Callable[[str, str], Awaitable[None]]  # awaited with the channel and ts of our own message
Guard = Callable[[], Awaitable[None]]  # awaited before each post or update; raises if the turn is over


class Reply(Protocol):
    """One answer on its way into a thread. `write` and `progress` never wait for Slack."""

    def write(self, markdown: str) -> None: ...

    def remark(self, sentence: str) -> None:
        """Our own words, in a paragraph of their own and outside any code block that the model left open."""

    def progress(self, task_id: str, title: str, status: TaskStatus) -> None: ...

    async def finish(self, *, feedback: bool, again: Again | None = None) -> None:
        """Return once all that was written is in Slack. Raises SlackFailure, or what the guard raised."""

    async def close(self) -> None:
        """Send no more text, end an open stream and clear the status. Safe after `finish`; never raises."""


class SlackReader(Protocol):
    """Reading Slack. A failed call raises SlackFailure unless it says otherwise."""

    team: str
    bot_user: str

    async def person(self, user: str, *, fresh: bool = False) -> Person | None:
        """Cached unless `fresh`. None if the look-up fails."""

    async def channel(self, channel: str) -> Channel | None:
        """Cached. None if the look-up fails or is slow."""

    def channel_changed(self, channel: str) -> None:
        """Its name or topic did, so the next look-up asks Slack."""

    async def thread(self, channel: str, root: str, *, oldest: str = "") -> Listing:
        """The root and the replies from `oldest` on. Empty and complete if the thread is proven gone."""

    async def history(self, channel: str, *, oldest: str, limit: int) -> Listing:
        """The newest `limit` top-level posts from `oldest` on; incomplete if there are more."""

    async def post(self, channel: str, ts: str, thread: str) -> Post | None:
        """One message, or None if it is not there. `thread` may be empty."""

    async def is_member(self, channel: str, user: str) -> bool:
        """False if Slack does not say."""

    async def hides(self, channel: str, ts: str) -> bool:
        """Whether a free plan may merely be hiding a message that a listing lacks."""

    async def download(self, file: SharedFile, *, max_bytes: int) -> tuple[SharedFile, bytes]:
        """The file, with a stub's details filled in, and its bytes. Raises FileRefused."""

    def link(self, channel: str, ts: str, thread: str) -> str: ...


class SlackWriter(Protocol):
    """Writing into threads. A failed call raises SlackFailure."""

    def reply(self, to: Address, on_posted: OnPosted, guard: Guard) -> Reply: ...

    async def withdraw(self, channel: str, replies: Sequence[str]) -> int:
        """Delete the bot's own messages, open streams too. Returns how many Slack refused to delete."""

    async def clear_status(self, to: Address) -> None:
        """End the thread's "working" status, which a run that died has left on. Never raises."""

    async def ask_approval(
        self, to: Address, approval_id: str, calls: Sequence[ToolRequest], expires_at: float
    ) -> str:
        """Post a card with the exact arguments, Approve and Deny. Returns its ts."""

    async def settle_approval(self, channel: str, card: str, outcome: str) -> None:
        """Replace the whole card, arguments and buttons, with one sentence."""
