"""Real Slack payloads and a real chat log, where a `shared/reference` folder lies beside the project."""

import json
import logging
import re
from collections import Counter
from html import escape
from pathlib import Path

import pytest

from tests.world import GENERAL

REFERENCE = Path(__file__).parents[2] / "shared" / "reference"
pytestmark = pytest.mark.skipif(not REFERENCE.exists(), reason="the reference data is not beside the project")


async def send(slack, payload):
    kind = payload.get("type")
    if "envelope_id" in payload:
        await slack.send_envelope(kind, payload["payload"])
    elif kind == "hello":
        for connection in slack.connections:
            await connection.socket.send_json(payload)
    elif kind in ("message_action", "block_actions", "view_submission"):
        await slack.send_envelope("interactive", payload)
    else:
        await slack.send_event(payload)


@pytest.mark.settings(stale_seconds=10**9)  # they were recorded long ago
async def test_every_real_payload_is_acknowledged_without_an_error(world, caplog):
    paths = sorted((REFERENCE / "slack" / "payloads").glob("*.json"), key=lambda p: "uninstalled" in p.name)
    assert len(paths) > 40
    for path in paths:
        payload = json.loads(path.read_bytes())
        channel = payload.get("event", payload).get("channel")
        if isinstance(channel, str) and channel not in world.slack.channels:
            world.slack.add_channel(channel, channel.lower(), [])
        await send(world.slack, payload)
        await world.idle()
    [error] = [record.getMessage() for record in caplog.records if record.levelno >= logging.ERROR]
    assert error.startswith("Slack revoked the bot token"), "only `tokens_revoked` is worth an error line"
    assert world.model.requests, "some of them are questions"


async def test_each_question_in_a_real_log_is_answered_once(world):
    """The log is from Kummerfeld et al., ACL 2019 (CC BY 4.0), whose reply links make the threads."""
    stem = REFERENCE / "irc" / "2016-12-19_20"
    lines = stem.with_suffix(".ascii.txt").read_text().splitlines()
    links = [line.split() for line in stem.with_suffix(".annotation.txt").read_text().splitlines()]
    parents = {int(child): int(parent) for parent, child, _ in links}
    slack, users, posts, questions = world.slack, {}, {}, []
    world.model.script = lambda request: "re " + re.findall(r"#\d+", request.question)[-1]
    await slack.command("UADA", GENERAL, "set answer mentions")
    await slack.until(lambda: slack.privates("UADA"))

    for number in sorted(parents):
        if not (said := re.fullmatch(r"\[..:..\] <(\S+)> (.*)", lines[number])):
            continue
        if said[1] not in users:
            users[said[1]] = slack.add_user(f"UIRC{len(users)}", said[1])
        text, parent = escape(said[2], quote=False), posts.get(parents[number])
        if is_question := "?" in text:
            text = f"<@{slack.bot_user}> {text} #{number}"
        posts[number] = await slack.post(
            users[said[1]], GENERAL, text, thread=parent.root if parent else None
        )
        if is_question:
            questions.append(number)
    await world.idle()

    assert len(questions) > 40
    expected = Counter((posts[number].root, f"re #{number}") for number in questions)
    ours = [
        message for message in slack.channels[GENERAL].messages.values() if message.user == slack.bot_user
    ]
    assert Counter((message.thread_ts, message.text) for message in ours) == expected
