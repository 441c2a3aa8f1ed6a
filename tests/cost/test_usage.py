"""What is recorded of each request, and who sees it."""

import asyncio
import csv
import json
from decimal import Decimal

import pytest

from playground.model import Call, Fail, Say
from storage.tables import usage
from tests.acting import command
from tests.cli.conftest import cli, empty_folder  # noqa: F401
from tests.model.providers import MODELS, every_provider_at
from tests.world import ADA, BEN, CY, GENERAL, RANDOM


async def by_model(world):
    return {entry.model: entry.used for entry in await world.bot.store.read(usage.entries, "2000")}


@pytest.mark.settings(model="first", fallback_models="second", prices="first=1/2")
async def test_each_request_counts_for_the_model_that_got_it(world):
    await world.slack.post(CY, GENERAL, "We ship on Friday.")
    world.model.queue(Call("summarize", {"scope": "channel"}), "Friday.", Fail(503), "On Friday.")
    await world.ask("sum up")
    assert [request.model for request in world.model.requests] == ["first"] * 3 + ["second"]
    used = await by_model(world)
    first, second = used["first"], used["second"]
    assert (first.turns, first.unpriced_tokens, first.estimated_tokens) == (0, 0, 0)
    assert first.dollars == Decimal(first.input_tokens + 2 * first.output_tokens) / 10**6
    assert (second.turns, second.output_tokens, second.unpriced_tokens) == (1, 2, second.tokens)

    text = (await command(world, "usage")).text
    assert f"plus {second.tokens:,} tokens at an unknown price" in text
    [line] = [line for line in text.splitlines() if line.startswith("• `second`")]
    assert line.endswith("cost unknown") and "$" not in line
    assert "`first`: $1.00 in and $2.00 out for a million tokens, by WIPEBOARD_PRICES" in text


@pytest.mark.settings(prices="gpt-6-luna=openai")
async def test_a_stream_that_is_ended_early_is_priced_by_an_estimate_that_says_so(world):
    world.model.queue(Say(chunks=["word " * 80, "more"], hold=asyncio.Event(), hold_after=1))
    question = await world.mention("go on")
    await world.slack.until(lambda: any("word" in text for text in world.answers(question)))
    await world.delete(question)
    [used] = (await by_model(world)).values()
    assert used.output_tokens == 100 and used.estimated_tokens == used.tokens
    assert used.dollars == Decimal(used.input_tokens + 5 * 100) / 10**7
    text = (await command(world, "usage")).text
    assert f"I estimated {used.tokens:,} tokens" in text and "OpenAI's list price for gpt-6-luna" in text


async def test_the_cache_is_written_and_then_read_at_its_own_prices(stopped_world):
    world, name = stopped_world, MODELS["anthropic"]
    await world.start(**every_provider_at(world.model), model=name, prices=f"{name}=2/10/0.2/2.5")
    root = await world.ask("word " * 1500)
    await world.ask("again", thread=root)
    used = (await by_model(world))[name]
    read, written = used.cache_read_tokens, used.cache_write_tokens
    assert 1500 < read < written and read + written == used.input_tokens
    assert used.dollars == Decimal(2 * read + 25 * written + 100 * used.output_tokens) / 10**7
    assert f"{read:,} read from the cache and {written:,} written to" in (await command(world, "usage")).text


@pytest.mark.settings(prices="gpt-6-luna=0/100000")
async def test_usage_all_names_only_what_the_admin_could_see_in_slack(world):
    slack = world.slack
    for name, member, kind in (("open", BEN, "channel"), ("ours", ADA, "group"), ("merger", BEN, "group")):
        slack.add_channel(f"C{name.upper()}", name, [member], kind)
        await world.ask("hello", member, f"C{name.upper()}")
    for user in (BEN, CY):
        await world.ask("hello", user, slack.dm(user))

    reply = await command(world, "Usage  All")
    assert "Today: 5 answers" in reply.text and "$0.50" in reply.text
    assert "|open>" in reply.text and "|ours>" in reply.text and "• 2 DMs: 2 answers" in reply.text
    assert "A conversation that you are not in: 1 answer" in reply.text
    for hidden in ("merger", BEN, CY, slack.dm(BEN)):
        assert hidden.lower() not in json.dumps(reply.blocks).lower()
    for channel in (GENERAL, slack.dm(BEN)):
        assert "Only a workspace admin" in (await command(world, "usage all", BEN, channel)).text

    slack.channels["COPEN"].kind = "group"
    assert "open" not in (await command(world, "usage all")).text


@pytest.mark.settings(model="first", models="second", prices="first=0/0.1")
async def test_the_command_line_gives_exact_amounts_and_leaves_an_unknown_one_empty(world, cli):  # noqa: F811
    await command(world, "set model second", channel=RANDOM)
    for channel in (GENERAL, GENERAL, GENERAL, RANDOM):
        await world.ask("hello", channel=channel)

    table = (await cli("usage")).output
    rows = {line.split()[0]: line for line in table.splitlines() if line}
    assert rows["first"].endswith(" $0.0000003") and rows["second"].endswith(" unknown")
    assert rows["Total"].endswith("$0.0000003 + unknown") and "The cost leaves out" in table

    as_csv = (await cli("usage", "--format=CSV", "--by=channel", "--by=model", "--since=7 days")).output
    found = [(r["channel"], r["model"], r["answers"], r["dollars"]) for r in csv.DictReader(as_csv.split())]
    assert found == [(GENERAL, "first", "3", "0.0000003"), (RANDOM, "second", "1", "")]
    document = json.loads((await cli("usage", "--format=json", "--channel", RANDOM)).output)
    assert (document["total"]["answers"], document["total"]["dollars"]) == (1, None)

    assert (
        "No usage from 2020-01-01" in (await cli("usage", "--since=2020-01-01", "--until=2020-02-01")).output
    )
    for bad, cause in (
        ("--since=1/2/26", "a date"),
        ("--since=2026", "a date"),
        ("--until=2020-01-01", "end"),
    ):
        result = await cli("usage", bad)
        assert result.exit_code == 1 and cause in result.output


async def test_doctor_names_each_price_and_fails_a_budget_that_cannot_be_kept(cli):  # noqa: F811
    async def cost(**variables):
        lines = (await cli("doctor", WIPEBOARD_TOOLS="none", **variables)).output.splitlines()
        return next(line for line in lines if line[6:16].strip() == "cost")

    line = await cost(WIPEBOARD_BUDGET="")
    assert line.startswith("ok") and "gpt-6-luna is unknown" in line and "WIPEBOARD_BUDGET is empty" in line
    line = await cost(WIPEBOARD_BUDGET="$5")
    assert line.startswith("FAIL") and "questions are declined" in line
    line = await cost(WIPEBOARD_BUDGET="$5", WIPEBOARD_PRICES="gpt-6-luna=1/2")
    assert line.startswith("ok") and "$1.00 in and $2.00 out" in line and "$5.00 a day" in line
