"""The thinking stage: from a plan to a thought, whether the asker is refused, answered or presses Stop."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace

from langchain_core.messages import BaseMessage

from bot.agent import messages
from bot.agent.graph import updated
from bot.agent.opened_files import OpenedFiles
from bot.channels.budget import admin_to_tell
from bot.memory.gate import require_current
from bot.memory.turn_reader import TurnReader
from bot.permissions import Permissions, UseRefusal
from bot.ports.writing import Reply
from bot.schedules.making import Scheduling
from bot.settings import Settings
from bot.tools.mending import is_built_in
from bot.tools.registry import ToolRegistry
from bot.tools.spec import ToolContext
from bot.turns import credential_warning
from bot.turns.agent_run import AgentRun
from bot.turns.attachments import OpenedQuestion, open_question
from bot.turns.cancellation import RunningTurn, Stopped
from bot.turns.canvases import recheck_canvases
from bot.turns.context import EARLIER_QUESTIONS, EARLIER_SECONDS
from bot.turns.extras import Extras
from bot.turns.intake import accept_missed
from bot.turns.model_requests import ModelRequests
from bot.turns.note_taking import take_note
from bot.turns.plans import Result, Resume, Think, Thought
from bot.turns.prepare import Prepared, prepare
from bot.turns.run_tool_calls import ToolCalls
from storage.outcomes import Outcome
from storage.store import Store

OPENING_SECONDS = 5  # how long a Stop waits for the question's files

_REFUSALS = {"guest": Outcome.GUEST, "outsider": Outcome.OUTSIDER, "unknown": Outcome.UNKNOWN_PERSON}


class Thinker:
    def __init__(
        self, settings: Settings, store: Store, tool_registry: ToolRegistry, permissions: Permissions
    ) -> None:
        self._settings = settings
        self._store = store
        self._tool_registry = tool_registry
        self._permissions = permissions

    async def think(
        self,
        plan: Think | Resume,
        reader: TurnReader,
        model: ModelRequests,
        reply: Reply,
        extras: Extras,
        running: RunningTurn,
    ) -> Thought:
        turn = plan.turn
        if refusal := await self._refusal(plan, reader):
            return Thought(Result(_REFUSALS[refusal]), turn.checkpoint)
        run = None
        try:
            async with running.stoppable():
                remembers = turn.is_checked or await reader.check_conversation()
                if isinstance(plan, Resume) and not remembers:  # its calls may hold something deleted
                    return Thought(Result(Outcome.UNCHECKED_DECISION), turn.checkpoint)
                await recheck_canvases(self._store, self._settings, reader, plan)
                tools = self._tool_calls(plan, reply)
                built_in = [name for name, spec in tools.offered.items() if is_built_in(spec.tool)]
                prepared = await prepare(
                    plan,
                    reader,
                    remembers=remembers,
                    opened_files=OpenedFiles(model.sees_images, model.prompt_tokens),
                    tools=built_in,
                    command=self._settings.command,
                )
                if kinds := prepared.question.credentials:
                    await self._store.write(credential_warning.queue_for_turn, turn.job.id, kinds)
                if isinstance(plan, Think):
                    await self._answer_missed_messages_first(plan, prepared)
                    reply.write(messages.file_notices(prepared.question.messages or turn.stored("question")))
                run = AgentRun(plan, prepared, reader, model, tools, reply, self._settings.max_steps)
                thought = await run.run(self._tool_context(plan, prepared, reader, model, extras))
        except Stopped:
            thought = run.stopped() if run else await _stopped_while_reading(plan, reader)
        if thought.result.outcome == Outcome.OVER_BUDGET:
            facts = {
                **thought.result.facts,
                "admin": await self._store.write(admin_to_tell, turn.job.channel),
            }
            thought = replace(thought, result=replace(thought.result, facts=facts))
        return replace(thought, rereads=await reader.reread())

    async def _refusal(self, plan: Think | Resume, reader: TurnReader) -> UseRefusal | None:
        """If Slack has to be asked who this is, as after a start, the prompt's calls are made meanwhile."""
        turn = plan.turn
        ahead = asyncio.create_task(
            reader.look_ahead(is_checked=turn.is_checked, limit=EARLIER_QUESTIONS, seconds=EARLIER_SECONDS)
        )
        try:
            return await self._permissions.refusal_to_use(turn.address.asker, turn.address.asker_team)
        finally:
            ahead.cancel()

    async def _answer_missed_messages_first(self, plan: Think, prepared: Prepared) -> None:
        """Raises Evicted if there are any. One that we replied to was answered before a restore."""
        turn, settings = plan.turn, self._settings
        missed = [
            post
            for post in (prepared.posts if prepared.scene.is_dm else ())
            if post.ts == post.thread
            and (not post.replies or post.repliers == (post.author,))
            and turn.now - float(post.ts) < settings.stale_seconds
        ]
        if missed:
            await self._store.write(accept_missed, missed, settings, turn.address.asker_team)
            await self._store.read(require_current, turn.key)

    def _tool_calls(self, plan: Think | Resume, reply: Reply) -> ToolCalls:
        turn = plan.turn
        offered = self._tool_registry.for_channel(turn.job.channel)
        if turn.is_damaged or turn.is_scheduled:  # a paused call could not be stored, or nobody is there
            offered = {name: spec for name, spec in offered.items() if not spec.needs_approval}
        may_request = not (isinstance(plan, Think) and plan.call_made)
        seconds = self._settings.tool_timeout_seconds
        return ToolCalls(self._store, turn, reply, offered, seconds, may_request_approval=may_request)

    def _tool_context(
        self,
        plan: Think | Resume,
        prepared: Prepared,
        reader: TurnReader,
        model: ModelRequests,
        extras: Extras,
    ) -> ToolContext:
        async def ask_model(prompt: Sequence[BaseMessage]) -> str:
            return str((await model.ask(prompt)).text)

        async def save_note(quote: str) -> None:
            await take_note(
                self._store, plan.turn, prepared, quote, await reader.names(), self._settings.command
            )

        return ToolContext(
            channel=plan.turn.job.channel,
            asker=plan.turn.address.asker,
            timezone=prepared.timezone,
            reader=reader,
            links=set(prepared.links),
            prompt_tokens=model.prompt_tokens,
            ask_model=ask_model,
            save_note=save_note,
            opened_files=prepared.scene.opened_files,
            scheduling=Scheduling(self._store, self._settings, plan.turn.key, plan.turn.job),
            send_file=extras.send_file,
            send_chart=extras.send_chart,
            built_in_tools=prepared.scene.tools,
        )


async def _stopped_while_reading(plan: Think | Resume, reader: TurnReader) -> Thought:
    """The question is kept with its files, so that a follow-up can refer to them."""
    turn, question = plan.turn, OpenedQuestion()
    if isinstance(plan, Think) and plan.is_new:
        question = await open_question(reader, sees_images=True, seconds=OPENING_SECONDS)
    kept = updated(turn.key.conversation, turn.checkpoint, question.messages)
    return Thought(Result(Outcome.STOPPED), kept, revision=question.revision)
