"""After a reply has ended: no stream stays open, and no task card goes on running.

This also runs after an eviction, so it sends no text that Slack does not show already.
"""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial

from bot.ports.failures import SlackFailure
from handlers.slack.streaming.state import MessageWithCards, ReplyState

_TRIES = 3

log = logging.getLogger(__name__)


async def clean_up(state: ReplyState, retry_seconds: float) -> None:
    message, cards = state.message, state.cards
    message.wait_out_rate_limits()
    cards.fail_unfinished(0)
    if message.streaming:
        chunks = cards.closing_chunks()
        with suppress(SlackFailure):
            # Slack ends a forgotten stream by itself, so only a card makes another try worth the wait.
            await _retried(partial(message.stop_stream, chunks, []), retry_seconds, _TRIES if chunks else 1)
            cards.sent(chunks)
    state.next_message()
    for left in state.left_running:
        try:
            await _retried(partial(_end_cards, state, left), retry_seconds, _TRIES)
        except SlackFailure as failure:
            log.info("could not end a task card", extra={"code": failure.code})


async def _end_cards(state: ReplyState, left: MessageWithCards) -> None:
    """Once a stream is over, only an update of the whole message can change its cards."""
    if cards := state.cards.blocks(left.task_ids):
        try:
            return await state.message.rewrite(left.ts, cards, left.text)
        except SlackFailure as failure:
            if not failure.lasting:
                raise
            if failure.code == "message_not_found":
                return None
    # Slack may lack card blocks or forbid edits, so remove the cards instead.
    if left.text.strip():
        return await state.message.rewrite(left.ts, [], left.text)
    return await state.message.delete(left.ts)


async def _retried(attempt: Callable[[], Awaitable[None]], seconds: float, tries: int) -> None:
    for number in range(tries - 1):
        try:
            return await attempt()
        except SlackFailure as failure:
            if failure.lasting:
                raise
        await asyncio.sleep(seconds * 2**number)
    return await attempt()
