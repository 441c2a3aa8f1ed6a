"""Only Slack's own, fresh requests get in."""

import json
import time
from urllib.parse import urlencode

import aiohttp
import pytest

from handlers.transport.server import MAX_BODY_BYTES
from tests.outcomes import samples
from tests.world import BEN, GENERAL, open_world

FORM = "application/x-www-form-urlencoded"
CHALLENGE = json.dumps({"type": "url_verification", "challenge": "abc"})


@pytest.fixture
async def world(tmp_path, database):
    async with open_world(tmp_path / "data", database, "http") as world:
        await world.start(drain_seconds=20)
        yield world


async def post(world, body, headers=None, content_type="application/json"):
    headers = {"content-type": content_type, **(world.slack.signature(body) if headers is None else headers)}
    async with aiohttp.request("POST", f"{world.bot.url}/slack/events", data=body, headers=headers) as reply:
        return reply.status, await reply.text()


async def test_slack_can_verify_the_url(world):
    status, body = await post(world, CHALLENGE)
    assert (status, json.loads(body)) == (200, {"challenge": "abc"})


async def test_a_question_is_answered_once_and_only_with_a_good_signature(world, caplog):
    question = await world.mention("Hello", deliver=False)
    body, sign, now = json.dumps(world.slack.held[0].payload), world.slack.signature, int(time.time())
    refused = [
        {},
        sign(body + " "),
        sign(body, now - 310),
        sign(body, now + 310),
        sign(body) | {"x-slack-request-timestamp": str(now - 5)},
        sign(body) | {"x-slack-request-timestamp": "noon"},
        sign(body) | {"x-slack-request-timestamp": "9" * 400},
        sign(body) | {"x-slack-signature": "v0=é"},
    ]
    before = (await samples(world)).get("errors_total signature", 0)
    assert [(await post(world, body, headers))[0] for headers in refused] == [401] * len(refused)
    await world.idle()
    assert world.answers(question) == []
    assert (await samples(world))["errors_total signature"] == before + len(refused)
    assert caplog.text.count("check SLACK_SIGNING_SECRET") == 1

    headers = sign(body)
    for _ in range(2):
        assert (await post(world, body, headers))[0] == 200
        await world.idle()
    assert world.answers(question) == ["OK."]


async def test_a_replayed_command_is_not_run_again(world):
    body = urlencode((await world.slack.command(BEN, GENERAL, "status", deliver=False)).payload)
    headers = world.slack.signature(body)
    outcomes = [await post(world, body, headers, FORM) for _ in range(2)]
    await world.stop()  # which lets the listeners finish
    assert [status for status, _ in outcomes] == [200, 200]
    assert sum(bool(text) for _, text in outcomes) + len(world.slack.privates(BEN)) == 1


async def test_bodies_that_slack_would_not_send(world):
    assert [(await post(world, body))[0] for body in ("{", "[1]")] == [400, 400]
    assert (await post(world, b"\xff\xfe", world.slack.signature("")))[0] == 401
    assert (await post(world, aiohttp.BytesPayload(b"x" * (MAX_BODY_BYTES + 1)), {}))[0] == 413
    assert (await post(world, CHALLENGE))[0] == 200


@pytest.mark.socket_only
async def test_socket_mode_takes_no_events_by_http(stopped_world):
    await stopped_world.start()
    assert (await post(stopped_world, CHALLENGE))[0] == 404
