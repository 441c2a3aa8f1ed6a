"""Puts what is due into the inbox. The same transaction moves the schedule on, so any replica may do it."""

from contextlib import suppress
from itertools import takewhile

from bot.schedules.timing import runs_after
from bot.settings import Settings
from storage.errors import StorageFailure
from storage.store import Store
from storage.tables import gaps, inbox, schedules
from storage.transaction import Tx

TICK_SECONDS = 1


async def fire_due(store: Store, settings: Settings) -> None:
    with suppress(StorageFailure):  # others report it, and this would do so every second
        if await store.read(lambda tx: schedules.any_due(tx, gaps.slack_time(tx))):
            await store.write(_fire, settings)


def _fire(tx: Tx, settings: Settings) -> None:
    now = gaps.slack_time(tx)
    for schedule in schedules.due(tx, now):
        assert schedule.due is not None
        cron, timezone, lane = schedule.cron, schedule.timezone, f"schedule:{schedule.id}"
        if inbox.first(tx, lane):  # its last run has not begun, so runs would pile up
            continue
        # Of the runs that were missed, only the newest can still be of use.
        recent = runs_after(cron, timezone, max(schedule.due, now - settings.stale_seconds))
        due = max(takewhile(lambda at: at <= now, recent), default=schedule.due)
        inbox.add(tx, "run", lane, schedule.thread, schedule.ts, {"schedule": schedule.id, "due": due})
        schedules.change(tx, schedule.id, due=next(runs_after(cron, timezone, now), None))
