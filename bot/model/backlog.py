"""Joins the pieces of text that are already waiting in a Chat Completions stream.

LangChain builds several objects for each piece, so a busy bot would fall further behind with every word.
Nothing is held back to wait for more.
"""

import asyncio
from collections.abc import AsyncIterable, AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

Json = dict[str, Any]
Waiting = asyncio.Queue[Json | Exception | None]  # None ends the stream

MAX_WAITING = 100  # pieces; past that, the server waits for us


@asynccontextmanager
async def joined(stream: AsyncIterable[Json]) -> AsyncIterator[AsyncIterator[Json]]:
    waiting = Waiting(MAX_WAITING)
    reading = asyncio.create_task(_read_ahead(stream, waiting))
    try:
        yield _take(waiting)
    finally:
        reading.cancel()
        await asyncio.wait([reading])  # before the caller closes the stream under it


async def _read_ahead(stream: AsyncIterable[Json], waiting: Waiting) -> None:
    try:
        async for chunk in stream:
            await waiting.put(chunk)
    except Exception as error:  # raised in its place, after the text that came before it
        await waiting.put(error)
    else:
        await waiting.put(None)


async def _take(waiting: Waiting) -> AsyncIterator[Json]:
    has_begun = False  # the first words stay apart, which is how `doctor` sees that a server streams
    while True:
        backlog = [await waiting.get()]
        while has_begun and not waiting.empty():
            item = waiting.get_nowait()
            if (delta := _plain_delta(item)) and (earlier := _plain_delta(backlog[-1])):
                earlier["content"] += delta["content"]
            else:
                backlog.append(item)
        for item in backlog:
            if item is None:
                return
            if isinstance(item, Exception):
                raise item
            has_begun = has_begun or bool(_plain_delta(item))
            yield item


def _plain_delta(chunk: object) -> Json | None:
    """The delta of a chunk that carries text and nothing else."""
    match chunk:
        case {"choices": [{"delta": {"content": str(text), **others} as delta} as choice], **rest}:
            has_more = rest.get("usage") or choice.get("finish_reason")
            if text and not (has_more or any(value for key, value in others.items() if key != "role")):
                return delta  # type: ignore[no-any-return]
    return None
