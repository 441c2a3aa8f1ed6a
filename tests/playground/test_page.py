"""The page's server, with no bot behind it."""

import io
import socket

import aiohttp
import pytest

from playground.slack import LocalSlack
from playground.web import LastRequest, Page, server
from tests.world import ADA, BEN, CY, GENERAL, MANIFEST

ROUTES = ["GET /", "GET /api/watch?user=UADA", "GET /api/request", "POST /api/act", "POST /api/search"]


@pytest.fixture
async def slack():
    async with LocalSlack(MANIFEST) as slack:
        yield slack


@pytest.fixture
async def http(slack, tmp_path, monkeypatch):
    monkeypatch.setattr(server, "MAX_UPLOAD_BYTES", 2**20)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        async with (
            Page(listener, slack, LastRequest(), tmp_path, None) as page,
            aiohttp.ClientSession(page.url) as http,
        ):
            yield http


async def act(http, user=BEN, **action):
    response = await http.post("/api/act", json={"user": user, "channel": GENERAL, "type": "send", **action})
    return response.status, await response.text()


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "evil.example"},
        {"Host": "localhost.evil.example:80"},
        {"Host": "localhost:80@evil.example"},
        {"Host": "evil.example", "Origin": "http://evil.example"},
        {"Origin": "https://evil.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
    ],
)
async def test_a_foreign_host_or_origin_is_refused(http, slack, headers):
    action = {"type": "send", "user": BEN, "channel": GENERAL, "text": "hello"}
    for route in ROUTES:
        assert (await http.request(*route.split(), json=action, headers=headers)).status == 403, route
    assert slack.messages(GENERAL) == []
    own = {"Host": "localhost:8000", "Origin": "http://localhost:8000"}
    assert (await http.post("/api/act", json=action, headers=own)).status == 200


async def test_no_web_page_may_call_the_workspace_itself(slack):
    url = (await slack.command(BEN, GENERAL, deliver=False)).payload["response_url"]
    async with aiohttp.ClientSession() as http:
        await http.post(url, json={"text": "forged"}, headers={"Origin": "https://evil.example"})
        await http.post(url, json={"text": "real"})
    assert [private.text for private in slack.privates(BEN)] == ["real"]


async def test_only_the_assets_are_served_and_an_upload_is_never_a_page(http):
    for path in ("/..%2Fserver.py", "/server.py", "/files/F1"):
        assert (await http.get(path)).status == 404
    assert "default-src 'none'" in (await http.get("/")).headers["Content-Security-Policy"]
    uploaded = await http.post("/api/upload", params={"name": 'a"\r\n.html'}, data=b"<script></script>")
    download = await http.get(f"/files/{(await uploaded.json())['id']}")
    assert download.content_type == "application/octet-stream"
    assert download.content_disposition.filename == 'a"\r\n.html'


@pytest.mark.parametrize(
    ("typed", "markup"),
    [
        ("@wipeboard a<b & @Ben in #random", "<@UBOT> a&lt;b &amp; <@UBEN> in <#CRANDOM>"),
        ("ben@ada.example `@Ada` <!channel>", "ben@ada.example `@Ada` &lt;!channel&gt;"),
        ("(see https://a.example/?x=1&y=2).", "(see <https://a.example/?x=1&amp;y=2>)."),
        ("/etc/hosts is a file", "/etc/hosts is a file"),
    ],
)
async def test_typed_text_is_sent_as_slack_sends_it(http, slack, typed, markup):
    await act(http, text=typed)
    assert slack.messages(GENERAL)[0].raw_text == markup


async def test_refusals_name_their_cause_and_change_nothing(http, slack):
    ts = (await slack.post(ADA, GENERAL, "mine", deliver=False)).ts
    for action, cause in [
        ({"text": " "}, "Type a message"),
        ({"text": "x" * 40_001}, "at most 40,000"),
        ({"text": "/wipeboard status", "ts": ts}, "in threads"),
        ({"text": "hi", "ts": "1.2"}, "no longer there"),
        ({"text": "hi", "channel": slack.dm(CY)}, "not in that conversation"),
        ({"text": "hi", "user": "UBOT"}, "no such person"),
        ({"text": ["hi"]}, "could not read"),
        ({"type": "edit", "ts": ts, "text": "ours"}, "only your own"),
        ({"type": "delete", "ts": ts}, "author or an admin"),
    ]:
        status, said = await act(http, **action)
        assert status == 400 and cause in said
    assert [message.text for message in slack.thread(GENERAL, ts)] == ["mine"]
    too_big = io.BytesIO(bytes(2**20 + 1))
    assert "up to 1 MB" in await (await http.post("/api/upload", data=too_big)).text()
    assert "at most 500" in await (await http.post("/api/search", json={"text": "x" * 501})).text()


async def test_markdown_nested_without_end_is_shown_as_it_is(http, slack):
    message = await slack.post(ADA, GENERAL, "*" * 2000 + "deep" + "*" * 2000, deliver=False)
    message.markdown = True
    async with http.ws_connect(f"/api/watch?user={BEN}") as watch:
        assert message.raw_text in await watch.receive_str(timeout=10)


async def test_a_search_that_fails_says_so_and_the_next_one_works(http, tmp_path):
    damaged = tmp_path / "a.db"
    damaged.write_bytes(b"SQLite format 3\0\0\0")  # pages of no size
    assert "may still be in them" in await (await http.post("/api/search", json={"text": "a"})).text()
    damaged.write_text("one two two")
    [found] = await (await http.post("/api/search", json={"text": "one", "other": "two"})).json()
    assert (found["matches"], found["others"]) == (1, 2)
