"""The obvious build: Bolt, MessagesState, a default AsyncSqliteSaver, no streaming, a RemoveMessage trim."""

import asyncio
import os
from functools import cache
from pathlib import Path
from typing import Any

from langchain_core.messages import RemoveMessage
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.sqlite.aio import AsyncSqliteSaver
from langgraph.graph import START, MessagesState, StateGraph
from slack_bolt.adapter.socket_mode.async_handler import AsyncSocketModeHandler
from slack_bolt.async_app import AsyncApp, AsyncSay
from slack_sdk.web.async_client import AsyncWebClient

FILE_NAME = "checkpoints.db"


@cache
def model() -> ChatOpenAI:
    return ChatOpenAI(model=os.environ["WIPEBOARD_MODEL"], use_responses_api=False)


async def agent(state: MessagesState) -> dict[str, Any]:
    prompt = [("system", "You are a helpful assistant in Slack."), *state["messages"]]
    return {"messages": [await model().ainvoke(prompt)]}


async def delete_messages(state: MessagesState) -> dict[str, Any]:
    keep = int(os.environ["WIPEBOARD_KEEP"])
    return {"messages": [RemoveMessage(str(message.id)) for message in state["messages"][:-keep]]}


builder = StateGraph(MessagesState).add_sequence([agent, delete_messages]).add_edge(START, "agent")


async def main() -> None:
    folder = Path(os.environ["WIPEBOARD_DATA_DIR"])
    client = AsyncWebClient(os.environ["SLACK_BOT_TOKEN"], base_url=os.environ["SLACK_API_URL"])
    app = AsyncApp(client=client)
    async with AsyncSqliteSaver.from_conn_string(str(folder / FILE_NAME)) as saver:
        graph = builder.compile(checkpointer=saver)

        @app.event("app_mention")
        async def answer(event: dict[str, Any], say: AsyncSay) -> None:
            root = event.get("thread_ts", event["ts"])
            state = await graph.ainvoke(
                {"messages": [("user", event["text"])]},
                {"configurable": {"thread_id": f"{event['channel']}:{root}"}},
            )
            await say(state["messages"][-1].text, thread_ts=root)

        await AsyncSocketModeHandler(app, os.environ["SLACK_APP_TOKEN"]).start_async()


if __name__ == "__main__":
    asyncio.run(main())
