"""One answer on its way into a thread: streamed if Slack allows, else posted and updated."""

import asyncio
import logging
import random
from collections.abc import Coroutine, Sequence
from dataclasses import dataclass
from typing import Any

from bot.ports.failures import RateLimited, SlackFailure
from bot.ports.writing import Address, Again, Citation, Guard, OnPosted, TaskStatus
from handlers.slack.blocks import Block, actions, button, feedback_buttons
from handlers.slack.rate_limits import MAX_REFUSALS
from handlers.slack.streaming.close_streams import clean_up
from handlers.slack.streaming.draft import MessageText
from handlers.slack.streaming.message import ReplyMessage
from handlers.slack.streaming.post_and_update_strategy import PostAndUpdateStrategy
from handlers.slack.streaming.shared import SharedReplyState
from handlers.slack.streaming.state import ReplyState, wait_for
from handlers.slack.streaming.status import ThreadStatus
from handlers.slack.streaming.stream_strategy import StreamStrategy

log = logging.getLogger(__name__)

MAX_FAILURES = 6  # in a row
_TOO_MANY_BLOCKS = {"msg_blocks_too_many", "invalid_blocks"}  # or a kind that this workspace lacks
_TOO_BIG = {"msg_too_long", "msg_blocks_too_long", *_TOO_MANY_BLOCKS}

Strategy = StreamStrategy | PostAndUpdateStrategy


@dataclass(frozen=True)
class Pace:
    """A reply's timing, in seconds."""

    status: float = 0.6  # a silence this long makes the thread show that the bot is working
    append: float = 0.7  # between appends to a stream
    update: float = 3.0  # between updates of a posted message
    spread: float = 20  # these two pauses grow, so that what is left of the budget would last this long
    retry: float = 0.25  # doubled after each failure
    patience: float = 1.5  # a rate limit this short is waited out, although there is a way round it
    release: float = 2.0  # how long a caller waits for the tidying up, which then goes on in the background


