"""The shortcut for messages must not be told apart from LangGraph's own serializer."""

from datetime import UTC, datetime

import pytest
from langchain_core.messages import AIMessage, HumanMessage, SystemMessage, ToolMessage
from langgraph.checkpoint.serde.jsonplus import JsonPlusSerializer

from storage.serializer import MessageSerializer

OURS, THEIRS = MessageSerializer(), JsonPlusSerializer(allowed_msgpack_modules=None)
USUAL = [
    HumanMessage("Größe?", id="1/question", name="U1", additional_kwargs={"thread": "1"}),
    AIMessage([{"type": "text", "text": "So"}], tool_calls=[{"name": "f", "args": {"a": [1.5]}, "id": "c"}]),
    ToolMessage("42", tool_call_id="c", artifact=["https://example.com"], status="error"),
]
UNUSUAL = [
    SystemMessage("another class"),
    HumanMessage("half an emoji \ud83d"),
    AIMessage("a field of another version", example=True),
    ToolMessage("no plain data", tool_call_id="c", artifact={1: datetime(2027, 1, 1, tzinfo=UTC)}),
]


@pytest.mark.parametrize("messages", [USUAL, *([*USUAL, message] for message in UNUSUAL)])
def test_it_writes_and_reads_what_langgraph_does(messages):
    stored = THEIRS.dumps_typed({"messages": messages})
    assert OURS.dumps_typed({"messages": messages}) == stored
    assert OURS.loads_typed(stored) == THEIRS.loads_typed(stored)


def test_usual_messages_take_the_shortcut(monkeypatch):
    monkeypatch.delattr(JsonPlusSerializer, "dumps_typed")
    monkeypatch.delattr(JsonPlusSerializer, "loads_typed")
    assert OURS.loads_typed(OURS.dumps_typed(USUAL)) == USUAL
