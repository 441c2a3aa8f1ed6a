"""Telling an admin that a channel's budget is used up: once a day, and once more after each change."""

from storage.tables import audit
from storage.tables.usage import DAY_SECONDS
from storage.transaction import Tx

USED_UP = "budget used up"
RECENT_RECORDS = 200  # only so many audit rows are searched; on a busier day the admin is told twice


def admin_to_tell(tx: Tx, channel: str) -> str | None:
    """Whoever set the budget, unless the audit log shows that they were told."""
    for record in audit.newest(tx, channel, RECENT_RECORDS):
        if record.reason == "set budget" or record.at // DAY_SECONDS < tx.now // DAY_SECONDS:
            break
        if record.reason == USED_UP:
            return None
    audit.add(tx, "wipeboard", channel, USED_UP, {})
    return audit.last_actor(tx, channel, "set budget")
