"""A channel's daily budget: whether it is used up, and which admin to tell."""

from storage.tables import audit, usage
from storage.tables.usage import DAY_SECONDS
from storage.transaction import Tx

USED_UP = "budget used up"
RECENT_RECORDS = 200  # only so many audit rows are searched; on a busier day the admin is told twice


def is_used_up(tx: Tx, channel: str, budget: int | None, unstored_tokens: int = 0) -> bool:
    return budget is not None and usage.recent(tx, channel).tokens + unstored_tokens >= budget


def admin_to_tell(tx: Tx, channel: str) -> str | None:
    """Whoever set the budget. They are told once a day, and once more after each change."""
    for record in audit.newest(tx, channel, RECENT_RECORDS):
        if record.reason == "set budget" or record.at // DAY_SECONDS < tx.now // DAY_SECONDS:
            break
        if record.reason == USED_UP:
            return None
    audit.add(tx, "wipeboard", channel, USED_UP, {})
    return audit.last_actor(tx, channel, "set budget")
