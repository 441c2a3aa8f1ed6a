"""US dollars in writing. They are `Decimal`s everywhere, and are rounded only here."""

from decimal import ROUND_HALF_UP, Decimal, localcontext


def exactly(amount: Decimal) -> str:
    """With cents, and every further digit that it has."""
    return f"${amount:,.{max(2, _places(amount))}f}"


def rounded(amount: Decimal) -> str:
    """To the cent, or to two significant digits below ten cents, so that only nothing reads as $0.00."""
    with localcontext(rounding=ROUND_HALF_UP):
        return exactly(Decimal(f"{amount:.{max(2, 1 - amount.adjusted())}f}"))


def plain(amount: Decimal) -> str:
    """For storage and for other programs: every digit, with no sign, exponent or separator."""
    return f"{amount:.{_places(amount)}f}"


def _places(amount: Decimal) -> int:
    return len(f"{amount:f}".partition(".")[2].rstrip("0"))
