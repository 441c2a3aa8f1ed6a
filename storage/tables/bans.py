"""What may never enter memory or a prompt again, and which revisions are out of date."""

from collections.abc import Collection, Iterator
from typing import Literal, NamedTuple

from sqlalchemy import Column, ColumnElement, select

from storage import batches
from storage.schema import bans, edits
from storage.transaction import Tx

ANYWHERE = "*"
FOREVER = 1e18

_BANS = select(bans).where(batches.among(bans.c.channel, bans.c.name))
_EDITS = select(edits).where(batches.among(edits.c.channel, edits.c.ts))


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
        """`shared_in` is the ts of the question that brought it."""
        return cls("file", ANYWHERE, file_id, shared_in, "")

    def covering_bans(self) -> Iterator["Ban"]:
        if self.kind == "file":
            yield Ban("file", ANYWHERE, self.id)
            return
        if self.kind == "post":
            yield Ban("message", self.channel, self.id)
        yield Ban("thread", self.channel, self.root)
        for channel in (self.channel, ANYWHERE):
            yield Ban("channel", channel)
            yield Ban("author", channel, self.author)


class Ban(NamedTuple):
    """A message or a file for good; a thread, a channel or an author up to a time."""

    scope: Literal["message", "file", "thread", "channel", "author"]
    channel: str  # or ANYWHERE
    id: str = ""

    @property
    def name(self) -> str:
        return f"{self.scope}:{self.id}"

    def conditions(
        self, *, channel: Column[str], ts: Column[str], thread: Column[str], author: Column[str]
    ) -> list[ColumnElement[bool]]:
        """Selects the rows of a table that the ban names."""
        column = {"message": ts, "file": ts, "thread": thread, "author": author}.get(self.scope)
        everywhere = self.channel == ANYWHERE and self.scope != "file"
        where = [] if everywhere else [channel == self.channel]
        return where if column is None else [*where, column == self.id]


def add(tx: Tx, ban: Ban, until: float) -> None:
    if ban.scope in ("message", "file"):
        until = FOREVER
    statement = tx.insert(bans).values(channel=ban.channel, name=ban.name, until=until)
    tx.connection.execute(
        statement.on_conflict_do_update(
            index_elements=["channel", "name"], set_={"until": until}, where=bans.c.until < until
        )
    )


def is_for_good(tx: Tx, ban: Ban) -> bool:
    until = select(bans.c.until).where(bans.c.channel == ban.channel, bans.c.name == ban.name)
    return bool(tx.connection.scalar(until) == FOREVER)


def banned(tx: Tx, sources: Collection[Source]) -> set[Source]:
    covering = {source: [(b.channel, b.name) for b in source.covering_bans()] for source in sources}
    keys = {key for found in covering.values() for key in found}
    until = {(channel, name): time for channel, name, time in batches.fetch(tx, _BANS, keys)}
    return {
        source
        for source, found in covering.items()
        if any(key in until and (source.kind == "file" or float(source.id) <= until[key]) for key in found)
    }


def outdated(tx: Tx, sources: Collection[Source]) -> set[Source]:
    """The posts that have been edited since this revision of them."""
    posts = [source for source in sources if source.kind == "post"]
    newest = {
        (row.channel, row.ts): float(row.revision or 0)
        for row in batches.fetch(tx, _EDITS, ((post.channel, post.id) for post in posts))
    }
    return {post for post in posts if float(post.revision or 0) < newest.get((post.channel, post.id), 0)}


def last_edit(tx: Tx, channel: str, ts: str) -> float:
    return tx.connection.scalar(select(edits.c.at).where(edits.c.channel == channel, edits.c.ts == ts)) or 0.0


def note_edit(tx: Tx, channel: str, ts: str, revision: str, at: float) -> None:
    values = {"revision": revision, "at": at}
    statement = tx.insert(edits).values(channel=channel, ts=ts, **values)
    tx.connection.execute(statement.on_conflict_do_update(index_elements=["channel", "ts"], set_=values))
