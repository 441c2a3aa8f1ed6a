"""What may never enter memory or a prompt again."""

from collections.abc import Collection, Iterator
from typing import Literal, NamedTuple

from sqlalchemy import ColumnElement, bindparam, literal, select

from storage import batches
from storage.schema import bans
from storage.sources import ANYWHERE, Source
from storage.transaction import Tx

FOREVER = 1e18

_Text = ColumnElement[str]

_HERE_OR_ANYWHERE = select(bans).where(
    batches.among(bans.c.name), bans.c.channel.in_([bindparam("in_channel"), literal(ANYWHERE)])
)


class Ban(NamedTuple):
    """A message or a file for good; a thread, a channel or an author up to a time."""

    scope: Literal["message", "file", "thread", "channel", "author"]
    channel: str  # or ANYWHERE
    id: str = ""

    @property
    def name(self) -> str:
        return f"{self.scope}:{self.id}"

    def conditions(
        self, *, channel: _Text, ts: _Text, thread: _Text, author: _Text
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


def reach_of(tx: Tx, ban: Ban) -> float:
    """The time up to which the ban is in force. 0 if there is none."""
    until = select(bans.c.until).where(bans.c.channel == ban.channel, bans.c.name == ban.name)
    return tx.connection.scalar(until) or 0.0


def banned(tx: Tx, sources: Collection[Source]) -> set[Source]:
    covering = {source: [(b.channel, b.name) for b in _covering(source)] for source in sources}
    keys = {(source.channel, name) for source, found in covering.items() for _, name in found}
    until = {(channel, name): time for channel, name, time in batches.fetch(tx, _HERE_OR_ANYWHERE, keys)}
    return {
        source
        for source, found in covering.items()
        if any(key in until and (source.kind == "file" or float(source.id) <= until[key]) for key in found)
    }


def _covering(source: Source) -> Iterator[Ban]:
    if source.kind == "file":
        yield Ban("file", ANYWHERE, source.id)
        return
    if source.kind == "post":
        yield Ban("message", source.channel, source.id)
    yield Ban("thread", source.channel, source.root)
    for channel in (source.channel, ANYWHERE):
        yield Ban("channel", channel)
        yield Ban("author", channel, source.author)
