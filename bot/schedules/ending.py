"""Ends a schedule that someone removes, or whose owner has left. Each function is one transaction."""

from collections.abc import Collection

from bot.forgetting.changeset import Cause, Changeset
from bot.memory.places.schedules import end
from bot.ports.schedules import News, Standing
from storage.tables import schedules
from storage.tables.schedules import Schedule
from storage.transaction import Tx

# The reason in the audit log, and what the owner is told.
_DEPARTURES: dict[Standing, tuple[str, News | None]] = {
    "deactivated": ("schedule's owner deactivated", None),
    "owner left": ("schedule's owner left", "owner left"),
    "bot left": ("removed from channel", "bot left"),
    "hidden": ("removed from channel", "bot left"),
}


def remove(tx: Tx, schedule_id: str, actor: str) -> None:
    """The caller has checked that the actor may."""
    if schedule := schedules.find(tx, schedule_id):
        _end(tx, [schedule], "removed", Cause(actor, schedule.channel, "schedule removed"))


def after_departure(tx: Tx, owner: str, channel: str | None, standing: Standing, at: float) -> None:
    """Everywhere if `channel` is None. The news may be late, so what was asked for after `at` stays."""
    reason, news = _DEPARTURES[standing]
    if theirs := [each for each in schedules.of(tx, channel=channel, owner=owner) if each.at <= at]:
        _end(tx, theirs, news, Cause("workspace", theirs[0].channel, reason))


def _end(tx: Tx, ended: Collection[Schedule], news: News | None, cause: Cause) -> None:
    changes = Changeset(tx)
    changes.count(end(tx, ended, news, asked_by=cause.actor))
    changes.queue(cause)
