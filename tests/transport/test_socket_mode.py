"""The socket by itself, between the local Slack and a listener that the test controls."""

import asyncio
import logging

import aiohttp
import pytest
from aiohttp import web
from aiohttp.test_utils import RawTestServer
from slack_bolt.response import BoltResponse

from handlers.slack.client import make_client
from handlers.transport import socket_mode
from playground.slack import LocalSlack
from storage.errors import SetupError
from tests.world import BEN, GENERAL, MANIFEST, marker


class Listener:
    """Stands in for the dispatcher."""

    def __init__(self):
        self.seen = []
        self.outcomes = []  # a status or an exception for each request; then 200
        self.go_on = asyncio.Event()
        self.go_on.set()

    async def dispatch(self, request):
        self.seen.append(request.body)
        await self.go_on.wait()
        outcome = self.outcomes.pop(0) if self.outcomes else 200
        if isinstance(outcome, Exception):
            raise outcome
        return BoltResponse(status=outcome)


@pytest.fixture
async def slack():
    async with LocalSlack(MANIFEST) as slack:
        yield slack


@pytest.fixture
def listener():
    return Listener()


@pytest.fixture
async def connect(slack, listener):
    async with aiohttp.ClientSession() as session:
        yield lambda: socket_mode.connected(
            make_client(slack.bot_token, slack.api_url, session), slack.app_token, listener
        )


@pytest.mark.parametrize("failure", [500, ValueError()])
async def test_only_a_listener_that_succeeded_is_acked(slack, listener, connect, failure):
    slack.ack_seconds, slack.retry_delays = 0.05, [0] * 200
    listener.outcomes = [failure]
    async with connect():
        await slack.post(BEN, GENERAL, "Hello")
    assert slack.envelopes[0].attempts > 1


async def test_stopping_sends_the_acks_in_hand_and_leaves_nothing_running(slack, listener, connect):
    listener.go_on.clear()
    async with connect():
        await slack.post(BEN, GENERAL, "Hello", wait=False)
        await slack.until(lambda: listener.seen)
        asyncio.get_running_loop().call_later(0.05, listener.go_on.set)
    await slack.until(lambda: not slack.connections)
    assert [(envelope.acked, envelope.attempts) for envelope in slack.envelopes] == [(True, 1)]
    await slack.until(lambda: "socket_mode/" not in str(asyncio.all_tasks() - {asyncio.current_task()}))


async def test_a_socket_that_is_being_replaced_still_sends_its_acks(slack, listener, connect):
    listener.go_on.clear()
    async with connect():
        await slack.post(BEN, GENERAL, "Hello", wait=False)
        await slack.until(lambda: listener.seen)
        await slack.drop_connections("refresh_requested")
        await slack.until(lambda: len(slack.connections) == 2)
        listener.go_on.set()
        await slack.until(lambda: len(slack.connections) == 1)
    assert [(envelope.acked, envelope.attempts) for envelope in slack.envelopes] == [(True, 1)]


async def test_a_cut_socket_is_replaced_without_waiting_for_a_ping(slack, connect, monkeypatch):
    monkeypatch.setattr(socket_mode, "PING_SECONDS", 600)
    async with connect() as connection:
        await slack.drop_connections()
        await slack.until(lambda: slack.connections and connection.alive())


async def test_a_blocked_websocket_stops_the_start_with_one_line(slack, connect, monkeypatch):
    monkeypatch.setattr(socket_mode, "OPEN_SECONDS", 0.05)
    slack.accept_sockets = False
    with pytest.raises(SetupError, match=r"^Cannot open Slack's socket \(no_websocket\)\..*WebSockets\.$"):
        async with connect():
            pass


async def test_each_try_has_a_new_url_and_logs_no_frame_or_token(slack, connect, monkeypatch, caplog):
    caplog.set_level(logging.DEBUG)
    caplog.set_level(logging.DEBUG, "slack_sdk")
    monkeypatch.setattr(socket_mode, "RETRY_SECONDS", (0,))
    secret = marker()
    async with connect() as connection:
        with monkeypatch.context() as blocked:
            blocked.setattr(socket_mode, "OPEN_SECONDS", 0.05)
            blocked.setattr(slack, "accept_sockets", False)
            await slack.drop_connections()
            await slack.until(lambda: len(slack.calls_to("apps.connections.open")) > 2)
            assert not connection.alive()
        await slack.post(BEN, GENERAL, secret)
    assert "could not reconnect" in caplog.text
    assert secret not in caplog.text and slack.app_token not in caplog.text


async def test_no_proxy_holds_for_the_socket(slack, connect, monkeypatch):
    proxied = []

    async def refuse(request):
        proxied.append(request.path)
        return web.Response(status=403)

    async with RawTestServer(refuse) as proxy:
        monkeypatch.setenv("HTTPS_PROXY", str(proxy.make_url("")))
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        async with connect() as connection:
            assert connection.alive()
    assert proxied == []
