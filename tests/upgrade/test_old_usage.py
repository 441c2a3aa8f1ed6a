"""Usage from before it had a model or a price."""

import json

from tests.acting import command
from tests.world import GENERAL


async def test_old_usage_is_whole_and_its_cost_is_unknown(old, world):
    result = await old.cli("usage", "--since=2020-01-01", "--channel", GENERAL, "--format=json")
    [row] = json.loads(result.stdout)["rows"]
    assert (row["model"], row["dollars"]) == ("unknown", None)
    assert row["unpriced_tokens"] == row["input_tokens"] + row["output_tokens"]
    was = "{answers} answers, {unpriced_tokens:,} tokens ({input_tokens:,} in, {output_tokens:,} out)"
    assert was.format(**row) in old.facts["usage"]

    await old.start(budget="1k")
    assert "of 5,000,000 tokens used" in (await command(world, "usage")).text
