import logging
import traceback

import pytest
from aiohttp import web
from aiohttp.test_utils import RawTestServer

from bot.ports.failures import SlackFailure
from handlers.slack.client import RETRIES, call, make_client


async def test_a_429_is_retried_a_bounded_number_of_times(slack, client):
    slack.fail("chat.postMessage", 429, times=2, retry_after=0)
    await call(client.chat_postMessage(channel="CGENERAL", text="once"))
    assert [message.text for message in slack.messages("CGENERAL")] == ["once"]

    slack.fail("auth.test", 429, times=None, retry_after=0)
    with pytest.raises(SlackFailure, match="ratelimited") as caught:
        await call(client.auth_test())
    assert not caught.value.lasting
    assert len(slack.calls_to("auth.test")) == RETRIES + 1


@pytest.mark.parametrize(
    ("error", "code", "lasting"),
    [
        ("is_archived", "is_archived", True),
        ("internal_error", "internal_error", False),
        (503, "http_503", False),
    ],
)
async def test_errors_become_codes(slack, client, error, code, lasting):
    slack.fail("auth.test", error)
    with pytest.raises(SlackFailure) as caught:
        await call(client.auth_test())
    assert (caught.value.code, caught.value.lasting) == (code, lasting)


async def test_a_silent_slack_times_out(slack, session, monkeypatch):
    monkeypatch.setattr("handlers.slack.client.TIMEOUT_SECONDS", 0.01)
    client = make_client(slack.bot_token, slack.api_url, session)
    with slack.hold("auth.test"), pytest.raises(SlackFailure, match="timeout"):
        await call(client.auth_test())


async def test_a_dropped_connection_never_repeats_a_post(session):
    seen = []

    async def drop(request):
        seen.append(request.path)
        request.transport.close()
        return web.Response()

    async with RawTestServer(drop) as server:
        client = make_client("xoxb-1", str(server.make_url("/")), session)
        with pytest.raises(SlackFailure, match="network"):
            await call(client.chat_postMessage(channel="C1", text="once"))
    assert seen == ["/chat.postMessage"]


@pytest.mark.parametrize("kind", ["text/plain", "text/html", "application/json"])
@pytest.mark.parametrize("body", ["hunter 2", '{"ok": false, "error": "hunter 2"}', '["hunter 2"]'])
async def test_no_body_reaches_a_log_or_a_traceback(session, caplog, kind, body):
    async def answer(request):
        return web.Response(text=body, content_type=kind)

    caplog.set_level(logging.DEBUG)
    caplog.set_level(logging.DEBUG, "slack_sdk")
    async with RawTestServer(answer) as server:
        client = make_client("xoxb-1", str(server.make_url("/")), session)
        with pytest.raises(SlackFailure) as caught:
            await call(client.chat_postMessage(channel="C1", text=body))
    assert "hunter" not in caplog.text + "".join(traceback.format_exception(caught.value))
    assert caught.value.__context__ is None
