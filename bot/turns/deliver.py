"""One run of a job: take back what earlier runs posted, think, store the result and deliver it."""

import time
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import dataclass
from functools import partial

from bot import metrics
from bot.agent.messages import notices, shown_text
from bot.ports import Reply, SlackFailure, SlackWriter, ToolRequest
from bot.turns import approvals, state
from bot.turns import notices as sentences
from bot.turns.cancellation import Watch, Watched
from bot.turns.prepare import Thinker, Thought, keep_question
from bot.turns.retries import once_stored
from bot.turns.state import Turn
from storage.errors import Replaced
from storage.tables import replies
from storage.tables.usage import Usage


@dataclass
class Answering:
    turn: Turn
    thinker: Thinker
    voice: SlackWriter
    watch: Watch
    watched: Watched
    replying: AsyncExitStack  # closes the replies, however the run ends

    def __post_init__(self) -> None:
        self._store, self._settings = self.thinker.store, self.thinker.settings

    async def run(self) -> str:
        """Returns the outcome."""
        turn = self.turn
        if turn.job.begun:
            await self._withdraw_earlier_runs()
        if turn.silent:
            if turn.plan == "settle":
                keep_question(turn)
                await self._settle()
            return "withdrawn"
        reply = self._open_reply()
        thought = await self._fill(reply)
        # Slack takes no more text into a stream that was stopped, and this must be seen.
        apart = thought.outcome == "stopped" and turn.closing == approvals.UNKNOWN
        if turn.closing and not apart:
            reply.remark(turn.closing)
        try:
            await reply.finish(feedback=thought.outcome == "answered")
        except SlackFailure as failure:
            if not failure.lasting or failure.code == "thread_not_found":
                raise
            await self._say(sentences.UNDELIVERED)
            thought = Thought("failed")
        if apart:
            await self._say(turn.closing)
        if turn.pending:
            await self._ask_approval(turn.pending.id, turn.pending.expires_at)
        return thought.outcome

    def _open_reply(self) -> Reply:
        guard = partial(self.watch.confirm, self.watched)
        reply = self.voice.reply(self.turn.address, self._note_reply, guard)
        self.replying.push_async_callback(reply.close)
        return reply

    async def _say(self, sentence: str) -> None:
        reply = self._open_reply()
        reply.write(sentence)
        await reply.finish(feedback=False)

    async def _fill(self, reply: Reply) -> Thought:
        turn = self.turn
        if turn.plan == "think":
            thought = await self.thinker.think(turn, reply, self.watched)
            await self._settle(paused=thought.outcome == "paused")
            return thought
        if turn.plan == "settle":
            keep_question(turn)
            await self._settle()
            return Thought("refused")
        return await self._fill_from_memory(reply)

    async def _fill_from_memory(self, reply: Reply) -> Thought:
        turn = self.turn
        text = _undelivered(turn) if turn.job.closing is not None else ""
        # The answer may come from something that was deleted while no event could say so.
        if (text or turn.pending) and not (turn.is_checked or await self.thinker.check(turn)):
            await self._store.write(approvals.cancel, turn.job.thread, approvals.INTERRUPTED)
            turn.pending, turn.closing = None, sentences.WITHHELD
            return Thought("failed")
        if text and time.time() - turn.job.received_at > self._settings.stale_seconds:
            text = f"{sentences.LATE}\n\n{text}"
        reply.write(text)
        return Thought("paused" if turn.pending else "answered" if text else "refused", bool(text))

    async def _settle(self, *, paused: bool = False) -> None:
        turn, seconds = self.turn, self._settings.approval_seconds if paused else None
        turn.pending = await once_stored(lambda: self._store.write(state.settle, turn, seconds))
        turn.plan, turn.spent = "deliver", Usage()

    async def _note_reply(self, ts: str) -> None:
        turn = self.turn
        if not (turn.has_posted or turn.job.begun):
            metrics.FIRST_TEXT.observe(time.time() - turn.job.received_at)
        turn.has_posted = True
        async with self._taken_back_if_replaced(ts):
            await self._store.write(state.note_reply, turn.job, ts)

    @asynccontextmanager
    async def _taken_back_if_replaced(self, ts: str) -> AsyncIterator[None]:
        """The replica that took over may have listed the thread before this post landed."""
        try:
            yield
        except Replaced:
            await self._store.write_regardless(state.note_withdrawn, self.turn.job, ts)
            with suppress(SlackFailure):
                await self.voice.withdraw(self.turn.job.channel, [ts])
            raise

    async def _withdraw_earlier_runs(self) -> None:
        """Their messages are replaced, including one that was posted just as the process died."""
        job = self.turn.job
        known = {reply.ts: reply for reply in await self._store.read(replies.in_thread, job.thread)}
        await self._withdraw([ts for ts, reply in known.items() if reply.job == job.id])
        try:
            posts = (await self.thinker.directory.thread(*job.thread, oldest=job.ts)).posts
        except SlackFailure as failure:
            if not failure.lasting:  # without the listing, a second reply could stand beside the first
                raise
            posts = ()
        strays = [p.ts for p in posts if p.ours and p.ts not in known and float(p.ts) > float(job.ts)]
        for ts in strays:
            await self._store.write(state.note_reply, job, ts)
        await self._withdraw(strays)
        await self.voice.clear_status(self.turn.address)

    async def _withdraw(self, posted: list[str]) -> None:
        if posted:
            await self._store.write(replies.mark_withdrawn, self.turn.job.channel, posted)
            await self.voice.withdraw(self.turn.job.channel, posted)

    async def _ask_approval(self, approval_id: str, expires_at: float) -> None:
        turn = self.turn
        calls, offered = turn.paused_calls, self.thinker.toolbox.for_channel(turn.job.channel)
        # A tool that is not offered just now may be back by the time of the click, so it is shown too.
        shown = [c for c in calls if c["name"] not in offered or offered[c["name"]].needs_approval]
        await self.watch.confirm(self.watched)
        try:
            card = await self.voice.ask_approval(
                turn.address,
                approval_id,
                [ToolRequest(call["name"], call["args"]) for call in shown],
                expires_at,
            )
        except SlackFailure as failure:
            if not failure.lasting:
                raise
            await self._store.write(approvals.cancel, turn.job.thread, sentences.UNSHOWABLE)
            await self._say(sentences.UNSHOWABLE)
        else:
            async with self._taken_back_if_replaced(card):
                await self._store.write(state.note_card, turn.job, approval_id, card)


def _undelivered(turn: Turn) -> str:
    answer = turn.part("answer")
    if turn.job.kind == "question":
        return notices(turn.part("question")) + shown_text(answer)
    return shown_text(answer[turn.job.details.get("delivered", len(answer)) :])
