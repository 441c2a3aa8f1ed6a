"""What an Excel number format says about a value."""

import re
from datetime import timedelta

_LITERALS = re.compile(r'"[^"]*"|[\\_*].|\[[^]]*]')  # the parts of a number format that do not scale it
_UNIT = re.compile(r'"([^"]+)"|\[\$([^]-]*)[^]]*]|[_*].|([$€£¥₹₩%])|((?:\\[^\W\d])+)')
_SCALED = re.compile(r"[0#?],+(?![0#?,])")  # shown in thousands or millions
_CURRENCY = re.compile(r"[$€£¥₹₩]|\b[A-Z]{3}\b")


def digits_of(style: str) -> str:
    """Such as 0.0% or 000-000."""
    return _LITERALS.sub("", style.replace("\\-", "-"))


def units_of(style: str) -> list[str]:
    units = ["".join(groups).replace("\\", "").strip() for groups in _UNIT.findall(style)]
    if _SCALED.search(_LITERALS.sub("", style)):
        # The number is written in full, so "M" or "kW" would be wrong.
        units = [sign for unit in units for sign in _CURRENCY.findall(unit)]
    return list(filter(None, units))


def duration(value: timedelta) -> str:
    """As the format [h]:mm:ss shows it."""
    minutes, seconds = divmod(round(abs(value.total_seconds())), 60)
    return f"{'-' if value.days < 0 else ''}{minutes // 60}:{minutes % 60:02}:{seconds:02}"
