"""One row for each person whom a pack names, so that a leaver is found without opening any."""

from collections.abc import Iterable

from sqlalchemy import ColumnElement, exists, literal

from storage import rows
from storage.schema import bans, packed_people
from storage.sources import ANYWHERE
from storage.tables.bans import Ban
from storage.transaction import Tx

p = packed_people.c


def note(tx: Tx, *, asked: Iterable[tuple[str, float]], posted: Iterable[tuple[str, float]]) -> None:
    """By person and time: their questions, and their posts from which something came that still stands."""
    last_asked, last_posted = dict(sorted(asked)), dict(sorted(posted))
    for person in last_asked.keys() | last_posted.keys():
        times = [(row.asked_at, row.posted_at) for row in rows.find(tx, packed_people, person=person)]
        times.append((last_asked.get(person, 0), last_posted.get(person, 0)))
        rows.remove(tx, packed_people, person=person)
        rows.add(tx, packed_people, (person, *map(max, zip(*times, strict=True))))


def last_asked(tx: Tx, person: str) -> float:
    return next((row.asked_at for row in rows.find(tx, packed_people, person=person)), 0.0)


def not_forgotten() -> list[ColumnElement[bool]]:
    name = literal(Ban("author", ANYWHERE).name) + p.person
    is_banned = exists().where(bans.c.channel == ANYWHERE, bans.c.name == name, bans.c.until >= p.posted_at)
    return [p.posted_at > 0, ~is_banned]
