"""How much of an erasure the person who asked for it is told.

A forget reaches every conversation that has read the message. A count that included somebody's DM would
tell that it had, so only what the person may read in Slack is counted.
"""

import asyncio
from collections import Counter
from collections.abc import Awaitable, Callable, Collection, Mapping
from contextlib import suppress

from bot.ports.failures import SlackFailure
from storage.sources import ANYWHERE

Readable = Callable[[str, Collection[str]], Awaitable[set[str]]]  # of these channels, by this person
ByChannel = Mapping[str, Mapping[str, int]]

FORGET_ME = "forget me"

# Counts the erased answers that were still being written. They hold no stored text, so people are not
# shown this count.
UNFINISHED = "unfinished"


async def closed_to(
    readable: Readable, person: str, here: str, channels: Collection[str], seconds: float
) -> set[str]:
    """Those that Slack does not confirm in time are closed too. `here` is where the person is acting."""
    elsewhere = set(channels) - {here, ANYWHERE}
    with suppress(SlackFailure, TimeoutError):
        async with asyncio.timeout(seconds):
            return elsewhere - await readable(person, elsewhere) if elsewhere else elsewhere
    return elsewhere


def told(counts: ByChannel, closed: Collection[str], reason: str) -> Counter[str]:
    total = Counter[str]()
    for channel, there in counts.items():
        if channel not in closed:
            total += Counter(there)
        elif reason == FORGET_ME and (asked := there.get("questions")):
            # They know what they asked in a channel that they have left, and that it was answered.
            answers = min(there.get("answers", 0), asked)
            total += Counter(questions=asked, answers=answers, notes=there.get("notes", 0))
    return total


def grew(shown: Counter[str], now: Counter[str], *, withdraw: bool = False) -> bool:
    """Whether an erasure would now take more than the person was shown."""
    grown = set(now - shown) - {UNFINISHED}
    if not withdraw:  # the replies stay in Slack
        grown.discard("replies")
    if now["answers"] + now[UNFINISHED] <= shown["answers"] + shown[UNFINISHED]:
        grown.discard("answers")  # any further answer was already being written at the preview
    return bool(grown)
