"""What people have typed under `about me`, and at which turn each conversation first read it."""

from typing import NamedTuple

from sqlalchemy import ColumnElement, delete, func, select

from storage import rows
from storage.schema import preference_reads, preferences
from storage.tables import texts
from storage.transaction import Tx

p = preferences.c


class Preferences(NamedTuple):
    person: str
    at: float  # when it was last changed, by Slack's clock
    text: str


def find(tx: Tx, person: str) -> Preferences | None:
    for row in rows.find(tx, preferences, person=person):
        return Preferences(person, row.at, texts.shown(tx, preferences, person, row.text))
    return None


def saved_at(tx: Tx, person: str) -> float | None:
    at: float | None = tx.connection.scalar(select(p.at).where(p.person == person))
    return at


def save(tx: Tx, new: Preferences) -> None:
    rows.remove(tx, preferences, person=new.person)
    rows.add(tx, preferences, (new.person, new.at, texts.stored(tx, preferences, new.person, new.text)))


def remove(tx: Tx, person: str | None, *, until: float) -> int:
    """That person's, or with None everyone's, unless changed after `until`. Returns how many went."""
    named: list[ColumnElement[bool]] = [*rows.given(preferences, person=person), p.at <= until]
    their_reads = preference_reads.c.person.in_(select(p.person).where(*named))
    tx.connection.execute(delete(preference_reads).where(their_reads))
    return tx.connection.execute(delete(preferences).where(*named)).rowcount


def remove_wording(tx: Tx, person: str, saved_at: float) -> None:
    """Unless it was saved later than that. The reads stay, as they do when it is replaced."""
    tx.connection.execute(delete(preferences).where(p.person == person, p.at <= saved_at))


def count(tx: Tx, person: str | None) -> int:
    query = select(func.count(p.person)).where(*rows.given(preferences, person=person))
    return tx.connection.scalar(query) or 0


def record_read(tx: Tx, person: str, conversation: str, turn: int) -> None:
    rows.add_missing(tx, preference_reads, [(person, conversation, turn)])


def first_reads(tx: Tx, person: str) -> dict[str, int]:
    """The turn, by conversation. Earlier wordings count, since words of theirs may still stand."""
    return {row.conversation: row.turn for row in rows.find(tx, preference_reads, person=person)}
