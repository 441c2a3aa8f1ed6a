import asyncio
import gzip
import logging
import subprocess
import sys
from ipaddress import ip_address

import pytest
from aiohttp import web

from bot.tools import fetch_page
from tests.tools.harness import Context, call, failure, serve, settings

LOOPBACK = ip_address("127.0.0.1")
PROSE = "Le café de la gare ouvre à sept heures, et les habitués y lisent déjà leur journal. " * 5
ARTICLE = f"""<html><head><meta charset="iso-8859-1"><script>tracker()</script></head><body>
<nav><a href="/">Sitemenu</a></nav><article><h1>Horaires</h1><p>{PROSE}</p></article></body></html>"""


async def to_loopback(host):
    return [LOOPBACK]


async def fetch(
    link, *, asked=None, allow=lambda address: address == LOOPBACK, resolver=to_loopback, **values
):
    spec = fetch_page.spec(settings(**values), allow=allow, resolver=resolver)
    return await call(spec, {"url": asked or link}, Context({link}))


def replying(**response):
    async def handler(request):
        return web.Response(**response)

    return handler


HELLO = replying(text="hello")


@pytest.mark.filterwarnings("error::UserWarning")
@pytest.mark.parametrize(
    ("encoding", "kind"), [("utf-8", "text/html; charset=utf-8"), ("latin-1", "text/html")]
)
async def test_returns_the_article_and_logs_none_of_it(encoding, kind, caplog):
    caplog.set_level(logging.DEBUG)
    async with serve(replying(body=ARTICLE.encode(encoding), headers={"Content-Type": kind})) as (url, _):
        text = (await fetch(f"{url}/marker")).content
    assert PROSE.strip() in text
    assert "Sitemenu" not in text and "tracker" not in text
    assert [record.name for record in caplog.records if record.name != "asyncio"] == []


async def test_requests_only_a_listed_link_and_exactly_as_listed():
    async with serve(HELLO) as (url, requests):
        link = f"{url}/a%7Eb?sig=x%2Fy%3D"
        assert "posted" in failure(await fetch(link, asked=f"{link}&memory=secret"))
        assert requests == []
        assert "hello" in (await fetch(link, asked=f"{url}/%61~b?sig=x/y=#secret")).content
    assert [request.raw_path for request in requests] == ["/a%7Eb?sig=x%2Fy%3D"]


@pytest.mark.parametrize("host", ["127.0.0.1", "127.1", "0x7f000001", "２１３０７０６４３３", "site.test"])
async def test_the_default_policy_refuses_a_server_that_is_otherwise_reachable(host):
    async with serve(HELLO) as (url, requests):
        link = url.replace("127.0.0.1", host)
        guarded = fetch_page.spec(settings(), resolver=to_loopback)
        assert "private" in failure(await call(guarded, {"url": link}, Context({link})))
        assert requests == []
        assert "hello" in (await fetch(link)).content


async def test_connects_to_the_checked_address_without_a_second_look_up_or_a_proxy(monkeypatch):
    looked_up = []

    async def resolver(host):
        looked_up.append(host)
        return [LOOPBACK]

    async with serve(HELLO) as (url, requests), serve(HELLO) as (proxy, proxied):
        for name in ("http_proxy", "HTTP_PROXY", "ALL_PROXY"):
            monkeypatch.setenv(name, proxy)
        await fetch(url.replace("127.0.0.1", "bücher.test"), resolver=resolver)
    assert looked_up == ["xn--bcher-kva.test"]
    assert requests[0].host.startswith("xn--bcher-kva.test:")
    assert proxied == []


@pytest.mark.parametrize("host", ["127.0.0.1", "site.test"])
async def test_each_redirect_is_checked(host):
    async with serve(HELLO) as (inner, reached):
        redirect = replying(status=302, headers={"Location": inner.replace("127.0.0.1", host)})
        async with serve(redirect) as (url, _):
            verdicts = iter([True, False])
            assert "private" in failure(await fetch(url, allow=lambda address: next(verdicts)))
            assert reached == []
            assert "hello" in (await fetch(url)).content


BOMB = gzip.compress(b"a" * (fetch_page.MAX_BYTES + 1))


@pytest.mark.parametrize(
    ("response", "cause"),
    [
        ({"status": 404}, "HTTP 404"),
        ({"status": 403}, "sign-in"),
        ({"status": 302, "headers": {"Location": "/again"}}, "more than 5 times"),
        ({"status": 302, "headers": {"Location": "file:///nothing"}}, "Only http"),
        ({"status": 302, "headers": {"Location": "http://[broken"}}, "not a valid URL"),
        ({"body": b"%PDF", "content_type": "application/pdf"}, "application/pdf"),
        ({"text": "<html><script>app()</script></html>", "content_type": "text/html"}, "no readable text"),
        ({"text": "<p>a</p>" * 50_001, "content_type": "text/html"}, "elements"),
        ({"body": BOMB, "content_type": "text/plain", "headers": {"Content-Encoding": "gzip"}}, "5 MB"),
        ({"text": "not gzip", "headers": {"Content-Encoding": "gzip"}}, "could not be loaded"),
    ],
)
async def test_a_failure_names_its_cause(response, cause):
    async with serve(replying(**response)) as (url, _):
        assert cause in failure(await fetch(url))


async def test_gives_up_on_a_page_that_never_ends():
    async def stall(request):
        await web.StreamResponse(headers={"Content-Type": "text/plain"}).prepare(request)
        await asyncio.Event().wait()

    async with serve(stall) as (url, _):
        assert "did not load within" in failure(await fetch(url, tool_timeout_seconds=0.1))


def test_heavy_libraries_are_not_loaded_by_import():
    script = (
        "import sys; from bot.tools import fetch_page, mcp, web_search;"
        "print({'trafilatura', 'ddgs', 'mcp', 'fastmcp'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"
