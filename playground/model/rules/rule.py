"""What a rule of the stand-in is."""

from collections.abc import Callable
from typing import NamedTuple

from playground.model.request import Request
from playground.model.responses import Call


class Rule(NamedTuple):
    example: str  # this and the next make its row under "what can you do?"
    effect: str
    call_for: Callable[
        [str, Request], Call | None
    ]  # gets the newest message's words; None if it does not apply
