import logging
import threading

import pytest
from aiohttp import web
from langchain_core.utils.function_calling import convert_to_openai_tool

from bot.tools import web_search
from tests.tools.harness import Context, call, failure, serve, settings


async def search_searxng(response, *, query="tea & cake", path="", context=None):
    async def handler(request):
        return response

    async with serve(handler) as (url, requests):
        spec = web_search.spec(settings(searxng_url=url + path))
        return await call(spec, {"query": query}, context), requests


@pytest.mark.filterwarnings("error::UserWarning")
@pytest.mark.parametrize("path", ["", "/", "/search"])
async def test_results_become_fetchable(path):
    urls = [f"https://a.test/{number}" for number in range(9)]
    results = [{"url": "javascript:alert(1)"}, {"url": urls[0], "title": "Tea", "content": "Hot\n drink"}]
    results += [{"url": url, "title": "More", "content": None} for url in urls]
    context = Context({"https://posted.test"})
    message, [request] = await search_searxng(
        web.json_response({"results": results}), path=path, context=context
    )
    assert (request.path, dict(request.query)) == ("/search", {"q": "tea & cake", "format": "json"})
    assert message.content.startswith("1. Tea\nhttps://a.test/0\nHot drink\n\n2. More")
    assert message.artifact == urls[:6]
    assert context.links == {"https://posted.test", *urls[:6]}


async def test_an_empty_search_is_no_failure_and_a_bang_is_only_text():
    message, [request] = await search_searxng(web.json_response({"results": []}), query="!!g tea!")
    assert (message.status, message.content, message.artifact) == ("success", "No results.", [])
    assert request.query["q"] == "g tea!"


@pytest.mark.parametrize(
    ("response", "cause"),
    [
        ({"status": 403}, "search.formats"),
        ({"status": 429}, "HTTP 429"),
        ({"text": "<html>"}, "WIPEBOARD_SEARXNG_URL"),
        ({"text": '{"results": [], "unresponsive_engines": [["brave", "timeout"]]}'}, "did not respond"),
    ],
)
async def test_searxng_failures(response, cause):
    message, _ = await search_searxng(web.Response(**response))
    assert cause in failure(message)


@pytest.mark.parametrize("query", [" ", "x" * 401])
async def test_a_bad_query_is_not_sent(query):
    message, requests = await search_searxng(web.Response(), query=query)
    assert "400 characters" in failure(message)
    assert requests == []


@pytest.fixture
def engine(monkeypatch):
    """Replaces the engines behind the real ddgs, so that no HTTP client exists."""
    from ddgs.ddgs import DDGS

    class Engine:
        name = provider = "stand-in"

    monkeypatch.setattr(DDGS, "_get_engines", lambda *_: [Engine])
    return Engine


async def test_ddgs_is_the_fallback_and_runs_off_the_loop(engine, monkeypatch):
    from ddgs.ddgs import DDGS
    from ddgs.results import TextResult

    threads = []
    monkeypatch.setattr(
        DDGS, "_get_engines", lambda *_: threads.append(threading.current_thread()) or [engine]
    )
    engine.search = lambda query, **_: [TextResult(title=query, href="https://a.test/tea", body="A drink")]
    context = Context()
    message = await call(web_search.spec(settings()), {"query": "tea"}, context)
    assert message.content == "1. tea\nhttps://a.test/tea\nA drink"
    assert context.links == set(message.artifact) == {"https://a.test/tea"}
    assert threads != [threading.current_thread()]


async def test_a_ddgs_failure_does_not_log_the_query(engine, caplog):
    def refuse(query, **_):
        raise RuntimeError(f"blocked: {query}")

    engine.search = refuse
    caplog.set_level(logging.DEBUG)
    assert "returned nothing" in failure(await call(web_search.spec(settings()), {"query": "marker"}))
    assert "marker" not in caplog.text


def test_the_model_sees_only_the_query():
    function = convert_to_openai_tool(web_search.spec(settings()).tool)["function"]
    assert list(function["parameters"]["properties"]) == ["query"]
    assert function["description"].startswith("Search the web")
