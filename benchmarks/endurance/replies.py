"""Tells what one of the bot's messages is, from nothing but what Slack shows."""

import re
from collections.abc import Iterable
from dataclasses import replace

from bot.turns import notices
from bot.turns.plans import Remark, Result
from handlers.listeners import deletion_notice
from playground.slack import Message
from storage.outcomes import Outcome

# Only what a kill or an erasure can explain. Any other words count as a stray reply.
_EXPECTED = (
    *(Outcome.GAVE_UP, Outcome.CALL_INTERRUPTED, Outcome.KEPT_CHANGING, Outcome.ANSWER_ERASED),
    *(Outcome.CARD_REFUSED, Outcome.MEMORY_CHANGED),
)
_SENTENCES = {notices.sentence(each, call_made=made): each for each in _EXPECTED for made in (False, True)}
_ANSWER = re.compile(r"(Re (#\d+):(?: (?:zq|yd)[0-9a-f]{22})* End of \2\.)\s*(?:_[^_]+_\s*)*")
_BEGINNING = re.compile(r"Re #\d+:[^.]*")
_OUT_OF_VIEW = notices.closing(Result(Outcome.PAUSED, [Remark.TOO_LONG]))
ONE_MESSAGE = 10_000  # characters; no shorter answer needs a second


def joined(thread: Iterable[Message]) -> list[Message]:
    """The bot's messages of one thread, with the parts of a long answer made one."""
    whole: list[Message] = []
    for part in thread:
        if whole and _goes_on(whole[-1]) and not (part.text.startswith("Re #") or sentence(part)):
            whole[-1] = replace(
                whole[-1], text=f"{whole[-1].text.rstrip()} {part.text}", streaming=part.streaming
            )
        else:
            whole.append(part)
    return whole


def _goes_on(reply: Message) -> bool:
    return len(reply.text) > ONE_MESSAGE and not reply.streaming and bool(_BEGINNING.fullmatch(reply.text))


def answered(reply: Message) -> str | None:
    """The id that a whole answer carries. The bot's remarks in italics may follow it."""
    match = None if reply.streaming else _ANSWER.fullmatch(reply.text)
    return match[2] if match else None


def models_words(answer: Message) -> str:
    return _ANSWER.sub(r"\1", answer.text)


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


def is_deletion_notice(reply: Message) -> bool:
    """It comes by DM if the bot found the deletion before Slack's late event."""
    return reply.text.startswith(deletion_notice.OPENING)


def is_remark_alone(reply: Message) -> bool:
    """A turn that stops for an approval has no answer to put it under."""
    return not reply.streaming and reply.text == _OUT_OF_VIEW
