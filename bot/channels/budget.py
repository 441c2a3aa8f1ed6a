"""A channel's daily budget: choosing it, whether it is used up, and which admin to tell."""

from bot.money.budgets import DOLLAR_PLACES, Budget
from bot.money.dollars import plain
from storage.tables import audit, channels, usage
from storage.tables.usage import DAY_SECONDS, Usage
from storage.transaction import Tx

USED_UP = "budget used up"
SET, RESET = "set budget", "reset budget"
IN_MICRODOLLARS = "to_microdollars"  # an audit row holds only whole numbers
RECENT_RECORDS = 200  # only so many audit rows are searched; on a busier day the admin is told twice


def choose_budget(tx: Tx, actor: str, channel: str, budget: Budget | None) -> None:
    """None is no budget, whatever the operator's default."""
    if budget and budget.in_dollars:
        channels.choose(tx, channel, budget=None, budget_dollars=plain(budget.amount))
        audit.add(tx, actor, channel, SET, {IN_MICRODOLLARS: int(budget.amount.scaleb(DOLLAR_PLACES))})
    else:
        tokens = int(budget.amount) if budget else 0
        channels.choose(tx, channel, budget=tokens, budget_dollars=None)
        audit.add(tx, actor, channel, SET, {"to": tokens})


def reset_budget(tx: Tx, actor: str, channel: str) -> None:
    channels.choose(tx, channel, budget=None, budget_dollars=None)
    audit.add(tx, actor, channel, RESET, {})


def reaches(used: Usage, budget: Budget) -> bool:
    return (used.dollars if budget.in_dollars else used.tokens) >= budget.amount


def is_used_up(tx: Tx, channel: str, budget: Budget | None, *unstored: Usage) -> bool:
    return budget is not None and reaches(usage.total(usage.today(tx, channel), *unstored), budget)


def admin_to_tell(tx: Tx, channel: str) -> str | None:
    """Whoever set the budget, if not the operator. They are told once a day, and again after each change."""
    for record in audit.newest(tx, channel, RECENT_RECORDS):
        if record.reason in (SET, RESET) or record.at // DAY_SECONDS < tx.now // DAY_SECONDS:
            break
        if record.reason == USED_UP:
            return None
    audit.add(tx, "wipeboard", channel, USED_UP, {})
    return audit.last_actor(tx, channel, SET) if channels.choices(tx, channel).has_budget else None
