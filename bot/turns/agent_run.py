"""One run of the graph: its model requests and its tool calls."""

import asyncio
import logging
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from langchain_core.messages import AIMessage, BaseMessage, ToolCall, ToolMessage
from langchain_core.tools import BaseTool
from langgraph.prebuilt.tool_node import ToolCallRequest

from bot import metrics
from bot.agent import prompt
from bot.agent.graph import Execute
from bot.agent.messages import unit_of
from bot.channels.budget import admin_to_tell
from bot.memory import gate
from bot.memory.gate import Evicted
from bot.model import ContextOverflow, ModelFailure, Models
from bot.ports import Post, Reply, SlackReader
from bot.settings import Settings
from bot.tools.spec import ToolFailure, ToolSpec
from bot.turns import notices, state
from bot.turns.state import Turn
from storage.errors import StorageFailure
from storage.store import Store
from storage.tables import usage
from storage.transaction import Tx

MAX_RESULT_CHARACTERS = 12_000
MAX_SHRINKS = 6

log = logging.getLogger(__name__)


class OverBudget(Exception):
    """Its message is the sentence for the thread."""


@dataclass
class AgentRun:
    """The graph's context, which the built-in tools receive too."""

    settings: Settings
    store: Store
    directory: SlackReader
    models: Models
    turn: Turn
    reply: Reply
    tools: Mapping[str, ToolSpec]
    scene: prompt.Scene
    posts: Sequence[Post]  # of this thread, as far as the prompt shows them
    links: set[str]
    remembers: bool  # false if the conversation could not be checked against Slack
    discard: bool = False
    outcome: str = "answered"
    remarks: dict[str, None] = field(default_factory=dict)  # our own closing sentences, each once
    written: str = ""  # what the current model request has streamed
    has_text: bool = False

    def __post_init__(self) -> None:
        self.ts = self.turn.job.ts
        self.keep = self.turn.policy.keep
        self.max_steps = self.settings.max_steps
        window = self.models.window(self.turn.policy.model)
        self.prompt_tokens = min(self.settings.prompt_tokens, window * 3 // 4 if window else 10**9)

    def visible(self, messages: Sequence[BaseMessage]) -> Sequence[BaseMessage]:
        return messages if self.remembers else [m for m in messages if unit_of(m).ts == self.ts]

    async def think(self, messages: Sequence[BaseMessage], *, last_step: bool) -> AIMessage | None:
        self.written = ""
        try:
            answer = await self._ask_within_window(self.visible(messages), last_step=last_step)
        except OverBudget as refusal:
            admin = await self.store.write(admin_to_tell, self.turn.job.channel)
            self._give_no_answer("over_budget", f"{refusal} {notices.who_sets_budget(admin)}")
            return None
        except ModelFailure as failure:
            metrics.ERRORS.labels("model").inc()
            log.warning("the model failed", extra={"lane": self.turn.job.lane, "code": failure.kind})
            self.discard = failure.rejected or isinstance(failure, ContextOverflow)
            at_limit = last_step and failure.kind == "empty"
            self._give_no_answer(
                "failed", notices.step_limit(self.max_steps) if at_limit else failure.sentence
            )
            return None
        self.written = ""
        if last_step and (answer.tool_calls or answer.invalid_tool_calls):
            self.remarks[notices.step_limit(self.max_steps)] = None
            return AIMessage(answer.content) if answer.text else None
        if answer.response_metadata.get("truncated"):
            self.remarks[notices.ANSWER_CUT] = None
        return AIMessage(
            answer.content, tool_calls=answer.tool_calls, invalid_tool_calls=answer.invalid_tool_calls
        )

    async def ask(
        self,
        messages: Sequence[BaseMessage],
        tools: Sequence[BaseTool] = (),
        *,
        on_text: Callable[[str], None] | None = None,
        allow_calls: bool = True,
    ) -> AIMessage:
        """Every request to the model goes through here, after the bans and the budget."""
        await self.store.read(_may_ask, self.turn)
        model = self.turn.policy.model
        answer = await self.models.ask(model, messages, tools, on_text=on_text, allow_calls=allow_calls)
        if used := answer.usage_metadata:
            spent = self.turn.spent
            self.turn.spent = spent._replace(
                input_tokens=spent.input_tokens + used["input_tokens"],
                output_tokens=spent.output_tokens + used["output_tokens"],
            )
            metrics.TOKENS.labels("input").inc(used["input_tokens"])
            metrics.TOKENS.labels("output").inc(used["output_tokens"])
        return answer

    async def learn_names(self, texts: Iterable[str]) -> Mapping[str, str]:
        names = self.scene.names
        unknown = list({user for text in texts for user in prompt.MENTION.findall(text)} - names.keys())
        for user, person in zip(
            unknown, await asyncio.gather(*map(self.directory.person, unknown)), strict=True
        ):
            names[user] = person.name if person else user
        return names

    def needs_approval(self, call: ToolCall) -> bool:
        return call["name"] in self.tools and self.tools[call["name"]].needs_approval

    async def use_tool(self, request: ToolCallRequest, execute: Execute) -> ToolMessage:
        call = request.tool_call
        name, call_id = call["name"], str(call["id"])
        spec = self.tools.get(name)
        if spec is None:
            return _failed(
                call, f"There is no such tool here. The tools are: {', '.join(self.tools) or 'none'}."
            )
        if spec.needs_approval and not request.state["approved"]:
            return _failed(call, "Not run: the person denied this call. Do not try it again unless they ask.")
        if spec.needs_approval:
            await self.store.write(state.start_call, self.turn)
        else:
            await self.store.read(gate.require_current, self.turn.reader)
        self.reply.progress(call_id, f"Using {name}", "in_progress")
        result = await self._execute(spec, request.override(tool=spec.tool), execute)
        self.reply.progress(call_id, f"Using {name}", "error" if result.status == "error" else "complete")
        return result

    async def _execute(self, spec: ToolSpec, request: ToolCallRequest, execute: Execute) -> ToolMessage:
        call, seconds = request.tool_call, spec.timeout_seconds or self.settings.tool_timeout_seconds
        try:
            async with asyncio.timeout(seconds):
                result: Any = await execute(request)
            text = str(result.text)
        except (Evicted, StorageFailure):
            raise
        except (ToolFailure, OverBudget) as failure:
            return _failed(call, str(failure))
        except TimeoutError:
            unknown = (
                " It is unknown whether it took effect; tell the person so." if spec.needs_approval else ""
            )
            return _failed(call, f"The tool did not finish within {seconds:g} seconds.{unknown}")
        except Exception as error:
            metrics.ERRORS.labels("tool").inc()
            log.exception("a tool failed", extra={"tool": spec.tool.name})
            return _failed(call, f"The tool failed ({type(error).__name__}).")
        links = result.artifact if spec.tool.name == "web_search" else None
        return ToolMessage(
            _capped(text), tool_call_id=call["id"], name=call["name"], status=result.status, artifact=links
        )

    async def _ask_within_window(self, messages: Sequence[BaseMessage], *, last_step: bool) -> AIMessage:
        said = [f"<@{m.name}>{m.text}" for m in messages if m.type == "human"]
        await self.learn_names(
            [*said, *(line for s in self.scene.sections for line in (*s.pinned, *s.lines))]
        )
        tools = [spec.tool for spec in self.tools.values()]
        shrinks = 0
        while True:
            built = prompt.build(messages, self.scene, self.prompt_tokens, last_step=last_step)
            try:
                answer = await self.ask(built.messages, tools, on_text=self._write, allow_calls=not last_step)
            except ContextOverflow:
                if (shrinks := shrinks + 1) > MAX_SHRINKS:
                    raise
                self.prompt_tokens = min(built.tokens, self.prompt_tokens) * 3 // 5
                continue
            if built.cuts_question:
                self.remarks[notices.QUESTION_CUT] = None
            return answer

    def _write(self, text: str) -> None:
        self.reply.write(f"\n\n{text}" if self.has_text and not self.written else text)
        self.written += text
        self.has_text = True

    def _give_no_answer(self, outcome: str, sentence: str) -> None:
        self.outcome = outcome
        if self.turn.decision == "approved":
            self.remarks[notices.CALL_RAN] = None
        self.remarks[sentence] = None


def _may_ask(tx: Tx, turn: Turn) -> None:
    gate.require_current(tx, turn.reader)
    budget = turn.policy.budget
    if budget is not None and usage.recent(tx, turn.job.channel).tokens + turn.spent.tokens >= budget:
        raise OverBudget(notices.over_budget(budget))


def _capped(text: str) -> str:
    if len(text) <= MAX_RESULT_CHARACTERS:
        return text or "(The tool returned nothing.)"
    return (
        f"{text[:MAX_RESULT_CHARACTERS]}\n[Cut after {MAX_RESULT_CHARACTERS:,} of {len(text):,} characters.]"
    )


def _failed(call: ToolCall, why: str) -> ToolMessage:
    return ToolMessage(_capped(why), tool_call_id=call["id"], name=call["name"], status="error")
