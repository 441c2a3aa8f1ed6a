"""The limits and choices in force in a channel: its admins', else the operator's."""

from dataclasses import dataclass

from bot.settings import Settings
from storage.tables import channels
from storage.transaction import Tx

ANSWER_MODES = ("auto", "mentions", "all")


@dataclass(frozen=True)
class Policy:
    keep: int
    age_days: int | None
    model: str
    answer: str
    budget: int | None  # tokens a UTC day
    prompt: str


def policy_of(tx: Tx, channel: str, settings: Settings) -> Policy:
    chosen = channels.choices(tx, channel)
    return Policy(
        keep=chosen.keep or settings.keep,
        age_days=settings.max_age_days if chosen.age_days is None else chosen.age_days or None,
        model=chosen.model if chosen.model and chosen.model in settings.models else settings.model,
        answer=chosen.answer or "auto",
        budget=chosen.budget,
        prompt=chosen.prompt or "",
    )


def is_dm(channel: str) -> bool:
    return channel.startswith("D")
