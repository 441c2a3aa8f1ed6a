"""What a pack holds, and the keys under which it is found."""

import base64
import json
import zlib
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from hashlib import blake2b
from typing import Any, Literal, NamedTuple, Self

from storage import schema

TABLES = (
    schema.conversations,
    schema.threads,
    schema.messages,
    schema.replies,
    schema.reads,
    schema.preference_reads,
)

# "own" goes with a question, a reply or a thread of the pack's, and "read" with what it read.
# "read in" goes with the thread of what it read, unless that was the thread's root.
# "home" goes with the pack's own channel, and "channel" also with each that it read from.
Role = Literal["own", "read", "read in", "conversation", "channel", "home"]
Record = dict[str, Any]

NARROW = "~"  # begins the mark of a source that took the narrow rule


class Damaged(Exception):
    """A pack does not decode."""


class Offer(NamedTuple):
    """A notice is to offer the replies that came from a source which was given up."""

    source: int  # its key
    notice: str
    person: str

    def encoded(self) -> str:
        return ":".join(map(str, self))


def key(role: Role, *names: str) -> int:
    """A hash takes a third of the ids' room. A collision only unpacks one pack too many."""
    return int.from_bytes(blake2b(" ".join((role, *names)).encode(), digest_size=8).digest(), signed=True)


def keys_of_read(read: Record) -> set[int]:
    channel, source, thread = read["source_channel"], read["source_id"], read["source_thread"]
    return {key("read", channel, source), *([key("read in", channel, thread)] if thread != source else ())}


@dataclass
class Contents:
    rows: dict[str, list[Record]]  # by table
    about_me: dict[str, float] = field(default_factory=dict)  # when each one that was read had been saved
    given_up: Collection[int] = ()  # the keys of sources that took the full rule while it was packed
    narrowed: Collection[int] = ()  # and of those that took the narrow rule, as an edited one does
    offers: Collection[Offer] = ()

    def encoded(self) -> str:
        """By column, since like values compress better side by side."""
        tables = {
            table: {column: [row[column] for row in rows] for column in rows[0]}
            for table, rows in self.rows.items()
            if rows
        }
        data = json.dumps({"tables": tables, "about_me": self.about_me}, separators=(",", ":"))
        return base64.b64encode(zlib.compress(data.encode())).decode()

    @classmethod
    def decoded(cls, encoded: str, given_up: str) -> Self:
        """Raises Damaged."""
        try:
            data = json.loads(zlib.decompress(base64.b64decode(encoded)))
        except (ValueError, TypeError, zlib.error):
            raise Damaged from None
        rows: dict[str, list[Record]] = {table.name: [] for table in TABLES}
        for table, columns in data["tables"].items():
            rows[table] = [
                dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)
            ]
        narrowed = {int(mark.removeprefix(NARROW)) for mark in given_up.split() if mark.startswith(NARROW)}
        # Each of the others is a key, or an offer.
        marks = [mark.split(":") for mark in given_up.split() if not mark.startswith(NARROW)]
        offers = [Offer(int(source), *rest) for source, *rest in marks if rest]
        return cls(rows, data["about_me"], {int(mark[0]) for mark in marks}, narrowed, offers)

    def all_keys(self) -> set[int]:
        named = {key(role, *names) for role, names in set(self._names())}
        return named.union(*map(keys_of_read, self.rows["reads"]))

    def _names(self) -> Iterator[tuple[Role, tuple[str, ...]]]:
        for row in self.rows["conversations"]:
            yield "conversation", (row["id"],)
            yield "channel", (row["channel"],)
            yield "home", (row["channel"],)
        for row in (*self.rows["threads"], *self.rows["messages"], *self.rows["replies"]):
            yield "own", (row["channel"], row["thread"])
            yield "own", (row["channel"], row.get("ts") or row["thread"])
        for row in self.rows["reads"]:
            yield "channel", (row["source_channel"],)
