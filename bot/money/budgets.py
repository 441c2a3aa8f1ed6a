"""A daily budget in tokens or dollars, read from what people type. No message quotes what they typed."""

import re
import unicodedata
from dataclasses import dataclass
from decimal import Decimal

from bot.money.dollars import exactly

MAX_TOKENS = 10**12
MAX_DOLLARS = 10**6
DOLLAR_PLACES = 6
FEW_TOKENS = 1000  # fewer than one question takes, so the number was probably meant as dollars

_A_DAY = re.compile(r" ?((/ ?|per |a |each )day|daily)\Z")
_OTHER_PERIOD = re.compile(r"(/ ?|per |an? |each )(h|hour|w|wk|week|mo|month|y|yr|year)\b|ly\Z")
_AMOUNT = re.compile(r"([^\d.,]*)([\d.,](?:[\d.,_ ']*\d)?) ?(?:(k|m|million)(?=\b|usd|token))?(\D*)")
_MULTIPLES = {None: 1, "k": 1000, "m": 10**6, "million": 10**6}
# `$$` and `\$` are how Compose and a shell are told to leave a dollar sign alone.
_DOLLARS = re.compile(r"(us|\\|\$)?\$(usd?)?|usd\$?|\$?(us)?dollars?")
_OTHER_CURRENCY = re.compile(r"[a-z]{3}|euros?|pounds?|rupees?|francs?|kr|zł")
_GROUPED = re.compile(r"[1-9]\d{0,2}([,._ '])\d{3}(?:\1\d{3})*")
_HOW = "must be a number of tokens, such as 200k, or of US dollars, such as 5 USD"


@dataclass(frozen=True)
class Budget:
    amount: Decimal
    in_dollars: bool = False

    def __str__(self) -> str:
        if self.in_dollars:
            return exactly(self.amount)
        return f"{self.amount:,} token{'s' * (self.amount != 1)}"


def parse_budget(text: str) -> Budget:
    """Raises ValueError, whose message goes on from "A budget"."""
    text = _A_DAY.sub("", " ".join(unicodedata.normalize("NFKC", text).casefold().split()))
    if _OTHER_PERIOD.search(text):
        raise ValueError("is for one day, and cannot have another period")
    if not (match := _AMOUNT.fullmatch(text)) or len(text) > 60:
        raise ValueError(_HOW)
    before, digits, multiple, after = match.groups()
    unit = (before + after).replace(" ", "")
    if _DOLLARS.fullmatch(unit):
        return _in_dollars(_number(digits, has_multiple=bool(multiple)) * _MULTIPLES[multiple])
    if unit in ("", "token", "tokens"):
        return _in_tokens(digits, _MULTIPLES[multiple])
    if "-" in unit:
        raise ValueError("must be more than zero")
    if _OTHER_CURRENCY.fullmatch(unit) or any(unicodedata.category(sign) == "Sc" for sign in unit):
        raise ValueError("can be in tokens or US dollars, and in no other currency")
    raise ValueError(_HOW)


def default_budget(value: object) -> object:
    """For the operator's setting. A shell reads `$25` as its argument 2 and a 5, which must not pass."""
    if not isinstance(value, str | int):
        return value
    text = str(value)
    if text.lower() in ("off", "none", "unlimited"):
        return None
    if re.fullmatch(r"[\d.,]{1,3}|[.,]\d+|\d[.,]\d\d|0[\d.,]+", text):
        raise ValueError("needs a unit, as in 5USD or 200k tokens. A shell or Compose may have removed a $")
    return parse_budget(text)


def _in_dollars(amount: Decimal) -> Budget:
    if not 0 < amount <= MAX_DOLLARS:
        raise ValueError(f"must be more than zero, and at most ${MAX_DOLLARS:,}")
    if amount != round(amount, DOLLAR_PLACES):
        raise ValueError(f"can have at most {DOLLAR_PLACES} decimal places")
    return Budget(amount, in_dollars=True)


def _in_tokens(digits: str, multiple: int) -> Budget:
    amount = _number(digits, has_multiple=multiple > 1) * multiple
    if multiple == 1 and re.search(r"[.,]\d\d?\Z", digits):
        raise ValueError("with decimals needs its unit, as in 5.50 USD or 1.5M tokens")
    if not 1 <= amount <= MAX_TOKENS:
        raise ValueError(f"must be from 1 to {MAX_TOKENS:,} tokens")
    return Budget(Decimal(int(amount)))


def _number(digits: str, *, has_multiple: bool) -> Decimal:
    """A comma before three digits groups them, and any other last comma or point begins the decimals."""
    if re.fullmatch(r"[1-9]\d{0,2}\.\d{3}", digits):
        if has_multiple:
            return Decimal(digits)
        raise ValueError("is ambiguous with a point before three digits, so write it as 1000, 1,000 or 1.00")
    if digits.isdecimal() or _GROUPED.fullmatch(digits):
        return Decimal(re.sub(r"\D", "", digits))
    if match := re.fullmatch(r"(.*)([.,])(\d+)", digits):
        whole, mark, fraction = match.groups()
        if not whole or whole.isdecimal() or (_GROUPED.fullmatch(whole) and mark not in whole):
            if mark == "," and len(fraction) == 3 and whole.strip("0"):
                raise ValueError("is ambiguous with that comma, so write it as 1000, 1,000 or 1.00")
            return Decimal(re.sub(r"\D", "", whole) + "." + fraction)
    raise ValueError(_HOW)
