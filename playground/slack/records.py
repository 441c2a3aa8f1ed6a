"""What the workspace holds. Records are live: they change in place as Slack's do."""

import time
from dataclasses import dataclass, field
from typing import Any

from playground.slack.text import Json, text_of


class Refusal(Exception):
    """Slack's `ok: false`."""

    def __init__(self, error: str, *, status: int = 200, retry_after: float | None = None, **extra: Any):
        super().__init__(error)
        self.error = error
        self.status = status
        self.retry_after = retry_after
        self.extra = extra


@dataclass(eq=False)
class File:
    id: str
    name: str
    data: bytes = field(repr=False)
    mimetype: str
    url: str
    user: str = ""
    stub: bool = False  # as from Slack Connect: messages carry only its id
    channels: list[str] = field(default_factory=list)
    fields: Json = field(default_factory=dict, repr=False)  # those of a canvas or an email

    def info(self) -> Json:
        return {
            "id": self.id,
            "name": self.name,
            "title": self.name,
            "mimetype": self.mimetype,
            "filetype": self.name.rpartition(".")[2].lower(),
            "size": len(self.data),
            "mode": "hosted",
            "user": self.user,
            "url_private": self.url,
            "url_private_download": "{}/download/{}".format(*self.url.rsplit("/", 1)),
            "permalink": self.url,
            **self.fields,
        }


@dataclass(eq=False)
class Message:
    """`text` is what a reader sees. `raw_text` is the payload's `text`, not shown if there are blocks."""

    channel: str
    ts: str
    thread_ts: str | None  # None at the top level
    user: str
    text: str = ""
    raw_text: str = ""
    markdown: bool = False  # sent as `markdown_text` or streamed, not in Slack's own markup
    blocks: list[Json] = field(default_factory=list)
    attachments: list[Json] = field(default_factory=list)
    files: list[File] = field(default_factory=list)
    tasks: dict[str, Json] = field(default_factory=dict)  # by id, in order of appearance
    subtype: str | None = None
    bot_id: str | None = None
    app_id: str | None = None
    username: str | None = None
    edited: Json | None = None
    metadata: Json | None = None
    fields: Json = field(default_factory=dict)  # override the payload's; None leaves one out
    deleted: bool = False
    streaming: bool = False
    stream_mode: str | None = None
    stopped_by_user: bool = False
    unfurls: bool = False
    created_at: float = field(default_factory=time.monotonic)
    first_text_at: float | None = None  # on the monotonic clock, like `created_at`

    @property
    def root(self) -> str:
        return self.thread_ts or self.ts

    def show(self, text: str) -> None:
        self.text = text
        if text and self.first_text_at is None:
            self.first_text_at = time.monotonic()


@dataclass(eq=False)
class Channel:
    id: str
    name: str
    kind: str  # channel, group, mpim or im
    members: list[str]
    archived: bool = False
    messages: dict[str, Message] = field(default_factory=dict, repr=False)
    timeline: list[Message] = field(default_factory=list, repr=False)  # top level and broadcasts
    replies: dict[str, list[Message]] = field(default_factory=dict, repr=False)  # by root
    topic: str = ""


@dataclass(eq=False)
class Private:
    """A message that only one person sees."""

    user: str
    channel: str
    ts: str
    via: str  # "ephemeral", "ack", "response_url", or "slack" for Slack's own notices
    raw_text: str = ""
    blocks: list[Json] = field(default_factory=list)
    thread_ts: str | None = None

    @property
    def text(self) -> str:
        return text_of(self.blocks) if self.blocks else self.raw_text


@dataclass(eq=False)
class View:
    """A dialog or a Home tab. `view["title"]` reads what the app sent."""

    id: str
    user: str
    hash: str
    body: Json
    errors: dict[str, str] = field(default_factory=dict)
    chosen: Json = field(default_factory=dict)  # by action id

    def __getitem__(self, key: str) -> Any:
        return self.body[key]

    @property
    def blocks(self) -> list[Json]:
        return list(self.body["blocks"])

    @property
    def title(self) -> str:
        return str(self.body.get("title", {}).get("text", ""))

    @property
    def text(self) -> str:
        return "\n".join(filter(None, [self.title, text_of(self.blocks)]))


@dataclass(eq=False)
class Call:
    """One request, recorded on arrival. `error` is final once `done`."""

    method: str
    args: Json
    error: str | None = None
    done: bool = False
    at: float = field(default_factory=time.monotonic)


@dataclass(eq=False)
class ResponseUrl:
    user: str
    channel: str
    original: Message | Private | None = None
    replaces_by_default: bool = False
    uses: int = 0
    created_at: float = field(default_factory=time.monotonic)
