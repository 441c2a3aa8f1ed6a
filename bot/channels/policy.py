"""The limits and choices in force in a channel: its admins', else the operator's."""

from dataclasses import dataclass
from decimal import Decimal

from bot.money.budgets import Budget
from bot.settings import Settings
from storage.tables import channels
from storage.transaction import Tx

ANSWER_MODES = ("auto", "mentions", "top", "all")


@dataclass(frozen=True)
class Policy:
    keep: int
    age_days: int | None
    model: str
    answer: str
    budget: Budget | None  # for a UTC day
    has_own_budget: bool  # an admin has set it here, or turned it off
    default_prompt: str  # the operator's, which the channel's own adds to
    prompt: str


def policy_of(tx: Tx, channel: str, settings: Settings) -> Policy:
    chosen = channels.choices(tx, channel)
    return Policy(
        keep=chosen.keep or settings.keep,
        age_days=settings.max_age_days if chosen.age_days is None else chosen.age_days or None,
        model=chosen.model if chosen.model and chosen.model in settings.models else settings.model,
        answer=chosen.answer or "auto",
        budget=_own_budget(chosen) if chosen.has_budget else settings.budget,
        has_own_budget=chosen.has_budget,
        default_prompt=settings.prompt or "",
        prompt=chosen.prompt or "",
    )


def _own_budget(chosen: channels.Choices) -> Budget | None:
    if chosen.budget_dollars:
        return Budget(Decimal(chosen.budget_dollars), in_dollars=True)
    return Budget(Decimal(chosen.budget)) if chosen.budget else None


def is_dm(channel: str) -> bool:
    return channel.startswith("D")
