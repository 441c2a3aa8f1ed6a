"""What a rule of the stand-in is."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from playground.model.request import Request
from playground.model.responses import Call, Say


class Rule(NamedTuple):
    example: str  # this and the next make its row under "what can you do?"
    effect: str
    call_for: Callable[
        [str, Request], Call | Say | None
    ]  # gets the newest message's words; None if it does not apply
    # Gets those words and the turn's results so far, for a further call or an answer of its own.
    then: Callable[[str, Sequence[str], Request], Call | str | None] = lambda text, results, request: None
