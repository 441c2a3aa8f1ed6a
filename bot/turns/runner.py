"""Takes a question's job from its lane to one finished reply, however often it is interrupted."""

import asyncio
import logging
import time
from contextlib import AsyncExitStack, suppress
from functools import partial

from langchain_core.messages import AIMessage

from bot import approvals, metrics
from bot.agent.messages import notices, shown_text
from bot.memory.gate import Evicted
from bot.ports import Directory, Reply, SlackFailure, ToolRequest, Voice
from bot.settings import Settings
from bot.turns import records, sentences
from bot.turns.records import MAX_ATTEMPTS, Turn
from bot.turns.thinking import Thinker, Thought, keep_question
from bot.turns.watch import Watch, Watched
from storage import inbox, replies
from storage.errors import StorageFailure
from storage.store import Store
from storage.usage import Usage

MAX_PAUSE_SECONDS = 30

log = logging.getLogger(__name__)


class Turns:
    def __init__(
        self,
        settings: Settings,
        store: Store,
        directory: Directory,
        voice: Voice,
        thinker: Thinker,
        watch: Watch,
    ) -> None:
        self._settings = settings
        self._store = store
        self._directory = directory
        self._voice = voice
        self._thinker = thinker
        self._watch = watch
        self._slots = asyncio.Semaphore(settings.max_turns)
        self._last_attempt = asyncio.Lock()  # one at a time, so that a deadly question takes no other along
        self.draining = False

    async def serve(self, job: inbox.Job) -> None:
        async with AsyncExitStack() as held:
            if job.closing is None:
                if job.attempts == MAX_ATTEMPTS - 1:
                    await held.enter_async_context(self._last_attempt)
                await held.enter_async_context(self._slots)
            turn = None if self.draining else await self._store.write(records.begin, job.id, self._settings)
            pause = await self._attempt(turn) if turn else 0
        await asyncio.sleep(pause)

    async def _attempt(self, turn: Turn) -> float:
        """Returns how long to wait before the job runs again."""
        job, finished, failed, pause = turn.job, False, False, 0.0
        age = time.time() - job.received_at
        async with AsyncExitStack() as replying:
            with self._watch.over(turn.reader, job.id) as watched:
                try:
                    async with asyncio.timeout(None) as watched.whole:
                        await self._answer(turn, watched, replying)
                        finished = True
                except (Evicted, StorageFailure) as error:
                    pause = float(isinstance(error, StorageFailure))
                except SlackFailure as failure:
                    metrics.ERRORS.labels("slack").inc()
                    log.warning("could not reply", extra={"lane": job.lane, "code": failure.code})
                    is_settled = turn.plan == "deliver"
                    finished = is_settled and (failure.lasting or age > 2 * self._settings.stale_seconds)
                    failed, pause = not is_settled, 0 if finished else min(age / 4, MAX_PAUSE_SECONDS)
                except Exception:
                    if not (watched.whole and watched.whole.expired()):
                        metrics.ERRORS.labels("turn").inc()
                        log.exception("a turn failed", extra={"lane": job.lane})
                        finished, failed = job.attempts >= 2 * MAX_ATTEMPTS, True
                finally:
                    # Before the reply is closed: an erasure waits for this, and must not wait for Slack.
                    await self._store.write(records.end, turn, finished=finished, failed=failed)
        return pause

    async def _answer(self, turn: Turn, watched: Watched, replying: AsyncExitStack) -> None:
        if turn.job.begun:
            await self._withdraw_earlier_runs(turn)
        if turn.silent:
            if turn.plan == "settle":
                keep_question(turn)
                await self._settle(turn)
            metrics.TURNS.labels("withdrawn").inc()
            return
        reply = self._open_reply(turn, watched, replying)
        thought = await self._fill(turn, reply, watched)
        if turn.closing:
            reply.write(f"\n\n{turn.closing}" if thought.wrote else turn.closing)
        await reply.finish(feedback=thought.outcome == "answered")
        if turn.pending:
            await self._ask_approval(turn, turn.pending.id, watched, replying)
        metrics.TURNS.labels(thought.outcome).inc()

    def _open_reply(self, turn: Turn, watched: Watched, replying: AsyncExitStack) -> Reply:
        reply = self._voice.reply(
            turn.address, partial(self._note_reply, turn), partial(self._watch.confirm, watched)
        )
        replying.push_async_callback(reply.close)
        return reply

    async def _fill(self, turn: Turn, reply: Reply, watched: Watched) -> Thought:
        if turn.plan == "think":
            thought = await self._thinker.think(turn, reply, watched)
            await self._settle(turn, paused=thought.outcome == "paused")
            return thought
        if turn.plan == "settle":
            keep_question(turn)
            await self._settle(turn)
            return Thought("refused")
        text = _undelivered(turn) if turn.job.closing is not None else ""
        reply.write(text)
        return Thought("paused" if turn.pending else "answered" if text else "refused", bool(text))

    async def _settle(self, turn: Turn, *, paused: bool = False) -> None:
        seconds = self._settings.approval_seconds if paused else None
        turn.pending = await self._store.write(records.settle, turn, seconds)
        turn.plan, turn.spent = "deliver", Usage()

    async def _note_reply(self, turn: Turn, ts: str) -> None:
        if not (turn.has_posted or turn.job.begun):
            metrics.FIRST_TEXT.observe(time.time() - turn.job.received_at)
        turn.has_posted = True
        await self._store.write(records.note_reply, turn.job, ts)

    async def _withdraw_earlier_runs(self, turn: Turn) -> None:
        """Their messages are replaced, including one that was posted just as the process died."""
        job = turn.job
        known = {reply.ts: reply for reply in await self._store.read(replies.in_thread, job.thread)}
        earlier = [ts for ts, reply in known.items() if reply.job == job.id]
        with suppress(SlackFailure):
            listing = await self._directory.thread(*job.thread, oldest=job.ts)
            for post in listing.posts:
                if post.ours and post.ts not in known and float(post.ts) > float(job.ts):
                    await self._store.write(records.note_reply, job, post.ts)
                    earlier.append(post.ts)
        if earlier:
            await self._store.write(replies.mark_withdrawn, job.channel, earlier)
            await self._voice.withdraw(job.channel, earlier)

    async def _ask_approval(
        self, turn: Turn, approval_id: str, watched: Watched, replying: AsyncExitStack
    ) -> None:
        last, offered = turn.part("answer")[-1], self._thinker.toolbox.for_channel(turn.job.channel)
        calls = last.tool_calls if isinstance(last, AIMessage) else []
        # A tool that is not offered just now may be back by the time of the click, so it is shown too.
        shown = [c for c in calls if c["name"] not in offered or offered[c["name"]].needs_approval]
        await self._watch.confirm(watched)
        try:
            card = await self._voice.ask_approval(
                turn.address, approval_id, [ToolRequest(call["name"], call["args"]) for call in shown]
            )
        except SlackFailure as failure:
            if not failure.lasting:
                raise
            await self._store.write(approvals.cancel, turn.job.thread, sentences.UNSHOWABLE)
            reply = self._open_reply(turn, watched, replying)
            reply.write(sentences.UNSHOWABLE)
            await reply.finish(feedback=False)
        else:
            await self._store.write(records.note_card, turn.job, approval_id, card)


def _undelivered(turn: Turn) -> str:
    answer = turn.part("answer")
    if turn.job.kind == "question":
        return notices(turn.part("question")) + shown_text(answer)
    return shown_text(answer[turn.job.details.get("delivered", len(answer)) :])
