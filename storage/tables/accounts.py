"""One text-free row for each person whom memory names or who has left. Times are by Slack's clock."""

from collections.abc import Collection
from typing import NamedTuple

from sqlalchemy import CompoundSelect, delete, func, select, union, update

from storage import batches, rows
from storage.schema import accounts, messages, notes, preferences, reads, schedules
from storage.tables.packs import people as packed_people
from storage.transaction import Tx

a = accounts.c


class Account(NamedTuple):
    person: str
    seen_at: float = 0  # when Slack last said whether it is active
    left_at: float | None = None  # when it was deactivated
    due: float | None = 0  # of the next look-up; None once the person is forgotten


def _held(person: str | None) -> CompoundSelect[tuple[str]]:
    m, r = messages.c, reads.c
    places = [
        (m.author, [m.kind == "question", ~m.traced]),
        (r.source_author, [r.source_kind == "post"]),
        (packed_people.p.person, packed_people.not_forgotten()),
        *((column, []) for column in (notes.c.author, schedules.c.owner, preferences.c.person)),
    ]
    return union(*(select(who).where(*where, *([who == person] if person else [])) for who, where in places))


def in_memory(tx: Tx, person: str | None = None) -> set[str]:
    """The authors for whom a forget would still find something: among all, or only that one."""
    return set(tx.connection.scalars(_held(person)))


def last_asked(tx: Tx, person: str) -> float:
    """The account was active then. 0 if they never asked; a schedule's run shows nothing."""
    m = messages.c
    asked = select(func.max(m.at)).where(m.author == person, m.kind == "question", m.origin == "slack")
    return max(tx.connection.scalar(asked) or 0, packed_people.last_asked(tx, person))


def find(tx: Tx, person: str) -> Account | None:
    return next((Account(*row) for row in rows.find(tx, accounts, person=person)), None)


def every(tx: Tx) -> list[Account]:
    return [Account(*row) for row in rows.find(tx, accounts)]


def save(tx: Tx, account: Account) -> None:
    rows.remove(tx, accounts, person=account.person)
    rows.add(tx, accounts, account)


def add_missing(tx: Tx, people: Collection[str]) -> None:
    rows.add_missing(tx, accounts, map(Account, people))


def remove(tx: Tx, people: Collection[str]) -> None:
    batches.run(tx, delete(accounts).where(batches.among(a.person)), people)


def make_due(tx: Tx, *, left_before: float) -> None:
    tx.connection.execute(update(accounts).where(a.left_at <= left_before, a.due.is_not(None)).values(due=0))


def due(tx: Tx, now: float, limit: int) -> list[Account]:
    """Those who have left come first, so that no backlog of others delays their erasure."""
    query = select(accounts).where(a.due <= now).order_by(a.left_at.is_(None), a.due, a.person)
    return [Account(*row) for row in tx.connection.execute(query.limit(limit))]
