"""Cron means what it means in a crontab, through both changes of summer time."""

from datetime import datetime
from itertools import islice

import pytest

from bot.schedules.timing import Refused, read, runs_after

PARIS = "Europe/Paris"


def moment(text):
    return datetime.fromisoformat(text).timestamp()


@pytest.mark.parametrize(
    ("cron", "after", "expected"),
    [
        ("0 17 * * 1-5", "2027-01-08T17:00+01", ["2027-01-11T17:00+01", "2027-01-12T17:00+01"]),
        ("0 9 * * 0", "2027-01-08T12:00+01", ["2027-01-10T09:00+01"]),
        ("0 9 * * 7", "2027-01-08T12:00+01", ["2027-01-10T09:00+01"]),
        (" 0  9 ? * mon", "2027-01-08T12:00+01", ["2027-01-11T09:00+01"]),
        ("0 9 * * SAT-SUN", "2027-01-08T12:00+01", ["2027-01-09T09:00+01", "2027-01-10T09:00+01"]),
        ("0 9 * * 2,6-0", "2027-01-09T12:00+01", ["2027-01-10T09:00+01", "2027-01-12T09:00+01"]),
        ("0 9 * * 0-0", "2027-01-08T12:00+01", ["2027-01-10T09:00+01", "2027-01-17T09:00+01"]),
        ("0 9 12 * 1", "2027-01-08T12:00+01", ["2027-01-11T09:00+01", "2027-01-12T09:00+01"]),
        ("@daily", "2027-01-08T12:00+01", ["2027-01-09T00:00+01"]),
        ("0 9 * * *", "2027-03-27T08:00+01", ["2027-03-27T09:00+01", "2027-03-28T09:00+02"]),
        ("30 2 * * *", "2027-03-27T12:00+01", ["2027-03-28T03:00+02", "2027-03-29T02:30+02"]),
        ("0,30 2,3 * * *", "2027-03-28T01:00+01", ["2027-03-28T03:00+02", "2027-03-28T03:30+02"]),
        ("30 2 * * *", "2027-10-30T12:00+02", ["2027-10-31T02:30+02", "2027-11-01T02:30+01"]),
        ("30 2 * * *", "2027-10-31T02:10+01", ["2027-11-01T02:30+01"]),
        ("0 * * * *", "2027-10-31T01:30+02", ["2027-10-31T02:00+02", "2027-10-31T02:00+01"]),
    ],
)
def test_the_next_runs(cron, after, expected):
    timing = read("", cron, PARIS, moment(after))
    runs = [timing.first]
    for _ in expected[1:]:  # as the bot goes on, from just after each run
        runs += islice(runs_after(timing.cron, PARIS, runs[-1] + 0.5), 1)
    assert runs == list(map(moment, expected))


@pytest.mark.parametrize(
    "at", ["2027-07-01T09:00", " 2027-07-01 09:00:00", "2027-07-01t07:00z", "2027-07-01T03:00-04:00"]
)
def test_a_time_is_the_askers_unless_it_says_otherwise(at):
    assert read(at, "", PARIS, moment("2027-01-01T00:00Z")).first == moment("2027-07-01T09:00+02")


@pytest.mark.parametrize(
    ("at", "cron", "why"),
    [
        ("", "", "either"),
        ("2027-07-01T09:00", "0 9 * * *", "either"),
        ("tomorrow", "", "ISO 8601"),
        ("2027-02-30T09:00", "", "ISO 8601"),
        ("2027-07-01", "", "no time of day"),
        ("9999-12-31T23:59", "", "within the next 5 years"),
        ("", "0 0 9 * * *", "five fields"),
        ("", "0 25 * * *", "Bad hour"),
        ("", "0 9 30 2 *", "Bad day-of-month"),
        ("", "*/5 * * * *", "15 minutes apart"),
        ("", "* 9 1 1 *", "15 minutes apart"),
        ("", "*/25 * * * *", "15 minutes apart"),
        ("", "0,55 0,23 * * 5,6", "15 minutes apart"),
    ],
)
def test_what_is_refused(at, cron, why):
    with pytest.raises(Refused, match=why):
        read(at, cron, PARIS, moment("2027-01-01T00:00Z"))
