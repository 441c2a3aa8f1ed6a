"""Slack's own search."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol


class Match(NamedTuple):
    """Ids alone. Slack forbids storing what its search returns, and its index may be out of date."""

    channel: str
    ts: str
    thread: str  # the root's ts; empty if Slack does not say
    author: str


class MatchPage(NamedTuple):
    matches: Sequence[Match]  # best first, from any public channel
    cursor: str  # empty on the last page


class SlackSearch(Protocol):
    def is_open_to(self, channel: str, ts: str) -> bool:
        """Whether that question's event brought this process the token that a search needs."""

    async def page(self, channel: str, ts: str, query: str, *, within: str, cursor: str) -> MatchPage:
        """For that question. `within` is a channel, or empty. Raises SlackFailure, and waits out no 429."""