class SlackReply:
    def __init__(
        self, shared: SharedReplyState, to: Address, on_posted: OnPosted, guard: Guard, pace: Pace
    ) -> None:
        self._shared = shared
        self._guard = guard
        self._pace = pace
        self._status = ThreadStatus(shared.statuses, to)
        self._state = ReplyState(ReplyMessage(shared, to, on_posted, self._status))
        self._streaming = StreamStrategy(self._state, shared, to, pace.patience)
        self._posting = PostAndUpdateStrategy(self._state)
        self._feedback = False
        self._again: Again | None = None
        self._has_text = False  # some text is in Slack
        self._refused_buttons = 0  # so many of their blocks are left out
        self._failures = self._refusals = 0  # in a row; the refusals are those of a rate limit
        self._halted = False
        self._taking_back: list[asyncio.Task[None]] = []  # deletions, which new text does not wait for
        self._changed = asyncio.Event()
        self._urgent = asyncio.Event()  # cuts short the pause between two calls
        self._status_timer = asyncio.get_running_loop().call_later(
            pace.status, self._status.show, self._show_work
        )
        shared.pacing.messages.add(self._state.message)
        self._sender = self._spawn(self._send_all())
        self._release = self._spawn(self._release_when_sent())

    def write(self, markdown: str) -> None:
        self._state.draft.write(markdown)
        self._wake_sender(markdown)

    def retract(self, characters: int) -> None:
        self._state.draft.retract(characters)
        self._changed.set()
        self._urgent.set()

    def remark(self, sentence: str) -> None:
        self._state.draft.remark(sentence)
        self._wake_sender(sentence)

    def progress(
        self, task_id: str, title: str, status: TaskStatus, sources: Sequence[Citation] = ()
    ) -> None:
        self._state.draft.close_code_block()
        self._state.cards.end_thinking()
        self._state.cards.set(task_id, title, status, sources, self._state.draft.length())
        self._changed.set()

    @property
    def has_tasks(self) -> bool:
        return self._state.cards.has_tasks

    def halt(self) -> None:
        self._halted = True
        self._changed.set()
        self._urgent.set()

    async def finish(self, *, feedback: bool, again: Again | None = None) -> None:
        self._feedback, self._again = feedback, again
        self._state.draft.finished = True
        self._state.cards.fail_unfinished(self._state.draft.length())
        await self._wait_for_end(timeout=None)
        self._sender.result()
        await asyncio.shield(asyncio.gather(*self._taking_back))

    async def close(self) -> None:
        self._state.closed.set()
        task = asyncio.current_task()
        # A shutdown does not wait for a Slack that hangs. The next start finds what was in flight.
        await self._wait_for_end(timeout=self._pace.release if task and task.cancelling() else None)

    def _show_work(self) -> None:
        """Where a thread has no status, the reply begins early, with a card of our own."""
        state = self._state
        if not (self._has_text or self.has_tasks or state.draft.length() or state.draft.finished):
            state.cards.begin_thinking()
            self._changed.set()

    def _wake_sender(self, new_text: str) -> None:
        self._changed.set()
        if not self._has_text and new_text.strip():
            self._status_timer.cancel()
            self._state.cards.end_thinking()
            self._urgent.set()

    async def _wait_for_end(self, timeout: float | None) -> None:
        self._status_timer.cancel()
        self._changed.set()
        self._urgent.set()
        # The sender is never cancelled, so a post in flight always gets its ts recorded.
        await asyncio.wait([self._sender], timeout=timeout)
        if self._sender.done():
            await asyncio.wait([self._release], timeout=self._pace.release)

    def _spawn(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        task = asyncio.create_task(work)
        self._shared.tasks.add(task)
        task.add_done_callback(self._shared.tasks.discard)
        return task

    async def _release_when_sent(self) -> None:
        """However the sending ends, clean up and clear the status, as far as Slack allows."""
        await asyncio.gather(self._sender, return_exceptions=True)
        self._status_timer.cancel()
        cleaning = self._spawn(self._clean_up())
        await asyncio.wait([cleaning], timeout=self._pace.patience)  # it may be waiting out a rate limit
        await self._status.clear()
        await asyncio.gather(cleaning, *self._taking_back, return_exceptions=True)

    async def _clean_up(self) -> None:
        try:
            await clean_up(self._state, self._pace.retry)
        except Exception:  # such as from `before_delete`; nobody awaits this task's result
            log.exception("could not clean up after a reply")
        finally:
            self._shared.pacing.messages.discard(self._state.message)

    async def _send_all(self) -> None:
        state = self._state
        while not state.closed.is_set():
            self._changed.clear()
            page = self._page()
            if not (page.ends or state.in_doubt or self._strategy_for(page).has_news(page)):
                await self._changed.wait()
                continue
            await self._guard()
            if state.closed.is_set():
                return
            page = self._page()  # text may have been taken back meanwhile
            if self._is_better_replaced(page):
                self._take_back([state.message.ts])
                state.message_deleted()
            strategy = self._strategy_for(page)
            if seconds := self._shared.limits.wait(strategy.method(page, self._buttons(page))):
                # Another way may open sooner. The jitter keeps waiting replies from all calling at once.
                await wait_for(self._changed, min(seconds, 1) + random.random() / 4)
                continue
            if not (page.ends or state.in_doubt or strategy.has_news(page)):
                continue
            try:
                complete = await self._send(strategy, page)
            except SlackFailure as failure:
                await self._recover(strategy, failure, page)
                continue
            if complete and page.last:
                return
            if complete:
                state.next_message()
            elif not page.ends:
                await self._pause_between_calls()

    def _page(self) -> MessageText:
        """Only between calls is it known what Slack shows, so text is taken back here."""
        state = self._state
        if state.draft.retracted:
            self._take_back(state.apply_retraction())
            self._has_text = bool(state.draft.shown.strip())
        if self._halted:
            state.cards.end_thinking()
            state.draft.stop()
        return state.draft.page()

    def _is_better_replaced(self, page: MessageText) -> bool:
        """Whether the message has ended up empty, or a new post can complete it long before it could."""
        state, wait = self._state, self._shared.limits.wait
        if not (page.ends and state.message.ts):
            return False
        if not page.text.strip():
            return not state.cards.blocks()
        closing = self._strategy_for(page).closing_method(page, self._buttons(page))
        return wait(closing) > self._pace.patience and not wait(state.message.post_method)

    def _take_back(self, messages: list[str]) -> None:
        self._taking_back += [self._spawn(self._state.message.take_back(ts)) for ts in messages]

    def _strategy_for(self, page: MessageText) -> Strategy:
        return self._streaming if self._streaming.applies(page) else self._posting

    async def _pause_between_calls(self) -> None:
        state = self._state
        if state.draft.finished or state.draft.retracted or self._halted or state.closed.is_set():
            return
        if self._has_text:
            self._urgent.clear()
        least = self._pace.append if state.message.streaming else self._pace.update
        spread, paused = self._pace.spread, 0.0
        # A long pause is worked out again on the way, since calls come free and other replies end.
        while (left := self._shared.pacing.pause(state.message, spread) - paused) > spread:
            if self._urgent.is_set():
                return
            await wait_for(self._urgent, spread)
            paused += spread
        await wait_for(self._urgent, max(left, least - paused))

    async def _send(self, strategy: Strategy, page: MessageText) -> bool:
        """Returns True once the page's message is complete."""
        state, shown_before = self._state, self._state.draft.shown
        complete = await strategy.send(page, self._buttons(page))
        if state.message.streaming:
            self._status_timer.cancel()  # a stream sets the status by itself
        self._has_text |= bool(state.draft.shown.strip())
        if complete or state.draft.shown != shown_before:
            self._failures = self._refusals = 0
        return complete

    def _buttons(self, page: MessageText) -> list[Block]:
        if not (page.last and (self._has_text or page.text.strip())):
            return []
        blocks = [actions(button(self._again.capitalize(), self._again))] if self._again else []
        blocks += [feedback_buttons()] if self._feedback and not self._state.draft.stopped else []
        return blocks[: max(len(blocks) - self._refused_buttons, 0)]

    async def _recover(self, strategy: Strategy, failure: SlackFailure, page: MessageText) -> None:
        """Handle the failures that mean the same to both strategies, and pass on the rest."""
        state, code = self._state, failure.code
        log.info("Slack did not take part of a reply: %s", code)
        if isinstance(failure, RateLimited):  # it is on record, and the next call goes round it or waits
            self._refusals += 1
            if self._refusals > MAX_REFUSALS:
                raise failure
            return
        self._failures += 1
        if (self._failures > MAX_FAILURES and code not in _TOO_BIG) or code == "thread_not_found":
            raise failure
        if not failure.lasting:
            await self._prepare_retry(page)
        elif code in _TOO_MANY_BLOCKS and strategy is self._posting and state.cards.give_up_blocks():
            return
        elif code in _TOO_BIG:
            self._send_less(failure, page)
        elif code == "message_not_found" and state.message.ts:
            state.message_deleted()
        else:
            strategy.recover(failure, page)

    async def _prepare_retry(self, page: MessageText) -> None:
        """The failed call may have taken effect, so simply repeating it could double the text."""
        state = self._state
        await state.pause(self._pace.retry * 2 ** (self._failures - 1))
        if not state.message.ts:
            await state.message.adopt_if_posted(page.text)
            self._streaming.may_start = False
        state.in_doubt = bool(state.message.ts)

    def _send_less(self, failure: SlackFailure, page: MessageText) -> None:
        # `invalid_blocks` may mean too many blocks, or that this workspace has no feedback buttons.
        if failure.code == "invalid_blocks" and self._buttons(page):
            self._refused_buttons += 1
            return
        self._refused_buttons = 0
        state = self._state
        if not state.draft.shrink(page):
            raise failure
        if state.message.ts and (self._failures > 1 or not state.message.streaming):
            state.draft.shown, state.in_doubt = "", True  # an update will replace it with the shorter text
