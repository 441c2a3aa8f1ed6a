"""Finds the owners who have left though no event said so, for schedules whose next run is far off."""

from contextlib import suppress

from bot.ports.failures import SlackFailure
from bot.ports.schedules import ScheduleSlack
from bot.schedules.ending import after_departure
from storage.store import Store
from storage.tables import gaps, schedules

CHECK_SECONDS = 3600


class OwnerCheck:
    def __init__(self, store: Store, slack: ScheduleSlack) -> None:
        self._store = store
        self._slack = slack
        self._hidden: set[str] = set()

    async def run(self) -> None:
        # A channel must be hidden twice in a row, since the event with its new id may be on its way.
        hidden_before, self._hidden = self._hidden, set()
        now = await self._store.read(gaps.slack_time)
        for channel, owner in await self._store.read(schedules.owners):
            with suppress(SlackFailure):
                standing = await self._slack.standing(channel, owner)
                if standing == "hidden" and channel not in hidden_before:
                    self._hidden.add(channel)
                elif standing != "present":
                    await self._store.write(after_departure, owner, channel, standing, now)
