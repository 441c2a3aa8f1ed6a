"""Sending a message as a stream: start, append and stop."""

from bot.ports.failures import SlackFailure
from bot.ports.reading import is_person
from bot.ports.writing import Address
from handlers.slack.blocks import Block
from handlers.slack.call_budget import APPEND, START, STOP
from handlers.slack.sanitize import has_url
from handlers.slack.streaming.draft import MessageText
from handlers.slack.streaming.shared import SharedReplyState
from handlers.slack.streaming.state import ReplyState

_NOT_STREAMING = "message_not_in_streaming_state"


class StreamStrategy:
    def __init__(self, state: ReplyState, shared: SharedReplyState, to: Address, patience: float) -> None:
        # False once this reply has given up on new streams. Slack streams only to a person.
        self.may_start = is_person(to.asker)
        self._state = state
        self._feature = shared.streams
        self._limits = shared.limits
        self._pacing = shared.pacing
        self._patience = patience
        self._channel = to.channel
        self._stop_refused = False

    def applies(self, page: MessageText) -> bool:
        message = self._state.message
        if message.ts:
            return message.streaming
        if self._limits.wait(START) or self._limits.wait(STOP) or not self._feature.available(self._channel):
            return False
        if not self._pacing.may_start_stream() and self._limits.wait(message.post_method) <= self._patience:
            return False
        return self.may_start and (bool(page.text.strip()) or not page.ends)

    def has_news(self, page: MessageText) -> bool:
        return self._state.has_unsent_text(page.text) or self._state.cards.changed

    def method(self, page: MessageText, buttons: list[Block]) -> str:
        """What `send` would call."""
        state = self._state
        if not state.message.ts:
            return START
        if state.in_doubt:
            return STOP
        if not page.ends or (self._limits.wait(STOP) and self._chunks(page)):
            return APPEND
        return self.closing_method(page, buttons)

    def closing_method(self, page: MessageText, buttons: list[Block]) -> str:
        """The call without which the message cannot be completed."""
        return APPEND if self._stop_refused and self._chunks(page) else STOP

    def _chunks(self, page: MessageText) -> list[Block]:
        shown = len(self._state.draft.shown)
        return self._state.cards.chunks(page.text, shown, message_is_full=page.ends and not page.last)

    async def send(self, page: MessageText, buttons: list[Block]) -> bool:
        """Make one call. Returns True once the message is complete."""
        state, message = self._state, self._state.message
        if state.in_doubt:
            await message.stop_stream([], [])  # Slack refuses to update an open stream
            return False
        method, chunks = self.method(page, buttons), self._chunks(page)
        state.cards.sending(chunks)
        if method == START:
            await message.start_stream(chunks)
        elif method == APPEND:
            await message.append(chunks)
        else:
            await message.stop_stream(chunks, buttons)
        state.cards.sent(chunks)
        state.text_sent(page.text)
        return not message.streaming

    def recover(self, failure: SlackFailure, page: MessageText) -> None:
        """Change course after a refusal, so that the next call can succeed."""
        state = self._state
        if not state.message.ts:
            self._feature.refused(self._channel, failure)
            self.may_start = False
        elif failure.code == "stopped_by_user" or (failure.code == _NOT_STREAMING and state.draft.stopped):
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
