"""What a tool call's task card says, and which sources it links. None of it is stored."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from bot.agent.lines import local_time
from bot.ports.writing import Citation

_ARGUMENT_CHARACTERS = 80

_cited: ContextVar[list[Citation]] = ContextVar("cited")


def cite(label: str, url: str = "") -> None:
    """Lists a source on the running call's card, for all who can see the answer. Without a URL it is named.

    The label must not quote a Slack message, since deleting that message would not find the card.
    """
    _cited.get([]).append(Citation(str(label), str(url)))


def cite_message(link: str, at: float, timezone: str) -> None:
    """By its time alone, so that the card keeps neither its words nor its author once it is deleted."""
    cite(f"Message of {local_time(at, timezone)}", link)


@contextmanager
def collecting_citations() -> Iterator[list[Citation]]:
    cited: list[Citation] = []
    token = _cited.set(cited)
    try:
        yield cited
    finally:
        _cited.reset(token)


def brief(argument: str) -> str:
    """An argument, short enough for a title."""
    words = " ".join(argument.split())
    if not words:
        raise ValueError("there is nothing to show")
    return words if len(words) <= _ARGUMENT_CHARACTERS else f"{words[: _ARGUMENT_CHARACTERS - 1]}…"


def in_words(name: str) -> str:
    """Makes "Create ticket" of `create_ticket` or `createTicket`."""
    words = re.sub(r"(?<=[a-z0-9])[A-Z](?![A-Z])", lambda capital: f" {capital[0].lower()}", name)
    words = " ".join(re.split(r"[\s_.-]+", words)).strip()
    return words[:1].upper() + words[1:]
