"""How far one reply has got. The reply and both of its strategies work on this."""

import asyncio
from contextlib import suppress

from handlers.slack.streaming.cards import Cards
from handlers.slack.streaming.draft import Draft
from handlers.slack.streaming.message import ReplyMessage


class ReplyState:
    def __init__(self, message: ReplyMessage) -> None:
        self.message = message
        self.draft = Draft()
        self.cards = Cards()
        self.in_doubt = False  # we do not know what the message holds, so an update must replace it all
        self.closed = asyncio.Event()

    def has_unsent_text(self, text: str) -> bool:
        return text != self.draft.shown and bool(text.strip())

    def next_message(self) -> None:
        self.message.detach()
        self.draft.next_message()
        self.cards.next_message()
        self.in_doubt = False

    async def pause(self, seconds: float) -> None:
        """Closing the reply ends the pause early."""
        await wait_for(self.closed, seconds)


async def wait_for(event: asyncio.Event, seconds: float) -> None:
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            await event.wait()
