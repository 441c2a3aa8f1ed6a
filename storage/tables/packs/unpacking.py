"""Finds packs by what they hold, and puts their rows back into the ledger."""

import logging
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cache

from sqlalchemy import Executable, Table, bindparam, delete, exists, func, null, select, update

from storage import batches, rows
from storage.errors import NeedsToWrite
from storage.schema import pack_keys, packs
from storage.tables import fence
from storage.tables.packs.contents import NARROW, TABLES, Contents, Damaged, Offer, Record, Role, key
from storage.tables.packs.later_erasures import apply_later_erasures, offer_replies
from storage.transaction import Row, Tx

MOST_UNPACKED = 32  # for the readers of one source; all acks wait meanwhile

k = pack_keys.c
_WITH_KEYS = select(k.key, k.pack).where(k.key.in_(bindparam("keys", expanding=True)))
_NEWER = select(packs.c.id).where(packs.c.newest >= bindparam("since"))
# With EXISTS, PostgreSQL could plan to scan the table.
HAS_NEWER = select(func.max(packs.c.newest)).scalar_subquery() >= bindparam("since")
_DROP_KEY = delete(pack_keys).where(k.key == bindparam("is_key"), k.pack == bindparam("is_pack"))
_MARK = (
    update(packs)
    .where(packs.c.id == bindparam("is_pack"))
    .values(given_up=packs.c.given_up + bindparam("mark"))
)

PacksByKey = dict[int, set[int]]

log = logging.getLogger(__name__)


def unpack(tx: Tx, role: Role, names: Iterable[tuple[str, ...]]) -> bool:
    """Whether there was any such pack. Raises NeedsToWrite, which the store deals with."""
    return _unpack_all(tx, _find(tx, role, names))


def find_or_unpack(tx: Tx, table: Table, role: Role, /, **wanted: str) -> Sequence[Row]:
    """Like `rows.find`, for rows of one conversation. The wanted values, in order, are also their name."""
    pack_key = key(role, *wanted.values())
    listed = tx.connection.execute(_rows_and_blank(table, *wanted), wanted | {"pack_key": pack_key}).all()
    found = [row for row in listed if row[0] is not None]
    if listed and not found:
        _unpack_all(tx, _packs_with(tx, [pack_key]))
        return rows.find(tx, table, **wanted)
    return found


@cache
def _rows_and_blank(table: Table, *names: str) -> Executable:
    """A row of NULLs says that a pack has the key. A second query would be a round trip before each ack."""
    blank = select(*(null() for _ in table.c)).where(exists().where(k.key == bindparam("pack_key")))
    return select(table).where(*(table.c[name] == bindparam(name) for name in names)).union_all(blank)


def keys_for_readers(sources: Iterable[tuple[str, str]], threads: Iterable[tuple[str, str]] = ()) -> set[int]:
    """Those under which the readers of these sources, and of anything in these threads, are found."""
    keys = {key("read", *source) for source in sources}
    return keys.union(*({key("read", *thread), key("read in", *thread)} for thread in threads))


def unpack_readers(tx: Tx, keys: Collection[int]) -> None:
    """Unless they fill too many packs. So first call `give_up_readers` or `narrow_readers`."""
    found = _by_key(tx, keys).values()
    _unpack_all(tx, {pack for some in found if len(some) <= MOST_UNPACKED for pack in some})


def passed_over(tx: Tx, keys: Collection[int]) -> PacksByKey:
    """The packs that `unpack_readers` leaves alone, as those of a note's readers."""
    return {read: found for read, found in _by_key(tx, keys).items() if len(found) > MOST_UNPACKED}


def channels_of(tx: Tx, found: PacksByKey) -> set[str]:
    """It opens one pack for each channel."""
    channels: set[str] = set()
    left = set[int]().union(*found.values())
    while left:
        channels |= (home := {row["channel"] for row in _rows_in(tx, [left.pop()], "conversations")})
        left -= _find(tx, "home", [(channel,) for channel in home])
    return channels


def narrow_readers(tx: Tx, keys: Collection[int]) -> bool:
    """Those that are passed over take the narrow rule. Returns whether that is news to any pack."""
    is_news = False
    for read in passed_over(tx, keys):
        mark = f"{NARROW}{read}"
        lacks_mark = ~(packs.c.given_up + " ").contains(f"{mark} ")
        readers = select(k.pack).where(k.key == read, k.pack == packs.c.id, lacks_mark)
        if unmarked := tx.connection.scalars(readers).all():
            _mark(tx, unmarked, mark)
            is_news = True
    return is_news


