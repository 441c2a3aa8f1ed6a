"""The outages in which Slack's events may have been missed. They are counted, since clocks can be wrong."""

from typing import NamedTuple

from sqlalchemy import select, update

from storage.schema import gaps
from storage.transaction import Tx

RETRIED_SECONDS = 240  # Slack's last retry of an event comes five minutes or more after its first try
CLOCK_PRECISION_SECONDS = 3  # events carry whole seconds and take a while to arrive

_STATE = select(gaps)


class Gaps(NamedTuple):
    last: int  # the number of the newest outage
    last_lossy: int  # of the newest one whose events Slack may have given up on
    listening_at: float  # when a bot was last known to hear Slack
    clock_offset: float  # Slack's clock minus ours


def state(tx: Tx) -> Gaps:
    return Gaps(*tx.connection.execute(_STATE).one())


def note(tx: Tx, *, lossy: bool) -> None:
    """Everything stored must be compared with Slack again. A long silence is always lossy."""
    before = state(tx)
    is_retried = not lossy and 0 <= tx.now - before.listening_at <= RETRIED_SECONDS
    last_lossy = before.last_lossy if is_retried else before.last + 1
    tx.connection.execute(update(gaps).values(last=before.last + 1, last_lossy=last_lossy))


def note_listening(tx: Tx, clock_offset: float | None) -> None:
    offset = {} if clock_offset is None else {"clock_offset": clock_offset}
    tx.connection.execute(update(gaps), {"listening_at": tx.now, **offset})


def slack_time(tx: Tx) -> float:
    """Now, by Slack's clock as far as its events have shown it."""
    return tx.now + state(tx).clock_offset
