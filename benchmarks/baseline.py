"""The obvious build: Bolt, MessagesState, a default AsyncSqliteSaver and a RemoveMessage trim.

It posts each answer when that is complete. With `--stream` it is the second baseline, which sends LangGraph's
message stream through Bolt's `say_stream`, and keeps its connections to Slack open.
"""

import asyncio
import os
import sys
from functools import cache
from pathlib import Path
from typing import Any

import aiohttp
from langchain_core.messages import AIMessageChunk, RemoveMessage
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.sqlite.aio import AsyncSqliteSaver
from langgraph.graph import START, MessagesState, StateGraph
from slack_bolt.adapter.socket_mode.async_handler import AsyncSocketModeHandler
from slack_bolt.async_app import AsyncApp, AsyncSay
from slack_bolt.context.say_stream.async_say_stream import AsyncSayStream
from slack_sdk.web.async_client import AsyncWebClient

FILE_NAME = "checkpoints.db"


@cache
def model() -> ChatOpenAI:
    is_responses = os.environ.get("WIPEBOARD_MODEL_API") == "responses"
    return ChatOpenAI(model=os.environ["WIPEBOARD_MODEL"], use_responses_api=is_responses)


async def agent(state: MessagesState) -> dict[str, Any]:
    prompt = [("system", "You are a helpful assistant in Slack."), *state["messages"]]
    return {"messages": [await model().ainvoke(prompt)]}


async def delete_messages(state: MessagesState) -> dict[str, Any]:
    keep = int(os.environ["WIPEBOARD_KEEP"])
    return {"messages": [RemoveMessage(str(message.id)) for message in state["messages"][:-keep]]}


builder = StateGraph(MessagesState).add_sequence([agent, delete_messages]).add_edge(START, "agent")


def question_and_config(event: dict[str, Any]) -> tuple[Any, Any]:
    thread = f"{event['channel']}:{event.get('thread_ts', event['ts'])}"
    return {"messages": [("user", event["text"])]}, {"configurable": {"thread_id": thread}}


async def main(streams: bool) -> None:
    folder = Path(os.environ["WIPEBOARD_DATA_DIR"])
    client = AsyncWebClient(
        os.environ["SLACK_BOT_TOKEN"],
        base_url=os.environ["SLACK_API_URL"],
        session=aiohttp.ClientSession() if streams else None,
    )
    app = AsyncApp(client=client)
    async with AsyncSqliteSaver.from_conn_string(str(folder / FILE_NAME)) as saver:
        graph = builder.compile(checkpointer=saver)

        async def post(event: dict[str, Any], say: AsyncSay) -> None:
            state = await graph.ainvoke(*question_and_config(event))
            await say(state["messages"][-1].text, thread_ts=event.get("thread_ts", event["ts"]))

        async def stream(event: dict[str, Any], say_stream: AsyncSayStream) -> None:
            reply = await say_stream()
            async for message, _ in graph.astream(*question_and_config(event), stream_mode="messages"):
                if isinstance(message, AIMessageChunk) and message.text:
                    # `chunks` sends the first word at once. The rest waits for the SDK's 256 characters.
                    await reply.append(markdown_text=message.text, chunks=None if reply.ts else [])
            await reply.stop()

        app.event("app_mention")(stream if streams else post)
        await AsyncSocketModeHandler(app, os.environ["SLACK_APP_TOKEN"]).start_async()


if __name__ == "__main__":
    asyncio.run(main(streams="--stream" in sys.argv))