def give_up_readers(tx: Tx, keys: Collection[int]) -> bool:
    """Whether any are passed over. `apply_later_erasures` then takes their answers."""
    given_up = passed_over(tx, keys)
    for read, found in given_up.items():
        _mark(tx, found, str(read))
        rows.remove(tx, pack_keys, key=read)
    return bool(given_up)


def offer_when_unpacked(tx: Tx, given_up: PacksByKey, notice: str, person: str) -> None:
    """Whoever unpacks one of them lists those readers' replies in `leftover_replies`, under `notice`."""
    for read, found in given_up.items():
        _mark(tx, found, Offer(read, notice, person).encoded())


def with_offers(tx: Tx, notice: str) -> list[int]:
    return list(tx.connection.scalars(select(packs.c.id).where(packs.c.given_up.contains(f":{notice}:"))))


def unpack_one(tx: Tx, pack: int) -> None:
    """Unless a look-up has done so meanwhile."""
    _unpack_all(tx, tx.connection.scalars(select(packs.c.id).where(packs.c.id == pack)).all())


def unpack_since(tx: Tx, channel: str, since: float) -> None:
    """The channel's packs with a message from that time on."""
    _unpack_all(tx, _newer(tx, since) & _find(tx, "channel", [(channel,)]))


def reads_in_threads(tx: Tx, threads: Collection[tuple[str, str]]) -> list[Record]:
    """Without unpacking: every turn reads a channel's notes, so their threads are in all its packs."""
    found = _rows_in(tx, _packs_with(tx, keys_for_readers((), threads)), "reads")
    return [row for row in found if (row["source_channel"], row["source_thread"]) in threads]


def questions_since(tx: Tx, author: str, since: float) -> list[Record]:
    """Those from Slack, without unpacking. In a busy channel even the last minute's can be packed."""
    theirs = (row for row in _rows_in(tx, _newer(tx, since), "messages") if row["author"] == author)
    return [row for row in theirs if row["kind"] == "question" and row["at"] > since]


def _find(tx: Tx, role: Role, names: Iterable[tuple[str, ...]]) -> set[int]:
    return _packs_with(tx, {key(role, *name) for name in names})


def _packs_with(tx: Tx, keys: Collection[int]) -> set[int]:
    return set().union(*_by_key(tx, keys).values())


def _mark(tx: Tx, found: Collection[int], mark: str) -> None:
    if not tx.may_write:
        raise NeedsToWrite
    tx.connection.execute(_MARK, [{"is_pack": pack, "mark": f" {mark}"} for pack in found])


def _by_key(tx: Tx, wanted: Collection[int]) -> PacksByKey:
    keys, step = list(wanted), batches.IDS_PER_STATEMENT
    found: PacksByKey = {}
    for start in range(0, len(keys), step):
        for row in tx.connection.execute(_WITH_KEYS, {"keys": keys[start : start + step]}):
            found.setdefault(row.key, set()).add(row.pack)
    return found


def _newer(tx: Tx, since: float) -> set[int]:
    return set(tx.connection.scalars(_NEWER, {"since": since}))


def _open(tx: Tx, pack: int) -> Contents | None:
    """None if it is damaged. That must not fail the transaction, or what it names could not be erased."""
    try:
        found = rows.find(tx, packs, id=pack)
        return next((Contents.decoded(row.contents, row.given_up) for row in found), None)
    except Damaged:
        log.error("a pack of old ledger rows is damaged", extra={"code": packs.name})
        return None


def _rows_in(tx: Tx, found: Collection[int], table: str) -> Iterator[Record]:
    for pack in found:
        if contents := _open(tx, pack):
            apply_later_erasures(tx, contents)
            yield from contents.rows[table]


def _unpack_all(tx: Tx, found: Collection[int]) -> bool:
    if found and not tx.may_write:
        raise NeedsToWrite
    for pack in found:
        contents = _open(tx, pack)
        rows.remove(tx, packs, id=pack)
        if contents is None:
            rows.remove(tx, pack_keys, pack=pack)
            continue
        tx.connection.execute(_DROP_KEY, [{"is_key": each, "is_pack": pack} for each in contents.all_keys()])
        offer_replies(tx, contents)
        apply_later_erasures(tx, contents)
        fence.note_unpacked(tx, {row["channel"] for row in contents.rows["conversations"]})
        for table in TABLES:
            names = table.c.keys()
            rows.add_missing(tx, table, ([row[name] for name in names] for row in contents.rows[table.name]))
    return bool(found)
