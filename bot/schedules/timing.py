"""When a schedule runs. cronsim reads an expression as Debian's cron does, summer time included."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime
from itertools import islice, pairwise

from cronsim import CronSim, CronSimError

from bot.agent.lines import local_time, zone

SHORTEST_MINUTES = 15
FURTHEST_YEARS = 5  # past a leap day

_COMPARED_RUNS = 200  # more than two days' worth at the shortest interval
_FIELDS = "Give five fields: minute, hour, day of month, month, weekday."
# cronsim takes Sunday for 0 there, and refuses SAT-SUN as a range that runs backwards.
_UNTIL_SUNDAY = re.compile(r"(?<!0)(?<!sun)-(?:0|sun)\b", re.IGNORECASE)
_NAMED = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
}


class Refused(Exception):
    """A schedule cannot be made. The message tells the model why."""


@dataclass(frozen=True)
class Timing:
    first: float
    cron: str  # empty if it runs once
    timezone: str

    def next_runs(self, most: int) -> list[str]:
        later = islice(runs_after(self.cron, self.timezone, self.first), most - 1)
        return [local_time(at, self.timezone) for at in (self.first, *later)]


def read(at: str, cron: str, timezone: str, now: float) -> Timing:
    """From the model's arguments. `at` may lie in the past. Raises Refused."""
    at, cron = at.strip(), " ".join(cron.replace("?", "*").split())
    if bool(at) == bool(cron):
        raise Refused("Give either `at` or `cron`.")
    cron = _checked(_NAMED.get(cron.lower(), cron)) if cron else ""
    first = next(runs_after(cron, timezone, now), None) if cron else _moment(at, timezone)
    if first is None or first > now + FURTHEST_YEARS * 366 * 86_400:
        raise Refused(f"That does not come within the next {FURTHEST_YEARS} years.")
    return Timing(first, cron, timezone)


def runs_after(cron: str, timezone: str, after: float) -> Iterator[float]:
    # From the second pass of a repeated hour, cronsim also gives the times of the first.
    for moment in CronSim(cron, datetime.fromtimestamp(after, zone(timezone))) if cron else ():
        if moment.timestamp() > after:
            yield moment.timestamp()


def in_words(cron: str, timezone: str) -> str:
    """As in "At 17:00 on Monday through Friday (Europe/Paris)"."""
    return f"{CronSim(cron, datetime.now()).explain()} ({timezone})" if cron else ""


def _moment(at: str, timezone: str) -> float:
    with suppress(ValueError):
        date.fromisoformat(at)
        raise Refused("`at` has no time of day. Give one, as in 2027-03-01T09:00.")
    try:
        moment = datetime.fromisoformat(at.upper())
        return moment.replace(tzinfo=moment.tzinfo or zone(timezone)).timestamp()
    except ValueError:
        raise Refused("`at` is no date and time in ISO 8601, such as 2027-03-01T09:00.") from None


def _checked(cron: str) -> str:
    if len(cron.split()) != 5:
        raise Refused(f"`cron` is not valid. {_FIELDS}")
    rest, _, weekdays = cron.rpartition(" ")
    cron = f"{rest} {_UNTIL_SUNDAY.sub('-7', weekdays)}"
    try:
        runs = list(islice(CronSim(cron, datetime(2000, 1, 1)), _COMPARED_RUNS))
    except CronSimError as error:
        raise Refused(f"`cron` is not valid ({error}). {_FIELDS}") from None
    if any((later - earlier).total_seconds() < SHORTEST_MINUTES * 60 for earlier, later in pairwise(runs)):
        raise Refused(f"Runs must be at least {SHORTEST_MINUTES} minutes apart.")
    return cron
