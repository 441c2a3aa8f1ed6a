"""What `chart` makes of given values. The local Slack checks the block's limits."""

import jsonschema

from tests.sending.extras import result_of
from tests.test_manifest import needs_reference, reference


async def posted(world, labels, values, **more):
    """What the model is told, and the blocks."""
    told = await result_of(world, "chart", **{"title": "Sales", "labels": labels, "values": values, **more})
    return told, world.slack.calls_to("chat.postMessage")[-1].args["blocks"]


def cells(blocks):
    [table] = [block for block in blocks if block["type"] == "table"]
    return [[cell["text"] for cell in row] for row in table["rows"]]


async def test_each_kind_is_drawn_with_its_values(world):
    for kind in ("bar", "line", "area", "pie"):
        told, [block] = await posted(world, ["North", ""], [3, 4.5], kind=kind)
        chart = block["chart"]
        points = chart["segments"] if kind == "pie" else chart["series"][0]["data"]
        assert points == [{"label": "North", "value": 3}, {"label": "(empty)", "value": 4.5}]
        assert (block["title"], chart["type"]) == ("Sales", kind) and f"The {kind} chart is in" in told


async def test_labels_may_be_numbers(world):
    told = await result_of(world, "chart", title="Sales", labels=[2025, 2026], values=[3, 4])
    assert "The bar chart is in" in told
    [block] = world.slack.calls_to("chat.postMessage")[-1].args["blocks"]
    assert block["chart"]["axis_config"]["categories"] == ["2025", "2026"]


async def test_long_labels_are_cut_so_that_they_still_differ(world):
    labels = ["Customer support, north", "Customer support, northeast", "🎉" * 30]
    _, [block] = await posted(world, labels, [1, 2, -3], title="t" * 80)
    assert block["title"] == "t" * 49 + "…"
    assert block["chart"]["axis_config"]["categories"][:2] == ["Customer s…rt, north", "Customer s…northeast"]


async def test_what_cannot_be_drawn_is_a_table(world):
    many = [f"row {number}" for number in range(150)]
    for labels, values, kind, why in [
        (many[:21], [1] * 21, "bar", "holds 20 rows, and there are 21"),
        (many[:13], [1] * 13, "pie", "holds 12 rows"),
        (["a", "b"], [1, -1], "pie", "above zero"),
        (["a", "a"], [1, 2], "line", "two are alike"),
    ]:
        told, blocks = await posted(world, labels, values, kind=kind)
        assert why in told and cells(blocks)[1:] == [
            [*map(str, row)] for row in zip(labels, values, strict=True)
        ]
    assert not [call for call in world.slack.calls if call.error]

    for labels, shown in [(many, 99), ([label.ljust(200, "x") for label in many], 49)]:
        told, blocks = await posted(world, labels, [1] * 150)
        assert len(cells(blocks)) == 1 + shown and f"{shown} of the 150 rows" in told
        assert blocks[-1]["elements"][0]["text"] == f"The first {shown} of 150 rows."

    world.slack.fail("chat.postMessage", "invalid_blocks")
    told, blocks = await posted(world, ["a"], [0.1])
    assert "Slack refused the chart" in told and cells(blocks)[1] == ["a", "0.1"]
    world.slack.fail("chat.postMessage", "invalid_blocks", times=2)
    assert "Give the figures in your answer" in (await posted(world, ["a"], [1]))[0]
    assert "as many `values`" in (await posted(world, ["a"], [1, 2]))[0]


async def test_labels_and_titles_stay_text(world):
    words = ["<!channel>", "@here", "<@UADA>", "https://example.com/x"]
    for labels in (words, words * 2):
        await posted(world, labels, [1] * len(labels), title=" ".join(words))
        assert "<" not in world.slack.calls_to("chat.postMessage")[-1].args["text"]
    assert world.slack.pings == world.slack.unfurled == []


@needs_reference
async def test_the_blocks_agree_with_slack_s_schema(world):
    definitions = reference("block-kit/block-kit.schema.json")["definitions"]
    for kind, values, name in [
        ("bar", [1], "DataVisualization"),
        ("pie", [1], "DataVisualization"),
        ("pie", [0], "Table"),
    ]:
        _, blocks = await posted(world, ["a"], values, kind=kind)
        jsonschema.validate(blocks[-1], {"$ref": f"#/definitions/{name}Block", "definitions": definitions})
