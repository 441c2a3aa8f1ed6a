"""At which turn each conversation first read something from outside itself."""

from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from sqlalchemy import and_, bindparam, delete, select, update

from storage import batches, rows
from storage.schema import reads
from storage.sources import ANYWHERE, Source, Thread
from storage.tables.bans import Ban
from storage.tables.packs import unpacking
from storage.transaction import Row, Tx

r = reads.c

_OF_SOURCES = and_(
    batches.among(r.source_id, channel=r.source_channel), r.source_kind == bindparam("of_kind")
)


class Read(NamedTuple):
    conversation: str
    source: Source
    turn: int


def reads_in(found: Iterable[Row]) -> list[Read]:
    return [Read(conversation, Source._make(source), turn) for conversation, *source, turn in found]


def _by_kind(sources: Collection[Source]) -> Iterator[tuple[str, batches.Keys]]:
    for kind in {source.kind for source in sources}:
        yield kind, [(source.channel, source.id) for source in sources if source.kind == kind]


def _pack_keys(sources: Collection[Source] = (), bans: Collection[Ban] = ()) -> set[int]:
    """A conversation that has read an answer is never packed."""
    named = [(source.channel, source.id) for source in sources if source.kind != "answer"]
    named += [(ban.channel, ban.id) for ban in bans if ban.scope in ("message", "file")]
    return unpacking.keys_for_readers(named, [(ban.channel, ban.id) for ban in bans if ban.scope == "thread"])


def _packed(tx: Tx, threads: Collection[tuple[str, str]]) -> list[Read]:
    values = ([row[column.name] for column in r] for row in unpacking.reads_in_threads(tx, threads))
    return [Read(conversation, Source(*source), turn) for conversation, *source, turn in values]


def record(tx: Tx, conversation: str, turn: int, sources: Collection[Source]) -> None:
    rows.add_missing(tx, reads, ((conversation, *source, turn) for source in sources))


def left_packed(tx: Tx, sources: Collection[Source] = (), bans: Collection[Ban] = ()) -> unpacking.PacksByKey:
    """The packs whose answers `before_erasing` would take."""
    return unpacking.passed_over(tx, _pack_keys(sources, bans))


def before_erasing(tx: Tx, sources: Collection[Source] = (), bans: Collection[Ban] = ()) -> bool:
    """`of` and `under` leave out packed readers if there are very many. This takes their answers unseen.

    Returns whether there were any.
    """
    return unpacking.give_up_readers(tx, _pack_keys(sources, bans))


def before_narrow_rule(tx: Tx, sources: Collection[Source] = (), bans: Collection[Ban] = ()) -> bool:
    """Like `before_erasing`, but those answers only become unreadable. Returns whether any did."""
    return unpacking.narrow_readers(tx, _pack_keys(sources, bans))


def of(tx: Tx, sources: Collection[Source]) -> list[Read]:
    unpacking.unpack_readers(tx, _pack_keys(sources))
    query = select(reads).where(_OF_SOURCES)
    return reads_in(
        row for kind, keys in _by_kind(sources) for row in batches.fetch(tx, query, keys, of_kind=kind)
    )


def by(tx: Tx, conversation: str) -> list[Read]:
    return reads_in(rows.find(tx, reads, conversation=conversation))


def by_any(tx: Tx, conversations: Collection[str]) -> list[Read]:
    return reads_in(batches.fetch(tx, select(reads).where(batches.among(r.conversation)), conversations))


def from_thread(tx: Tx, thread: Thread) -> list[Read]:
    found = rows.find(tx, reads, source_channel=thread.channel, source_thread=thread.root)
    return reads_in(found) + _packed(tx, {thread})


def of_files_in(tx: Tx, posts: Collection[str]) -> list[Read]:
    """The reads of the files that these posts carried."""
    query = select(reads).where(batches.among(r.source_thread, channel=r.source_channel))
    carriers = {(ANYWHERE, ts) for ts in posts}
    return reads_in(batches.fetch(tx, query, carriers)) + _packed(tx, carriers)


def under(tx: Tx, ban: Ban) -> list[Read]:
    """The reads of the posts or the file that a ban names. Answers are reached through their questions."""
    unpacking.unpack_readers(tx, _pack_keys(bans=[ban]))
    conditions = ban.conditions(
        channel=r.source_channel, ts=r.source_id, thread=r.source_thread, author=r.source_author
    )
    kind = "file" if ban.scope == "file" else "post"
    return reads_in(tx.connection.execute(select(reads).where(*conditions, r.source_kind == kind)))


def drop(tx: Tx, sources: Collection[Source]) -> None:
    """For sources whose trace has been followed, so that forgetting them again reaches no newer answer."""
    for kind, keys in _by_kind(sources):
        batches.run(tx, delete(reads).where(_OF_SOURCES), keys, of_kind=kind)


def remove(tx: Tx, these: Collection[Read]) -> None:
    """Unlike `drop`, it leaves other conversations' reads of the same sources."""
    keys = ((each.conversation, *each.source[:3]) for each in these)
    rows.remove_each(tx, reads, keys)


def move(tx: Tx, conversation: str, source: Source) -> None:
    """Names another post as the one in which the conversation saw a file."""
    row = (r.conversation == conversation, r.source_kind == source.kind, r.source_id == source.id)
    tx.connection.execute(update(reads).where(*row).values(source_thread=source.root))


def revise(tx: Tx, source: Source, since: str) -> None:
    """Moves the reads of revision `since` on to the source's. An older read has missed an edit, so it keeps
    its revision, and the next comparison with Slack finds it out of date.

    Call `before_erasing` or `before_narrow_rule` first.
    """
    unpacking.unpack_readers(tx, _pack_keys([source]))
    current = update(reads).where(_OF_SOURCES, r.source_revision >= since)
    batches.run(
        tx, current, [(source.channel, source.id)], of_kind=source.kind, source_revision=source.revision
    )
