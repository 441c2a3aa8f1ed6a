"""One answer on its way into a thread: streamed if Slack allows, else posted and updated."""

import asyncio
import logging
import time
from collections.abc import Coroutine
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from bot.ports import Address, Guard, OnPosted, RateLimited, SlackFailure, TaskStatus
from handlers.slack.blocks import Block, feedback_buttons
from handlers.slack.sanitize import has_url
from handlers.slack.streaming.cards import Cards
from handlers.slack.streaming.draft import Draft, MessageText
from handlers.slack.streaming.outlet import NOT_STREAMING, Outlet, Workspace

log = logging.getLogger(__name__)

MAX_FAILURES = 6  # in a row
_TOO_BIG = {"msg_too_long", "msg_blocks_too_long", "msg_blocks_too_many", "invalid_blocks"}
_NOT_EDITABLE = {"edit_window_closed", "cant_update_message", "block_mismatch"}


@dataclass(frozen=True)
class Pace:
    """Seconds."""

    status: float = 0.6  # of silence before the thread shows that the bot is working
    append: float = 0.7
    update: float = 3.0
    retry: float = 0.25  # doubled after each failure
    release: float = 2.0  # after which ending a stream goes on in the background


class SlackReply:
    def __init__(
        self, workspace: Workspace, to: Address, on_posted: OnPosted, guard: Guard, pace: Pace
    ) -> None:
        self._workspace = workspace
        self._guard = guard
        self._pace = pace
        self._outlet = Outlet(workspace, to, on_posted)
        self._draft = Draft()
        self._cards = Cards()
        self._feedback = False
        self._has_text = False  # some text is in Slack
        self._may_stream = True
        self._may_edit = True
        self._may_add_buttons = True
        self._in_doubt = False  # the message may or may not hold what was last sent
        self._stop_at = 0.0  # when Slack will take a stopStream again
        self._failures = 0
        self._changed = asyncio.Event()
        self._urgent = asyncio.Event()
        self._closed = asyncio.Event()
        self._status_timer = asyncio.get_running_loop().call_later(pace.status, self._outlet.show_status)
        self._sender = self._spawn(self._send_all())
        self._release = self._spawn(self._release_when_sent())

    def write(self, markdown: str) -> None:
        self._draft.write(markdown)
        self._changed.set()
        if not self._has_text and markdown.strip():
            self._status_timer.cancel()
            self._urgent.set()

    def remark(self, sentence: str) -> None:
        self.write(f"\n\n{sentence}" if self._draft.length() or self._has_text else sentence)

    def progress(self, task_id: str, title: str, status: TaskStatus) -> None:
        self._cards.set(task_id, title, status, self._draft.length())
        self._changed.set()

    async def finish(self, *, feedback: bool) -> None:
        self._feedback = feedback
        self._draft.finished = True
        await self._wait_for_end(patience=None)
        self._sender.result()

    async def close(self) -> None:
        self._closed.set()
        task = asyncio.current_task()
        # A shutdown does not wait for a Slack that hangs. The next start finds what was in flight.
        await self._wait_for_end(patience=self._pace.release if task and task.cancelling() else None)

    async def _wait_for_end(self, patience: float | None) -> None:
        self._status_timer.cancel()
        self._changed.set()
        self._urgent.set()
        # The sender is never cancelled, so a post in flight always gets its ts recorded.
        await asyncio.wait([self._sender], timeout=patience)
        if self._sender.done():
            await asyncio.wait([self._release], timeout=self._pace.release)

    def _spawn(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        task = asyncio.create_task(work)
        self._workspace.tasks.add(task)
        task.add_done_callback(self._workspace.tasks.discard)
        return task

    async def _release_when_sent(self) -> None:
        await asyncio.gather(self._sender, return_exceptions=True)
        self._status_timer.cancel()
        await self._outlet.release(self._cards.abandoned())

    async def _send_all(self) -> None:
        while not self._closed.is_set():
            self._changed.clear()
            page = self._draft.page()
            if not self._is_due(page):
                await self._changed.wait()
                continue
            await self._guard()
            if self._closed.is_set():
                return
            try:
                ended = await self._send(page)
            except SlackFailure as failure:
                if failure.code == "stopped_by_user":
                    self._outlet.leave()
                    return
                await self._recover(failure, page)
                continue
            if ended and page.last:
                return
            if ended:
                self._turn()
            elif not page.ends:
                await self._rest()

    def _streams(self) -> bool:
        if self._outlet.ts:
            return self._outlet.streaming
        return self._may_stream and self._workspace.streams.available

    def _is_due(self, page: MessageText) -> bool:
        if page.ends or self._in_doubt:
            return True
        has_news = page.text != self._draft.shown and bool(page.text.strip())
        return (has_news or self._cards.changed) if self._streams() else (has_news and self._may_edit)

    async def _rest(self) -> None:
        if self._draft.finished or self._closed.is_set():
            return
        if self._has_text:
            self._urgent.clear()
        await _wait(self._urgent, self._pace.append if self._outlet.streaming else self._pace.update)

    def _turn(self) -> None:
        self._outlet.leave()
        self._draft.turn()
        self._cards.turn()
        self._in_doubt = False

    async def _send(self, page: MessageText) -> bool:
        """Bring Slack one call closer to the page. True once its message is complete."""
        outlet, shown, has_text = self._outlet, self._draft.shown, bool(page.text.strip())
        rated = page.last and self._feedback and self._may_add_buttons and (has_text or self._has_text)
        buttons = [feedback_buttons()] if rated else []
        ended = page.ends
        if outlet.streaming and self._in_doubt:
            await outlet.stop([], [])  # so that an update can replace whatever it holds
            return False
        if self._streams() and (outlet.ts or has_text or not page.ends):
            chunks = self._cards.chunks(page.text, len(shown))
            ended = await self._stream(chunks, buttons, ends=page.ends)
            self._cards.sent(chunks)
        elif not outlet.ts:
            if has_text or buttons:
                await outlet.post(page.text, buttons)
        elif has_text and (page.text != shown or buttons or self._in_doubt):
            await outlet.update(page.text, buttons)
        self._draft.shown = page.text
        self._has_text |= has_text
        self._in_doubt = False
        if ended or page.text != shown:
            self._failures = 0
        return ended

    async def _stream(self, chunks: list[Block], buttons: list[Block], *, ends: bool) -> bool:
        wait = self._stop_at - time.monotonic()
        if not self._outlet.ts:
            await self._outlet.start(chunks)
            self._status_timer.cancel()  # a stream sets the status by itself
        elif not ends or (chunks and wait > 0):
            await self._outlet.append(chunks)
        elif wait > 0:
            await _wait(self._closed, wait)
        else:
            await self._outlet.stop(chunks, buttons)
            return True
        return False

    async def _recover(self, failure: SlackFailure, page: MessageText) -> None:
        """Change course so that the next call can succeed, or raise the failure."""
        outlet, code = self._outlet, failure.code
        log.info("Slack did not take part of a reply: %s", code)
        self._failures += 1
        if (self._failures > MAX_FAILURES and code not in _TOO_BIG) or code == "thread_not_found":
            raise failure
        if not failure.lasting and not isinstance(failure, RateLimited):
            await _wait(self._closed, self._pace.retry * 2 ** (self._failures - 1))
            if not outlet.ts:
                await outlet.find(page.text)
                self._may_stream = False
            self._in_doubt = bool(outlet.ts)
        elif code in _TOO_BIG:
            self._send_less(failure, page)
        elif not outlet.ts and outlet.asked_for_stream:
            self._workspace.streams.refused(failure)
            self._may_stream = False
        elif isinstance(failure, RateLimited):
            await self._sit_out(failure.seconds, page)
        elif code == "message_not_found":
            outlet.leave()
            self._draft.shown, self._in_doubt = "", False
        elif code == NOT_STREAMING:
            self._leave_expired_stream(page)
        elif code == "streaming_state_conflict" or (outlet.streaming and not self._in_doubt):
            outlet.streaming = self._in_doubt = True
        elif code in _NOT_EDITABLE:
            self._may_edit = False
            self._draft.end_here()
            self._turn()
        else:
            raise failure

    def _send_less(self, failure: SlackFailure, page: MessageText) -> None:
        # Slack has one code for too many blocks and for a kind that it lacks, so try without the buttons.
        if failure.code == "invalid_blocks" and page.last and self._feedback and self._may_add_buttons:
            self._may_add_buttons = False
            return
        self._may_add_buttons = True
        if not self._draft.shrink(page):
            raise failure
        if self._outlet.ts and (self._failures > 1 or not self._outlet.streaming):
            self._draft.shown, self._in_doubt = "", True  # rewrite the message with less

    async def _sit_out(self, seconds: float, page: MessageText) -> None:
        stopping = self._outlet.streaming and page.ends and not self._in_doubt
        if stopping and self._stop_at <= time.monotonic():
            self._stop_at = time.monotonic() + seconds  # meanwhile the text can go by append
        else:
            await _wait(self._closed, seconds)

    def _leave_expired_stream(self, page: MessageText) -> None:
        self._outlet.streaming = False
        shown = self._draft.shown
        if self._in_doubt or not shown.strip():
            return
        # An update can close a fence or add the buttons, but it would turn links into code.
        if has_url(shown):
            self._draft.end_here()
            self._turn()
        elif page.text[len(shown) :].strip():
            self._draft.end_here()


async def _wait(event: asyncio.Event, seconds: float) -> None:
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            await event.wait()
