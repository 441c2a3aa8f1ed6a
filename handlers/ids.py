"""Slack's ids as an operator types them."""

import re


def is_id(value: str, initials: str) -> bool:
    """In any letter case, unless it could be a name such as `general`."""
    could_be_a_name = value.isalpha() and not value.isupper()
    return not could_be_a_name and bool(re.fullmatch(f"[{initials}][A-Z0-9]+", value.upper()))
