"""Gets one run's reply, closing words and approval card into Slack, and records each message."""

import asyncio
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine, Mapping
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from functools import cached_property

from bot import metrics
from bot.ports.failures import SlackFailure
from bot.ports.writing import Again, Reply, SlackWriter, ToolRequest
from bot.tools.spec import ToolSpec
from bot.turns import notices
from bot.turns.approvals import record_card
from bot.turns.extras import CLOSING_SECONDS, Extras
from bot.turns.plans import Card, Deliver, Turn
from storage.errors import Replaced
from storage.outcomes import Outcome
from storage.store import Store
from storage.tables import approvals, replies
from storage.tables.replies import PostedReply

FIRST_MESSAGE_SECONDS = 3  # how long a file or a chart waits, so as to stand below the answer

_RATED = (Outcome.ANSWERED, Outcome.WORDED)
# Asking again cannot help with these. After any other outcome the asker gets a button for it.
_FINAL = (
    *(Outcome.CHANNEL_NOT_ENABLED, Outcome.DMS_NOT_ENABLED, Outcome.GUEST, Outcome.OUTSIDER),
    *(Outcome.QUESTION_ERASED, Outcome.PAUSED, Outcome.CALL_INTERRUPTED, Outcome.WORDED),
)


class Delivery:
    def __init__(
        self,
        store: Store,
        writer: SlackWriter,
        turn: Turn,
        confirm: Callable[[], Awaitable[None]],
        open_replies: AsyncExitStack,
    ) -> None:
        """`confirm` raises Evicted if the turn is over. `open_replies` closes them, however the run ends."""
        self._store = store
        self._writer = writer
        self._turn = turn
        self._confirm = confirm
        self._open_replies = open_replies
        self._has_posted = turn.job.begun
        self._posts_notices = False  # what is posted from now on holds nothing of the model's
        self._reply_begun = asyncio.Event()
        self.extras = Extras(store, writer, turn, self._wait_for_reply, self._on_chart_posted)
        open_replies.push_async_callback(self.extras.close)

    @cached_property
    def reply(self) -> Reply:
        return self._open_reply()

    async def finish(self, plan: Deliver, tools: Mapping[str, ToolSpec], command: str) -> Outcome:
        """Returns what the asker was told in the end."""
        outcome, job = plan.result.outcome, self._turn.job
        afresh = notices.way_to_start_afresh(job.channel, command)
        closing = notices.closing(plan.result, call_made=plan.call_made, way_to_start_afresh=afresh)
        self.reply.write(plan.stored_text)
        if not (plan.has_answer or self.reply.has_tasks):  # a task card can repeat what was asked
            self._posts_notices = True
            await self._store.write(replies.mark_notices, job.thread, job.id)
        if closing:
            self.reply.remark(closing)
        try:
            await self.reply.finish(feedback=plan.has_answer and outcome in _RATED, again=_again(outcome))
        except SlackFailure as failure:
            if not failure.lasting or failure.code == "thread_not_found":
                raise
            outcome = Outcome.UNDELIVERED
            await self.say(notices.sentence(outcome, call_made=plan.call_made))
        if plan.card and not await self._uncancelled(self._post_card(plan.card, tools)):
            await self._store.write(approvals.cancel, [plan.card.approval], Outcome.CARD_REFUSED)
            await self.say(notices.sentence(Outcome.CARD_REFUSED, call_made=plan.call_made))
        return outcome

    def _open_reply(self) -> Reply:
        reply = self._writer.reply(self._turn.address, self._on_posted, self._confirm)
        self._open_replies.push_async_callback(reply.close)
        return reply

    async def say(self, sentence: str, again: Again | None = "retry") -> None:
        """In a message of its own."""
        self._posts_notices = True
        reply = self._open_reply()
        reply.write(sentence)
        await reply.finish(feedback=False, again=again)

    async def _on_posted(self, ts: str) -> None:
        if not self._has_posted:
            metrics.FIRST_TEXT.observe(time.time() - self._turn.job.received_at)
        self._has_posted = True
        async with self._taken_back_if_replaced(ts):
            await self._store.write(replies.add, self._posted(ts)._replace(is_notice=self._posts_notices))
        self._reply_begun.set()

    async def _wait_for_reply(self) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(FIRST_MESSAGE_SECONDS):
                await self._reply_begun.wait()

    async def _on_chart_posted(self, ts: str) -> None:
        async with self._taken_back_if_replaced(ts):
            await self._store.write(replies.add, self._posted(ts)._replace(is_extra=True))

    async def _uncancelled(self, post: Coroutine[None, None, bool]) -> bool:
        """A post that has left may land after the next run has looked, so that run waits for its ts."""
        posting = asyncio.create_task(post)
        posting.add_done_callback(lambda ended: ended.cancelled() or ended.exception())  # or asyncio logs it

        async def close() -> None:
            task = asyncio.current_task()  # a shutdown does not wait for a Slack that hangs
            await asyncio.wait([posting], timeout=0 if task and task.cancelling() else CLOSING_SECONDS)

        self._open_replies.callback(posting.cancel)
        self._open_replies.push_async_callback(close)
        await asyncio.wait([posting])
        return posting.result()

    async def _post_card(self, card: Card, tools: Mapping[str, ToolSpec]) -> bool:
        """False if Slack will not show it."""
        # A tool that is not offered just now may be back by the time of the click, so it is shown too.
        shown = [
            call for call in card.calls if call["name"] not in tools or tools[call["name"]].needs_approval
        ]
        personal = {name for name, spec in tools.items() if spec.asker_approves}
        requests = [
            ToolRequest(c["name"], c["args"], card.preview_of(c), c["name"] in personal) for c in shown
        ]
        try:
            ts = await self._writer.ask_approval(
                self._turn.address, card.approval.id, requests, card.approval.expires_at, self._confirm
            )
        except SlackFailure as failure:
            if not failure.lasting:
                raise
            return False
        async with self._taken_back_if_replaced(ts):
            await self._store.write(record_card, self._posted(ts), card.approval.id)
        return True

    @asynccontextmanager
    async def _taken_back_if_replaced(self, ts: str) -> AsyncIterator[None]:
        """The replica that took over may have listed the thread before this post landed."""
        try:
            yield
        except Replaced:
            await self._store.write_regardless(replies.add, self._posted(ts)._replace(withdrawn=True))
            with suppress(SlackFailure):
                await self._writer.withdraw(self._turn.job.channel, [ts])
            raise

    def _posted(self, ts: str) -> PostedReply:
        job = self._turn.job
        return PostedReply(job.channel, ts, job.root, job.ts, job.id)


def _again(outcome: Outcome) -> Again | None:
    if outcome in _FINAL:
        return None
    return "regenerate" if outcome in (Outcome.ANSWERED, Outcome.STOPPED) else "retry"
