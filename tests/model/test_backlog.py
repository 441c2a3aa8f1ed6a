"""Pieces of a stream that are already waiting are handled as one."""

import asyncio

import pytest

from bot.model.backlog import MAX_WAITING, joined
from tests.model.harness import HELLO, LUNA, connect, delta, events, replaying


async def test_text_that_arrives_at_once_is_shown_at_once():
    transport, _ = replaying(
        events(*(delta(content=f"{n} ") for n in range(50)), delta("stop", content="end"))
    )
    shown = []
    async with connect("http://127.0.0.1:9/v1", transport=transport) as models:
        answer = await models.ask(LUNA, HELLO, on_text=shown.append)
    assert answer.content == "".join(shown) == " ".join([*map(str, range(50)), "end"])
    assert shown[0].strip() == "0" and len(shown) <= 3


async def test_only_plain_text_is_joined_and_a_failure_keeps_its_place():
    others = [delta(content="c", reasoning="hm"), delta(content="d") | {"usage": {"total_tokens": 1}}]

    async def stream():
        for chunk in (
            delta(content="first"),
            delta(content="a"),
            delta(content="b", refusal=None),
            *others,
            delta(content="e"),
        ):
            yield chunk
        raise ConnectionError

    taken = []
    with pytest.raises(ConnectionError):
        async with joined(stream()) as chunks:
            async for chunk in chunks:
                taken.append(chunk["choices"][0]["delta"]["content"])
    assert taken == ["first", "ab", "c", "d", "e"]


async def test_an_endless_stream_is_read_only_a_little_ahead_and_not_after_the_end():
    sent, ended = 0, asyncio.Event()

    async def stream():
        nonlocal sent
        try:
            while True:
                sent += 1
                yield delta(content="a")
        finally:
            ended.set()

    async with joined(stream()) as chunks:
        await anext(chunks)
    await ended.wait()
    assert sent <= MAX_WAITING + 1
