"""The prompt that docs/prompt.md shows is the one that the model gets."""

import re
from datetime import datetime, timedelta
from pathlib import Path
from zoneinfo import ZoneInfo

import pytest

from playground.model import Call
from playground.model.request import text_of
from tests.acting import command
from tests.world import ADA, BEN, CY, GENERAL

PAGE = Path(__file__).parents[2] / "docs" / "prompt.md"
SHOWN = re.compile(r"(?<=````text\n).*(?=````)", re.DOTALL)
ZONES = {ADA: "Africa/Lagos", BEN: "Africa/Lagos", CY: "Asia/Kolkata"}  # none has summer time


def as_text(message):
    calls = [f"{c['function']['name']}({c['function']['arguments']})" for c in message.get("tool_calls", ())]
    return "\n".join(filter(None, [f"── {message['role']}", text_of(message), *calls]))


@pytest.mark.socket_only
async def test_the_manual_shows_the_real_prompt(world, request):
    slack, today = world.slack, datetime.now(ZoneInfo(ZONES[BEN]))
    monday = (today + timedelta(days=8 - today.isoweekday())).replace(hour=9, minute=0, second=0)

    def at(minute):
        slack.clock_offset += monday.timestamp() + 60 * minute - slack.now()

    for user, zone in ZONES.items():
        slack.users[user]["tz"] = zone
    await slack.set_topic(ADA, GENERAL, "Releases and incidents")
    await command(world, "set prompt We run PostgreSQL 16 behind PgBouncer.")
    at(0)
    world.model.queue(Call("remember", {"quote": "deploys stop at 17:00"}), "Noted.")
    await world.ask("Remember: deploys stop at 17:00", user=ADA)
    at(10)
    await world.ask("Which port does PgBouncer use?")
    at(20)
    log = await slack.upload("pool.log", b"pool size 20, waiting 37\n")
    world.model.queue(Call("calculate", {"expression": "20 + 37"}), "It is full: 57 clients share 20 slots.")
    question = await world.ask("Why is checkout slow?", files=[log])
    at(22)
    await slack.post(CY, GENERAL, "I raised the pool to 60 on staging", question)
    at(25)
    await world.ask("How long do we have to ship that?", thread=question)

    prompt = "\n\n".join(map(as_text, world.model.requests[-1].messages))
    prompt = prompt.replace(f"{monday:%Y-%m-%d}", "2027-03-01") + "\n"
    if request.config.getoption("--rewrite-docs"):
        PAGE.write_text(SHOWN.sub(lambda _: prompt, PAGE.read_text()))
    assert SHOWN.search(PAGE.read_text())[0] == prompt
