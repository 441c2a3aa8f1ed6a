"""Tells what one of the bot's messages is, from nothing but what Slack shows."""

import re

from bot.turns import notices
from playground.slack import Message
from storage.outcomes import Outcome

# Only what a kill or an erasure can explain. Any other words count as a stray reply.
_EXPECTED = (
    *(Outcome.GAVE_UP, Outcome.CALL_INTERRUPTED, Outcome.KEPT_CHANGING, Outcome.ANSWER_ERASED),
    *(Outcome.CARD_REFUSED, Outcome.MEMORY_CHANGED),
)
_SENTENCES = {notices.sentence(each, call_made=made): each for each in _EXPECTED for made in (False, True)}
_ANSWER = re.compile(r"Re (#\d+):(?: (?:zq|yd)[0-9a-f]{22})* End of \1\.\s*(?:_[^_]+_\s*)*")


def answered(reply: Message) -> str | None:
    """The id that a whole answer carries. The bot's remarks in italics may follow it."""
    match = None if reply.streaming else _ANSWER.fullmatch(reply.text)
    return match[1] if match else None


def sentence(reply: Message) -> Outcome | None:
    return None if reply.streaming else _SENTENCES.get(reply.text)


def is_open_card(reply: Message) -> bool:
    return not reply.deleted and "may I run this?" in reply.text


def is_settled_card(reply: Message) -> bool:
    """Such a card is no reply: an answer or a sentence must follow it. One that an erasure cancels is."""
    return reply.text.startswith(("Approved by", "Denied by", notices.sentence(Outcome.INTERRUPTED)))


def run_of(text: str) -> str | None:
    """For a run's heading, the id of the question that made its schedule."""
    match = re.match(r"Scheduled by .*?(#\d+) run about", text, re.DOTALL)
    return match[1] if match else None


def is_schedule_news(reply: Message) -> bool:
    return reply.text.startswith("Your <") and "has ended" in reply.text
