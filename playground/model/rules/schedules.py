"""Rules for reminders and recurring tasks, and for their runs."""

import re
from datetime import datetime, time, timedelta

from playground.model.request import Request, text_of
from playground.model.responses import Call, Say
from playground.model.rules.rule import Rule

_SCHEDULED = "[This is a scheduled run."
_SENT = re.compile(r"^Sent: \w{3} (\d{4}-\d\d-\d\d \d\d:\d\d)", re.M)
_CLOCK = r"at (?P<hour>[01]?\d|2[0-3])(?::(?P<minute>[0-5]\d))?\s*(?P<half>[ap]m)?"
_DAYS = [f"{name}day" for name in ("sun", "mon", "tues", "wednes", "thurs", "fri", "satur")]
_REMINDER = re.compile(
    r"remind (?P<who>me|us) (?:in (?P<amount>\d{1,4}|an?) (?P<unit>minute|hour|day)s?"
    rf"|(?:tomorrow|(?:on )?(?P<day>{'|'.join(_DAYS)}))(?: {_CLOCK})?)[\s,:]*(?P<what>.*)",
    re.I | re.S,
)
_WEEKDAYS = {"day": "*", "weekday": "1-5"} | {name: str(number) for number, name in enumerate(_DAYS)}
_RECURRING = re.compile(rf"every (?P<day>{'|'.join(_WEEKDAYS)}) {_CLOCK}[\s,:]+(?P<what>\S.*)", re.I | re.S)


def _time_of_day(match: re.Match[str]) -> time:
    hour, half = int(match["hour"] or 9), (match["half"] or "").lower()
    return time(hour % 12 + 12 * (half == "pm") if half else hour, int(match["minute"] or 0))


def _remind(text: str, request: Request) -> Call | Say | None:
    if _SCHEDULED in text_of(request.messages[-1]):
        due = re.fullmatch(r"remind (?:me|us)\b\s*(.*)", text, re.I | re.S)
        return Say(f"This is your reminder {due[1]}".strip(" .") + ".") if due else None
    if not ((match := _REMINDER.fullmatch(text)) and (sent := _SENT.findall(request.text))):
        return None
    now = datetime.fromisoformat(sent[-1])  # as a model does, it takes the time from its prompt
    if match["unit"]:
        amount = int(match["amount"]) if match["amount"].isdigit() else 1
        at = now + timedelta(**{f"{match['unit'].lower()}s": amount})
    else:
        days = (_DAYS.index(match["day"].lower()) - now.isoweekday() - 1) % 7 + 1 if match["day"] else 1
        at = datetime.combine(now + timedelta(days=days), _time_of_day(match))
    prompt = f"Remind {match['who']} {match['what']}".strip()
    return Call("schedule", {"prompt": prompt, "at": at.isoformat(timespec="minutes")})


def _repeat(text: str, _: Request) -> Call | None:
    if not (match := _RECURRING.fullmatch(text)):
        return None
    at, weekdays = _time_of_day(match), _WEEKDAYS[match["day"].lower()]
    prompt = re.sub(r"^sum up\b", "Summarize", match["what"], flags=re.I)
    return Call("schedule", {"prompt": prompt, "cron": f"{at.minute} {at.hour} * * {weekdays}"})


RULES = [
    Rule("Remind me in 1 minute to stretch", "call `schedule`", _remind),
    Rule("Every weekday at 17:00, sum up this channel", "call `schedule`", _repeat),
]
