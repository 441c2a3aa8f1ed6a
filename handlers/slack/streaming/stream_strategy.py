"""Sending a message as a stream: start, append and stop."""

import time

from bot.ports.failures import RateLimited, SlackFailure
from handlers.slack.blocks import Block
from handlers.slack.sanitize import has_url
from handlers.slack.streaming.draft import MessageText
from handlers.slack.streaming.shared import OptionalFeature
from handlers.slack.streaming.state import ReplyState

_NOT_STREAMING = "message_not_in_streaming_state"


class StreamStrategy:
    def __init__(self, state: ReplyState, feature: OptionalFeature) -> None:
        self.may_start = True  # False once this reply has given up on new streams
        self._state = state
        self._feature = feature
        self._stop_allowed_at = 0.0  # after a 429 on `chat.stopStream`
        self._stop_refused = False

    def applies(self, page: MessageText) -> bool:
        message = self._state.message
        if message.ts:
            return message.streaming
        return self.may_start and self._feature.available and (bool(page.text.strip()) or not page.ends)

    def has_news(self, page: MessageText) -> bool:
        return self._state.has_unsent_text(page.text) or self._state.cards.changed

    async def send(self, page: MessageText, buttons: list[Block]) -> bool:
        """Make at most one call. Returns True once the message is complete."""
        state, message = self._state, self._state.message
        if state.in_doubt:
            await message.stop_stream([], [])  # Slack refuses to update an open stream
            return False
        chunks = state.cards.chunks(
            page.text, len(state.draft.shown), message_is_full=page.ends and not page.last
        )
        state.cards.sending(chunks)
        wait = self._stop_allowed_at - time.monotonic()
        if not message.ts:
            await message.start_stream(chunks)
        elif not page.ends or (chunks and (wait > 0 or self._stop_refused)):
            await message.append(chunks)
        elif wait > 0:
            await state.pause(wait)
        else:
            await message.stop_stream(chunks, buttons)
        state.cards.sent(chunks)
        state.text_sent(page.text)
        return not message.streaming

    async def recover(self, failure: SlackFailure, page: MessageText) -> None:
        """Change course after a refusal, so that the next call can succeed."""
        state = self._state
        if not state.message.ts:
            self._feature.refused(failure)
            self.may_start = False
        elif isinstance(failure, RateLimited):
            await self._wait_out_rate_limit(failure.seconds, page)
        elif failure.code == "stopped_by_user":
            self._leave_stopped_stream()
        elif failure.code == _NOT_STREAMING:
            # `chat.stopStream` says this both after Stop and after expiry. Only an append tells them apart,
            # so try one before deciding whether the unsent words are dropped.
            self._stop_refused = (
                page.ends and self.has_news(page) and not (self._stop_refused or state.in_doubt)
            )
            if not self._stop_refused:
                self._leave_expired_stream(page)
        elif not state.in_doubt:
            state.in_doubt = True  # the stream will be stopped, and the message rewritten by an update
        else:
            raise failure

    async def _wait_out_rate_limit(self, seconds: float, page: MessageText) -> None:
        was_stopping = page.ends and not self._state.in_doubt
        if was_stopping and self._stop_allowed_at <= time.monotonic():
            self._stop_allowed_at = time.monotonic() + seconds  # meanwhile the text can go by append
        else:
            await self._state.pause(seconds)

    def _leave_stopped_stream(self) -> None:
        """The person pressed Stop. Only our own remarks may follow, in a message of their own."""
        state = self._state
        state.message.streaming = self.may_start = False
        state.draft.stop()
        if has_url(state.draft.shown):  # an update to close a code block would turn the links into code
            state.next_message()

    def _leave_expired_stream(self, page: MessageText) -> None:
        state, shown = self._state, self._state.draft.shown
        state.message.streaming = False
        if state.in_doubt or not shown.strip():
            return
        # An update can close a code block or add the buttons, but it turns links into code. So a message
        # with links gets none.
        if has_url(shown):
            state.draft.end_here()
            state.next_message()
        elif page.text[len(shown) :].strip():
            state.draft.end_here()
