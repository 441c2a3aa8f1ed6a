"""How far one reply has got. The reply and both of its strategies work on this."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass

from handlers.slack.streaming.cards import Cards
from handlers.slack.streaming.draft import Draft
from handlers.slack.streaming.message import ReplyMessage


@dataclass(frozen=True)
class MessageWithCards:
    ts: str
    text: str
    task_ids: list[str]


class ReplyState:
    def __init__(self, message: ReplyMessage) -> None:
        self.message = message
        self.draft = Draft()
        self.cards = Cards()
        self.in_doubt = False  # we do not know what the message holds, so an update must replace it all
        self.left_running: list[MessageWithCards] = []  # earlier messages that may show a running card
        self._earlier: list[str] = []  # the ts of each message before the current one
        self.closed = asyncio.Event()
        self._sent_text = ""  # like `draft.shown`, but kept when the draft starts a message over

    def has_unsent_text(self, text: str) -> bool:
        return text != self.draft.shown and bool(text.strip())

    def text_sent(self, text: str) -> None:
        self.draft.shown = self._sent_text = text
        self.in_doubt = False

    def message_deleted(self) -> None:
        """Its text will be sent again, in a new message."""
        self.message.detach()
        self.cards.send_again()
        self.text_sent("")

    def apply_retraction(self) -> list[str]:
        """Returns the messages to delete. A stream cannot be shortened, so the reply starts anew."""
        if self.draft.start_over() and not (self._earlier or self.in_doubt):
            return []
        outdated = [ts for ts in (*self._earlier, self.message.ts) if ts]
        self._earlier, self.left_running = [], []
        self.message_deleted()
        self.cards.send_again(earlier_too=True)
        return outdated

    def next_message(self) -> None:
        self._earlier.append(self.message.ts)
        if self.message.ts and self.cards.running:
            self.left_running.append(
                MessageWithCards(self.message.ts, self._sent_text, self.cards.in_message)
            )
        self.message.detach()
        self.draft.next_message()
        self.cards.next_message()
        self.text_sent("")

    async def pause(self, seconds: float) -> None:
        """Closing the reply ends the pause early."""
        await wait_for(self.closed, seconds)


async def wait_for(event: asyncio.Event, seconds: float) -> None:
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            await event.wait()
