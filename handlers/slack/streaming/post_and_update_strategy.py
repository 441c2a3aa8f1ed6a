"""Sending a message without a stream: post it, then update it as the text grows."""

from bot.ports.failures import SlackFailure
from handlers.slack.blocks import Block
from handlers.slack.call_budget import UPDATE
from handlers.slack.streaming.draft import MessageText
from handlers.slack.streaming.state import ReplyState

_NOT_EDITABLE = {"edit_window_closed", "cant_update_message", "block_mismatch"}


class PostAndUpdateStrategy:
    def __init__(self, state: ReplyState) -> None:
        self._state = state
        self._may_edit = True  # if not, each message is posted only once it is complete

    def has_news(self, page: MessageText) -> bool:
        self._state.cards.skip_earlier()
        return self._may_edit and (self._state.has_unsent_text(page.text) or self._state.cards.changed)

    def method(self, page: MessageText, buttons: list[Block]) -> str:
        """What `send` would call; empty if nothing."""
        state, has_text = self._state, bool(page.text.strip())
        has_cards = bool(state.cards.blocks())
        if not state.message.ts:
            return state.message.post_method if has_text or buttons or (has_cards and not page.ends) else ""
        is_outdated = page.text != state.draft.shown or buttons or state.in_doubt or state.cards.changed
        return UPDATE if (has_text or has_cards) and is_outdated else ""

    closing_method = method

    async def send(self, page: MessageText, buttons: list[Block]) -> bool:
        """Make at most one call. Returns True once the message is complete."""
        state, cards = self._state, self._state.cards.current()
        if method := self.method(page, buttons):
            state.cards.sending(cards)
            write = state.message.update if method == UPDATE else state.message.post
            await write(state.cards.blocks(), page.text, buttons)
        state.cards.sent(cards)
        state.text_sent(page.text)
        return page.ends

    def recover(self, failure: SlackFailure, page: MessageText) -> None:
        """Change course after a refusal, so that the next call can succeed."""
        state = self._state
        if failure.code == "streaming_state_conflict":  # the stream is still open, so stop it first
            state.message.streaming = state.in_doubt = True
        elif failure.code in _NOT_EDITABLE:
            self._may_edit = False
            state.draft.end_here()
            state.next_message()
        else:
            raise failure
