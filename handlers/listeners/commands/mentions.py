"""Names for the people whom stored text mentions. It is shown as plain text, where `<@U123>` stays an id."""

import asyncio
from collections.abc import Iterable

from bot.agent.lines import MENTION
from bot.ports.reading import SlackReader

MAX_NAMES = 30  # looked up for one page


async def mentioned_names(slack: SlackReader, texts: Iterable[str]) -> dict[str, str]:
    users = list(dict.fromkeys(user for text in texts for user in MENTION.findall(text)))
    people = await asyncio.gather(*map(slack.person, users[:MAX_NAMES]))
    return {person.id: person.name for person in people if person}
