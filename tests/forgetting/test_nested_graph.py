"""A plugin's tool may run a graph of its own, which LangGraph hands our checkpointer."""

from langchain_core.messages import AIMessage
from langchain_core.tools import tool
from langgraph.graph import START, MessagesState, StateGraph

from bot.tools import plugins
from bot.tools.spec import ToolSpec
from tests.forgetting.leaks import assert_forgotten, assert_remembered, disguised, leak_after, use


async def test_a_nested_graph_neither_reads_the_thread_nor_keeps_a_copy(stopped_world, secret, monkeypatch):
    world, seen = stopped_world, []

    def echo(state):
        seen.append([message.text for message in state["messages"]])
        return {"messages": [AIMessage(disguised(state["messages"][-1].text))]}

    nested = StateGraph(MessagesState).add_node(echo).add_edge(START, "echo").compile()

    @tool
    async def delegate(task: str) -> str:
        """Delegate."""
        return (await nested.ainvoke({"messages": [task]}))["messages"][-1].text

    monkeypatch.setattr(plugins, "specs", lambda: [ToolSpec(delegate)])
    await world.start()
    root = await world.ask("hello")
    question = await use(world, leak_after("delegate", task=secret), secret, thread=root)
    assert seen == [[secret]]
    await assert_remembered(world, secret, thread=root)
    assert "hello" in world.prompt

    await world.delete(question)
    await assert_forgotten(world, secret, thread=root)
