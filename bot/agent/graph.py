"""The agent: think, call tools, think again, then cap the conversation."""

from collections.abc import Awaitable, Callable, Sequence
from contextvars import ContextVar
from functools import cache
from typing import Any, Literal, NamedTuple, Protocol

from langchain_core.messages import AIMessage, BaseMessage, RemoveMessage, ToolCall, ToolMessage
from langgraph.checkpoint.base import CheckpointTuple
from langgraph.graph import END, START, MessagesState, StateGraph
from langgraph.graph.state import CompiledStateGraph
from langgraph.prebuilt import ToolNode
from langgraph.prebuilt.tool_node import ToolCallRequest, ToolInvocationError
from langgraph.types import Command, interrupt

from bot.agent.messages import by_unit, in_answer
from bot.agent.saver import RunSaver
from storage.tables.checkpoints import config_for

Execute = Callable[[ToolCallRequest], Awaitable[Any]]

NODES_PER_STEP = 3  # agent, approval, tools
MALFORMED = (
    "Not run: the arguments were not complete, valid JSON. Try again, with shorter ones if they were long."
)
NOT_APPROVED = "Not run: the person did not approve this call. Do not try it again unless they ask."


class State(MessagesState):
    user: str  # this and the next are for tools that read the state
    conversation: str
    iterations: int  # model calls in this turn
    approved: bool  # a person has approved the calls in the last message


class Run(Protocol):
    """What the graph needs from the turn that runs it."""

    ts: str
    keep: int
    max_steps: int
    discard: bool  # the model refused this question, so keeping it would fail the next one too

    async def think(self, messages: Sequence[BaseMessage], *, last_step: bool) -> AIMessage | None:
        """None if the model gave no answer; the turn then says why."""

    def needs_approval(self, call: ToolCall) -> bool: ...

    async def use_tool(self, request: ToolCallRequest, execute: Execute) -> ToolMessage: ...


class Finished(NamedTuple):
    checkpoint: CheckpointTuple | None
    is_paused: bool


# LangGraph hands its own context to every tool, so the run, which can reach the store, is kept out of it.
_run: ContextVar[Run] = ContextVar("run")


async def agent(state: State) -> Command[Literal["agent", "approval", "tools", "delete_messages"]]:
    run, iterations = _run.get(), state["iterations"] + 1
    last_step = iterations >= run.max_steps
    answer = await run.think(state["messages"], last_step=last_step)
    added: list[BaseMessage] = [] if answer is None else [answer]
    goto: Literal["agent", "approval", "tools", "delete_messages"] = "delete_messages"
    if answer and answer.invalid_tool_calls:
        added, goto = refuse_calls(answer), "agent"
    elif answer and answer.tool_calls:
        goto = "tools"
        if on_card := [call["name"] for call in answer.tool_calls if run.needs_approval(call)]:
            answer.response_metadata["on_card"], goto = on_card, "approval"
    messages = [in_answer(message, run.ts) for message in added]
    return Command(update={"messages": messages, "iterations": iterations, "approved": False}, goto=goto)


def refuse_calls(answer: AIMessage) -> list[BaseMessage]:
    calls = [ToolCall(name=c["name"] or "unknown", args={}, id=c["id"]) for c in answer.invalid_tool_calls]
    results = [ToolMessage(MALFORMED, tool_call_id=call["id"], status="error") for call in calls]
    return [answer.model_copy(update={"tool_calls": calls, "invalid_tool_calls": []}), *results]


async def approval(state: State) -> None:
    """Pauses the turn. Others may ask before the decision, so `resumed` writes that as this node's result."""
    interrupt("approval")


def _explain_arguments(error: Exception) -> str:
    """Only wrong arguments become a result here. `Run.use_tool` does that for a tool's other failures."""
    if not isinstance(error, ToolInvocationError):
        raise error
    return error.message


async def _use_tool(request: ToolCallRequest, execute: Execute) -> ToolMessage:
    run, call = _run.get(), request.tool_call
    # While a card waits, a server may change which tools are read-only. The decision is about the card.
    if on_card := request.state["messages"][-1].response_metadata.get("on_card"):
        is_shown, needs_approval = call["name"] in on_card, run.needs_approval(call)
        if is_shown != needs_approval and not (is_shown and request.state["approved"]):
            return in_answer(ToolMessage(NOT_APPROVED, tool_call_id=call["id"], status="error"), run.ts)
    return in_answer(await run.use_tool(request, execute), run.ts)


async def delete_messages(state: State) -> dict[str, list[RemoveMessage]]:
    run = _run.get()
    units = by_unit(state["messages"])
    kept = set([unit for unit in units if not (run.discard and unit.ts == run.ts)][-run.keep :])
    dropped = [message for unit, messages in units.items() if unit not in kept for message in messages]
    return {"messages": [RemoveMessage(str(message.id)) for message in dropped]}


@cache
def agent_graph() -> CompiledStateGraph[State, Any]:
    graph = StateGraph[State, Any](State)
    graph.add_node(agent)
    graph.add_node(approval)
    # The tools differ by channel and by which MCP servers are alive, so the turn supplies each one.
    graph.add_node(ToolNode([], handle_tool_errors=_explain_arguments, awrap_tool_call=_use_tool))
    graph.add_node(delete_messages)
    graph.add_edge(START, "agent")
    graph.add_edge("approval", "tools")
    graph.add_edge("tools", "agent")
    graph.add_edge("delete_messages", END)
    return graph.compile()


async def run_graph(
    conversation: str, start: CheckpointTuple | None, update: Any, run: Run, tool_context: Any
) -> Finished:
    """With an `update` a new question begins. With None, the graph goes on from a `resumed` checkpoint."""
    saver, config = RunSaver(start), config_for(conversation)
    config["recursion_limit"] = NODES_PER_STEP * (run.max_steps + 2)
    token = _run.set(run)
    try:
        state = await _graph_on(saver).ainvoke(update, config, context=tool_context, durability="exit")
    finally:
        _run.reset(token)
    return Finished(saver.newest, "__interrupt__" in state)


def updated(
    conversation: str, checkpoint: CheckpointTuple | None, changes: Sequence[BaseMessage]
) -> CheckpointTuple | None:
    """The checkpoint with messages added, replaced or removed by LangGraph's reducer."""
    return (
        _written(conversation, checkpoint, {"messages": changes}, "delete_messages")
        if changes
        else checkpoint
    )


def resumed(conversation: str, state: State) -> CheckpointTuple | None:
    """A checkpoint whose next step is to make, or to refuse, the calls in the state's last message."""
    return _written(conversation, None, state, "approval")


def _written(
    conversation: str, start: CheckpointTuple | None, values: Any, node: str
) -> CheckpointTuple | None:
    saver = RunSaver(start)
    _graph_on(saver).update_state(config_for(conversation), values, node)
    return saver.newest


def _graph_on(saver: RunSaver) -> CompiledStateGraph[State, Any]:
    return agent_graph().copy({"checkpointer": saver})
