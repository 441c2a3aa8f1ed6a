"""Names for things in Slack, which many tables share."""

from typing import Literal, NamedTuple

ANYWHERE = "*"  # in place of a channel


class Thread(NamedTuple):
    """A Slack thread. Memory is kept by conversation, and `threads` says which one a thread is part of."""

    channel: str
    root: str

    @property
    def key(self) -> dict[str, str]:
        """By the names that every table gives these columns."""
        return {"channel": self.channel, "thread": self.root}


class Source(NamedTuple):
    """Something that can be read: a post, an answer (by its question's ts) or a file."""

    kind: Literal["post", "answer", "file"]
    channel: str
    id: str
    root: str
    author: str
    revision: str = ""

    @classmethod
    def file(cls, file_id: str, shared_in: str) -> "Source":
        """`shared_in` is the ts of the post that carries it."""
        return cls("file", ANYWHERE, file_id, shared_in, "")

    @property
    def thread(self) -> Thread:
        return Thread(self.channel, self.root)
