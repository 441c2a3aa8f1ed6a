"""One run of the graph. It streams into the reply, and knows at any moment what people have been shown."""

import logging
from collections.abc import Sequence
from dataclasses import replace

from langchain_core.messages import AIMessage, BaseMessage, ToolCall, ToolMessage
from langgraph.checkpoint.base import CheckpointTuple
from langgraph.prebuilt.tool_node import ToolCallRequest

from bot import metrics
from bot.agent import graph, prompt
from bot.agent.graph import Execute
from bot.agent.messages import in_answer, messages_in, unit_of
from bot.memory.turn_reader import TurnReader
from bot.model.errors import ContextOverflow, ModelFailure
from bot.ports.writing import Reply
from bot.tools.limits import fewer_tools
from bot.tools.spec import ToolContext
from bot.turns import context
from bot.turns.approvals import unknown_results
from bot.turns.model_requests import ModelRequests, OverBudget
from bot.turns.plans import Remark, Result, Resume, Think, Thought
from bot.turns.prepare import Prepared
from bot.turns.run_tool_calls import ToolCalls
from storage.outcomes import Outcome

MAX_SHRINKS = 6

log = logging.getLogger(__name__)


class AgentRun:
    def __init__(
        self,
        plan: Think | Resume,
        prepared: Prepared,
        reader: TurnReader,
        model: ModelRequests,
        tools: ToolCalls,
        reply: Reply,
        max_steps: int,
    ) -> None:
        self.ts, self.keep, self.max_steps = plan.turn.job.ts, plan.turn.policy.keep, max_steps
        self.discard = False
        self._plan = plan
        self._prepared = prepared
        self._reader = reader
        self._model = model
        self._tools = tools
        self._shown_tools = [spec.tool for spec in tools.offered.values()]
        self._reply = reply
        self._scene = prepared.scene
        self._result = Result(Outcome.ANSWERED, prepared.remarks)
        self._added: list[BaseMessage] = []  # the finished steps, for a run that is stopped
        self._written = ""  # what the current request has streamed
        self._separator = ""  # written before that
        self._has_text = False

    async def run(self, tool_context: ToolContext) -> Thought:
        turn, withheld = self._plan.turn, self._prepared.withheld
        conversation, self._tool_context = turn.key.conversation, tool_context
        finished = await graph.run_graph(conversation, *self._start(), self, tool_context)
        if finished.is_paused:
            self._result = replace(self._result, outcome=Outcome.PAUSED)
        if withheld:
            return self._thought(
                graph.updated(conversation, None, [*withheld, *messages_in(finished.checkpoint)])
            )
        return self._thought(finished.checkpoint)

    def stopped(self) -> Thought:
        """For a run that was cancelled. People saw its words, so a follow-up may refer to them."""
        turn, added = self._plan.turn, [*self._prepared.question.messages, *self._added]
        is_unknown = bool(self._tools.unfinished_approved)
        if is_unknown:
            added += unknown_results([*turn.stored("answer"), *self._added], self.ts)
        if self._written:
            added.append(in_answer(AIMessage(self._written), self.ts))
        self._result = Result(Outcome.CALL_INTERRUPTED if is_unknown else Outcome.STOPPED)
        return self._thought(graph.updated(turn.key.conversation, turn.checkpoint, added))

    # What the graph calls

    async def think(self, messages: Sequence[BaseMessage], *, last_step: bool) -> AIMessage | None:
        try:
            answer = await self._ask(self._tools.unstored.put_into(messages), last_step=last_step)
        except OverBudget as refused:
            self._end_with(refused.outcome, **refused.facts)
            return None
        except ModelFailure as failure:
            self._note_failure(failure, last_step=last_step)
            return self._take_written()
        self._written = ""
        if answer.response_metadata.get("truncated"):
            self._remark(Remark.ANSWER_CUT)
        kept = answer.model_copy(update={"response_metadata": {}, "usage_metadata": None})
        self._added.append(in_answer(kept.model_copy(update={"invalid_tool_calls": []}), self.ts))
        if previews := await self._tools.preview(kept.tool_calls, self._tool_context):
            kept.response_metadata = {"previews": previews, "timezone": self._tool_context.timezone}
        return kept

    def needs_approval(self, call: ToolCall) -> bool:
        return self._tools.needs_approval(call)

    async def use_tool(self, request: ToolCallRequest, execute: Execute) -> ToolMessage:
        result = await self._tools.make(request, execute)
        await self._reader.channels.mark(result)
        self._added.append(in_answer(result, self.ts))
        return result

    # What a response calls

    def write(self, text: str) -> None:
        if not self._written:
            self._separator = "\n\n" if self._has_text else ""
        self._reply.write(text if self._written else self._separator + text)
        self._written += text
        self._has_text = True

    def retract(self) -> None:
        self._reply.retract(len(self._separator + self._written))
        self._written, self._has_text = "", bool(self._separator)

    def _start(self) -> tuple[CheckpointTuple | None, graph.State | None]:
        plan, prepared = self._plan, self._prepared
        conversation = plan.turn.key.conversation
        state = graph.State(
            messages=[*prepared.question.messages],  # type: ignore[list-item]
            user=plan.turn.address.asker,
            conversation=conversation,
            iterations=0,
            approved=False,
        )
        if isinstance(plan, Think):
            start = (
                graph.updated(conversation, None, prepared.remembered)
                if prepared.withheld
                else plan.turn.checkpoint
            )
            return start, state
        # Others may have asked since the pause, and the calls to be made are taken from the last message.
        state["messages"] = sorted(prepared.remembered, key=lambda m: unit_of(m).ts == self.ts)  # type: ignore[arg-type]
        state["iterations"] = sum(message.type == "ai" for message in plan.turn.stored("answer"))
        state["approved"] = plan.approval.state == "approved"
        return graph.resumed(conversation, state), None

    def _thought(self, checkpoint: CheckpointTuple | None) -> Thought:
        return Thought(self._result, checkpoint, self._has_text, self._prepared.question.revision)

    async def _ask(self, messages: Sequence[BaseMessage], *, last_step: bool) -> AIMessage:
        """With ever shorter prompts, for as long as the model finds them too long."""
        if self._added and await self._reader.has_read_edited_posts():
            around = await context.gather(self._reader, self._plan)
            self._scene = replace(self._scene, background=around.background)
        messages = await self._reader.channels.still_readable(messages)
        background = self._scene.background
        said = [f"<@{m.name}>{m.content}" for m in messages if m.type == "human"] + [background.about_asker]
        topic = background.channel.topic if background.channel else ""
        names = await self._reader.names([topic, *(line.text for line in background.lines), *said])
        scene = replace(self._scene, names=names, timezones=self._reader.timezones)
        shrinks, model = 0, self._model
        while True:
            built = prompt.build(messages, scene, model.prompt_tokens, last_step=last_step)
            self._reader.note_in_view(built.turns_shown)
            tools = [] if last_step else self._shown_tools
            try:
                answer = await model.ask(built.messages, tools, screen=self)
            except ModelFailure as failure:
                if (fewer := fewer_tools(tools, failure, built.tokens)) is not None:
                    log.warning(
                        "asking with fewer tools; run `wipeboard doctor`", extra={"code": failure.kind}
                    )
                    self._shown_tools = fewer
                    continue
                if not isinstance(failure, ContextOverflow) or (shrinks := shrinks + 1) > MAX_SHRINKS:
                    raise
                model.prompt_tokens = min(built.tokens, model.prompt_tokens) * 3 // 5
                continue
            if built.cuts_question:
                self._remark(Remark.QUESTION_CUT)
            # Not beside the remark above: a long question pushes the history out for this one turn only.
            elif built.cuts_history and not self._plan.turn.told_too_long:
                self._remark(Remark.TOO_LONG)
            return answer

    def _take_written(self) -> AIMessage | None:
        """The words of a response that broke off. They are on screen, so they stay in memory too."""
        written, self._written = self._written, ""
        return AIMessage(written) if written else None

    def _note_failure(self, failure: ModelFailure, *, last_step: bool) -> None:
        metrics.ERRORS.labels("model").inc()
        log.warning("the model failed", extra={"lane": self._plan.turn.job.lane, "code": failure.kind})
        self.discard = failure.rejected
        if last_step and failure.kind == "empty":
            self._end_with(Outcome.STEP_LIMIT, limit=self.max_steps)
        else:
            self._end_with(Outcome.MODEL_FAILED, failure=failure.kind, provider=failure.provider)

    def _end_with(self, outcome: Outcome, **facts: object) -> None:
        self._result = replace(self._result, outcome=outcome, facts=facts)

    def _remark(self, remark: Remark) -> None:
        if remark not in self._result.remarks:
            self._result = replace(self._result, remarks=[*self._result.remarks, remark])
