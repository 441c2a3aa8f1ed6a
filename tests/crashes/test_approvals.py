"""kill -9 around an MCP call that needs approval. The server's own record says what ran."""

import asyncio
import json
import sys
from pathlib import Path

from bot.turns import approvals, notices
from playground.model import Call
from storage.outcomes import Outcome
from tests.crashes.staging import answer_to, ask, backdate, idle, stalling, unfinished
from tests.world import BEN, GENERAL

APPROVED = f"Approved by <@{BEN}>: `ops__deploy`."


def cards(world, question):
    replies = world.slack.replies(question)
    return [reply for reply in replies if any(block["type"] == "actions" for block in reply.blocks)]


async def test_an_approved_call_runs_at_most_once_and_an_unknown_outcome_is_admitted(world, bot, tmp_path):
    slack, record, config = world.slack, tmp_path / "calls", tmp_path / "mcp.json"
    server = ["-S", str(Path(__file__).with_name("recording_server.py")), str(record)]
    config.write_text(json.dumps({"mcpServers": {"ops": {"command": sys.executable, "args": server}}}))
    record.touch()
    await bot.start(mcp_config=config)

    async def request(target):
        thread = await slack.post(BEN, GENERAL, "a thread")  # so that each run reads Slack first
        question = await ask(world, target, Call("ops__deploy", {"target": target}), thread=thread)
        await slack.until(lambda: cards(world, question))
        return question

    async def approve(question):
        [card] = cards(world, question)
        await slack.click(BEN, card, "approve")

    asked = {target: await request(target) for target in ("pending", "approved", "old", "slow", "ran")}
    await idle(world)
    slack.hold("chat.postMessage", "after", times=1)
    asked["unawares"] = await request("unawares")
    for target in ("approved", "old"):
        reading = slack.hold("conversations.replies", times=1)
        await approve(asked[target])
        await reading.arrived()
    await approve(asked["slow"])
    await slack.until(lambda: "slow" in record.read_text())
    world.model.script.plans["ran"].append(stalling())
    await approve(asked["ran"])
    await slack.until(lambda: world.model.script.asked["ran"] == 2)
    await bot.kill()
    assert record.read_text().split() == ["slow", "ran"]

    slack.heal()
    backdate(world, asked["old"], hours=3)
    await bot.start()
    await idle(world)
    for target in ("pending", "unawares"):
        await asyncio.gather(approve(asked[target]), approve(asked[target]))
    await idle(world)

    assert sorted(record.read_text().split()) == ["approved", "pending", "ran", "slow", "unawares"]
    assert {target: world.answers(question) for target, question in asked.items()} == {
        **{target: [APPROVED, answer_to(target)] for target in ("pending", "approved", "unawares")},
        "old": [APPROVED, notices.sentence(Outcome.STALE_DECISION)],
        "slow": [APPROVED, notices.sentence(Outcome.CALL_INTERRUPTED)],
        "ran": [APPROVED, notices.sentence(Outcome.CALL_INTERRUPTED)],
    }
    await slack.until(lambda: not unfinished(world))

    for target in ("slow", "old"):
        await world.mention("and now", thread=asked[target])
        await idle(world)
        assert world.answers(asked[target])[-1] == answer_to("and now")
        assert (approvals.UNKNOWN_RESULT in world.prompt) == (target == "slow")
    assert len(record.read_text().split()) == 5
