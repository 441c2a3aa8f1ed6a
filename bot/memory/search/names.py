"""Finds the people whom a query names. The index holds ids, so a new name needs no new index."""

import asyncio
from collections.abc import Collection, Iterable
from contextlib import suppress

from cachetools import TTLCache

from bot.ports.reading import SlackReader
from storage.fulltext import query_terms

# Slack allows about 100 look-ups a minute, and questions need them too. A later search makes the rest.
LOOKUPS = 40
LOOKUP_SECONDS = 2


class Names:
    def __init__(self, slack: SlackReader) -> None:
        self._slack = slack
        self._terms = TTLCache[str, frozenset[str]](maxsize=5000, ttl=3600)
        self._tried = TTLCache[str, bool](maxsize=5000, ttl=60)

    async def among(self, people: Iterable[str], terms: Collection[str]) -> dict[str, frozenset[str]]:
        """By id, those with a part of their name among the terms, and all the terms of that name."""
        people = [user for user in people if user != self._slack.bot_user]
        unknown = [user for user in people if user not in self._terms and user not in self._tried]
        with suppress(TimeoutError):
            async with asyncio.timeout(LOOKUP_SECONDS):
                await asyncio.gather(*map(self._look_up, unknown[:LOOKUPS]))
        names = {user: self._terms.get(user, frozenset()) for user in people}
        # One letter or character of a longer name is too weak a sign.
        return {
            user: name
            for user, name in names.items()
            if any(len(term) > 1 or len(name) == 1 for term in name.intersection(terms))
        }

    async def _look_up(self, user: str) -> None:
        if person := await self._slack.person(user):
            self._terms[user] = frozenset(query_terms(person.name))
        else:
            self._tried[user] = True
