"""Sending a message without a stream: post it, then update it as the text grows."""

from bot.ports.failures import RateLimited, SlackFailure
from handlers.slack.blocks import Block
from handlers.slack.streaming.draft import MessageText
from handlers.slack.streaming.state import ReplyState

_NOT_EDITABLE = {"edit_window_closed", "cant_update_message", "block_mismatch"}


class PostAndUpdateStrategy:
    def __init__(self, state: ReplyState) -> None:
        self._state = state
        self._may_edit = True  # if not, each message is posted only once it is complete

    def has_news(self, page: MessageText) -> bool:
        return self._may_edit and self._state.has_unsent_text(page.text)

    async def send(self, page: MessageText, buttons: list[Block]) -> bool:
        """Make at most one call. Returns True once the message is complete."""
        state, has_text = self._state, bool(page.text.strip())
        if not state.message.ts:
            if has_text or buttons:
                await state.message.post(page.text, buttons)
            state.cards.removed()
        elif has_text and (page.text != state.draft.shown or buttons or state.in_doubt):
            await state.message.update(page.text, buttons)
            state.cards.removed()  # an update replaces the whole message
        state.text_sent(page.text)
        return page.ends

    async def recover(self, failure: SlackFailure, page: MessageText) -> None:
        """Change course after a refusal, so that the next call can succeed."""
        state = self._state
        if isinstance(failure, RateLimited):
            await state.pause(failure.seconds)
        elif failure.code == "streaming_state_conflict":  # the stream is still open, so stop it first
            state.message.streaming = state.in_doubt = True
        elif failure.code in _NOT_EDITABLE:
            self._may_edit = False
            state.draft.end_here()
            state.next_message()
        else:
            raise failure
