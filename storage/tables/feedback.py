"""People's votes on answers."""

from sqlalchemy import func, select

from storage.schema import feedback
from storage.transaction import Tx


def vote(tx: Tx, channel: str, ts: str, person: str, *, up: bool) -> None:
    """A person has one vote on an answer."""
    statement = tx.insert(feedback).values(channel=channel, ts=ts, person=person, up=up)
    tx.connection.execute(
        statement.on_conflict_do_update(index_elements=["channel", "ts", "person"], set_={"up": up})
    )


def votes(tx: Tx, channel: str) -> tuple[int, int]:
    """Up and down."""
    query = select(feedback.c.up, func.count()).where(feedback.c.channel == channel).group_by(feedback.c.up)
    counts = dict(tx.connection.execute(query).all())
    return counts.get(True, 0), counts.get(False, 0)
