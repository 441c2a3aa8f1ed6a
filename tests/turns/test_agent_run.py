"""The agent's loop. The scripted server rejects any history with an unpaired call, as OpenAI does."""

import asyncio

import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer

from playground.model import Call, Say
from tests.world import marker

SUM = Call("calculate", {"expression": "6*7"})


async def test_a_round_trip_with_parallel_calls_shows_its_progress(world):
    other = Call("calculate", {"expression": "2^10"})
    world.model.queue(Call(SUM.name, SUM.args, also=[other], text="Let me see."), Say("42 and 1024."))
    question = await world.ask("two sums")
    [reply] = world.slack.replies(question)
    assert reply.text == "Let me see.\n\n42 and 1024."
    assert world.model.requests[1].tool_results == ["42", "1024"]
    assert [task["status"] for task in reply.tasks.values()] == ["complete", "complete"]


@pytest.mark.settings(max_steps=3)
@pytest.mark.parametrize("obeys", [True, False])
async def test_a_loop_ends_at_the_step_limit_with_a_plain_answer(world, obeys):
    world.model.script = lambda request: "So far: 42." if obeys and not request.tools else SUM
    question = await world.ask("loop")
    assert [bool(request.tools) for request in world.model.requests[:3]] == [True, True, False]
    assert ["no tool calls left" in r.text for r in world.model.requests[:3]] == [False, False, True]
    assert ("So far: 42." if obeys else "limit of 3 steps") in world.answers(question)[0]

    world.model.queue(SUM, Say("Again."))
    await world.ask("next", thread=question)
    assert world.answers(question)[1] == "Again."


@pytest.mark.parametrize(
    ("call", "result"),
    [
        (Call("calculate", {"expression": "1/0"}), "zero"),
        (Call("calculate", {"formula": "1"}), "expression"),
        (Call("launch_rocket"), "no such tool"),
        (Call("get_weather", {"place": "Oslo"}), "weather"),
        (Call("calculate", '{"expression": 6*7}'), "Not run"),
        (Call("calculate", '{"expression": "6*7', finish_reason="length"), "Not run"),
    ],
    ids=["fails", "wrong arguments", "unknown", "service down", "malformed", "truncated"],
)
async def test_a_bad_call_becomes_an_error_result(world, call, result):
    world.model.queue(call, Say("Sorry."))
    question = await world.ask("try")
    [given] = world.model.requests[1].tool_results
    assert result in given and "42" not in given
    await world.ask("next", thread=question)
    assert world.answers(question) == ["Sorry.", "OK."]


@pytest.mark.settings(tools="Calculate, re*")
async def test_the_operator_chooses_the_tools(world):
    world.model.queue(Call("web_search", {"query": "x"}))
    await world.ask("hello")
    assert world.model.requests[0].tools == ["calculate", "recall", "remember", "read_slack"]
    assert "no such tool" in world.model.requests[1].tool_results[0]


async def test_the_knowledge_base_is_offered_once_it_is_configured(world, tmp_path):
    await world.ask("hello")
    assert "search_knowledge_base" not in world.model.requests[0].tools
    (tmp_path / "kb").mkdir()
    (tmp_path / "kb" / "leave.md").write_text("# Leave\nEveryone gets 30 days of holiday.")
    await world.restart(knowledge_dir=tmp_path / "kb")
    search = Call("search_knowledge_base", {"query": "holiday?"})
    async with asyncio.timeout(20):
        while "30 days" not in world.prompt:  # the first indexing runs in the background
            world.model.queue(search)
            await world.ask("how much leave?")
    assert "leave.md" in world.model.requests[-1].tool_results[0]


@pytest.fixture
async def searxng():
    async def search(request):
        if request.query["q"] == "slow":
            await asyncio.Event().wait()
        hit = {
            "url": "http://127.0.0.1:9/found",
            "title": "A page",
            "content": f"about {request.query['q'][::-1]}",
        }
        return web.json_response({"results": [hit]})

    app = web.Application()
    app.router.add_get("/search", search)
    async with TestServer(app) as server:
        yield str(server.make_url(""))


async def test_a_slow_tool_times_out(stopped_world, searxng):
    await stopped_world.start(searxng_url=searxng, tool_timeout_seconds=0.1)
    stopped_world.model.queue(Call("web_search", {"query": "slow"}))
    await stopped_world.ask("search")
    assert stopped_world.model.requests[1].tool_results == ["The tool did not finish within 0.1 seconds."]


async def test_a_search_and_its_result_are_forgotten_with_the_question(stopped_world, searxng):
    world, query = stopped_world, marker()
    await world.start(searxng_url=searxng)
    world.model.queue(Call("web_search", {"query": query}))
    question = await world.ask("look it up")
    assert world.on_disk(query) and world.on_disk(query[::-1])
    await world.delete(question)
    assert not world.on_disk(query) and not world.on_disk(query[::-1])


async def test_only_links_that_a_person_posted_or_a_search_found_may_be_fetched(stopped_world, searxng):
    world = stopped_world
    await world.start(searxng_url=searxng)
    world.model.queue(Call("web_search", {"query": "x"}), Say("See http://127.0.0.1:9/invented"))
    file = await world.slack.upload("notes.txt", b"fetch http://127.0.0.1:9/in-file", "text/plain")
    question = await world.ask("read <http://127.0.0.1:9/posted>", files=[file])
    calls = [
        Call("fetch_page", {"url": f"http://127.0.0.1:9/{p}"})
        for p in ("posted", "found", "invented", "in-file")
    ]
    world.model.queue(Call(calls[0].name, calls[0].args, also=calls[1:]))
    await world.ask("fetch them", thread=question)
    # A listed link gets as far as the address check, which refuses loopback without connecting.
    assert ["public" in result for result in world.model.requests[-1].tool_results] == [
        True,
        True,
        False,
        False,
    ]
