"""While a large erasure takes several commits, the ledger cannot say what may be read, so nothing may.

The fence is that erasure's job in the inbox. It holds for every process, and outlasts a crash. It stands
around all channels, until the job's details list the `fenced` ones.
"""

import json
from collections.abc import Collection

from sqlalchemy import select, update

from storage.errors import Fenced
from storage.schema import inbox
from storage.transaction import Tx

LANE = "large erasures"

_DETAILS = select(inbox.c.details).where(inbox.c.lane == LANE)


def is_up(tx: Tx, channels: Collection[str] | None = None) -> bool:
    """Around one of these channels, or around any."""
    fences = (json.loads(details).get("fenced") for details in tx.connection.scalars(_DETAILS).all())
    return any(channels is None or each is None or not set(each).isdisjoint(channels) for each in fences)


def note_unpacked(tx: Tx, channels: Collection[str]) -> None:
    """An erasure that has not banned yet must keep these fenced, since its count has passed over packs."""
    for stored, job in tx.connection.execute(_DETAILS.add_columns(inbox.c.id)).all():
        details = json.loads(stored)
        if details.get("fenced") is None:
            details["unpacked"] = sorted({*details.get("unpacked", ()), *channels})
            tx.connection.execute(update(inbox).where(inbox.c.id == job).values(details=json.dumps(details)))


def wait(tx: Tx, channels: Collection[str] | None = None) -> None:
    """If it is up, the store rolls this transaction back, and runs it again once it is down."""
    if is_up(tx, channels):
        raise Fenced(channels)
