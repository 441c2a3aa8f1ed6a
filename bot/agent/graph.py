"""The agent: think, call tools, think again, then cap the conversation."""

from collections.abc import Awaitable, Callable, Sequence
from functools import cache
from typing import Any, ClassVar, Literal, Protocol

from langchain_core.messages import AIMessage, BaseMessage, RemoveMessage, ToolCall, ToolMessage
from langgraph.graph import END, START, MessagesState, StateGraph
from langgraph.graph.state import CompiledStateGraph
from langgraph.prebuilt import ToolNode
from langgraph.prebuilt.tool_node import ToolCallRequest, ToolInvocationError
from langgraph.runtime import Runtime
from langgraph.types import Command, interrupt

from bot.agent.messages import by_unit, in_answer
from storage.tables.checkpoints import RunSaver

Execute = Callable[[ToolCallRequest], Awaitable[Any]]

MALFORMED = (
    "Not run: the arguments were not complete, valid JSON. Try again, with shorter ones if they were long."
)


class State(MessagesState):
    user: str
    conversation: str
    iterations: int  # model calls in this turn
    approved: bool  # a person has approved the calls in the last message


class Run(Protocol):
    """What the graph needs from the turn that runs it. LangGraph never stores this context."""

    __dataclass_fields__: ClassVar[dict[str, Any]]  # LangGraph asks for a dataclass
    ts: str
    keep: int
    max_steps: int
    discard: bool  # the model refused this question, so keeping it would fail the next one too

    async def think(self, messages: Sequence[BaseMessage], *, last_step: bool) -> AIMessage | None:
        """None if the model gave no answer; the turn then says why."""

    def needs_approval(self, call: ToolCall) -> bool: ...

    async def use_tool(self, request: ToolCallRequest, execute: Execute) -> ToolMessage: ...


async def agent(
    state: State, runtime: Runtime[Run]
) -> Command[Literal["agent", "approval", "tools", "delete_messages"]]:
    run, iterations = runtime.context, state["iterations"] + 1
    last_step = iterations >= run.max_steps
    answer = await run.think(state["messages"], last_step=last_step)
    added: list[BaseMessage] = [] if answer is None else [answer]
    goto: Literal["agent", "approval", "tools", "delete_messages"] = "delete_messages"
    if answer and answer.invalid_tool_calls:
        added, goto = _refuse_calls(answer), "agent"
    elif answer and answer.tool_calls:
        goto = "approval" if any(map(run.needs_approval, answer.tool_calls)) else "tools"
    messages = [in_answer(message, run.ts) for message in added]
    return Command(update={"messages": messages, "iterations": iterations, "approved": False}, goto=goto)


def _refuse_calls(answer: AIMessage) -> list[BaseMessage]:
    calls = [ToolCall(name=c["name"] or "unknown", args={}, id=c["id"]) for c in answer.invalid_tool_calls]
    results = [ToolMessage(MALFORMED, tool_call_id=call["id"], status="error") for call in calls]
    return [AIMessage(answer.content, tool_calls=calls), *results]


async def approval(state: State) -> dict[str, bool]:
    return {"approved": interrupt("approval") == "approved"}


def _explain_arguments(error: Exception) -> str:
    """`Run.use_tool` turns a tool's other failures into results. What it lets through ends the turn."""
    if not isinstance(error, ToolInvocationError):
        raise error
    return error.message


async def _use_tool(request: ToolCallRequest, execute: Execute) -> ToolMessage:
    run: Any = request.runtime.context
    result: ToolMessage = await run.use_tool(request, execute)
    return in_answer(result, run.ts)


async def delete_messages(state: State, runtime: Runtime[Run]) -> dict[str, list[RemoveMessage]]:
    run = runtime.context
    units = by_unit(state["messages"])
    kept = set([unit for unit in units if not (run.discard and unit.ts == run.ts)][-run.keep :])
    dropped = [message for unit, messages in units.items() if unit not in kept for message in messages]
    return {"messages": [RemoveMessage(str(message.id)) for message in dropped]}


@cache
def agent_graph() -> CompiledStateGraph[State, Run]:
    graph = StateGraph(State, context_schema=Run)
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


def graph_on(draft: RunSaver) -> CompiledStateGraph[State, Run]:
    return agent_graph().copy({"checkpointer": draft})
