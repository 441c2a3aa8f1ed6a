"""The confirmation buttons that have been pressed, so that a second press does nothing."""

from sqlalchemy import delete

from storage import rows
from storage.schema import confirmations
from storage.transaction import Tx

KEPT_SECONDS = 86_400  # far longer than a button stays fresh


def claim(tx: Tx, offer_id: str) -> bool:
    """True the first time."""
    tx.connection.execute(delete(confirmations).where(confirmations.c.at < tx.now - KEPT_SECONDS))
    if rows.find(tx, confirmations, id=offer_id):
        return False
    rows.add(tx, confirmations, (offer_id, tx.now))
    return True
