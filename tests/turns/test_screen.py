"""In a DM, "this channel" is the one on the person's screen."""

from playground.model import Call
from tests.world import ADA, BEN, GENERAL, RANDOM, marker

CALLS = [
    Call("read_slack", {}),
    Call("summarize", {"scope": "channel"}),
    Call("search_slack", {"query": "kiwi", "channel": "this channel"}),
]


async def shown_by(world, call, channel=None):
    """All that the turn's requests held."""
    seen = len(world.model.requests)
    world.model.queue(call)
    await world.ask("what about this channel?", channel=channel or world.slack.dm(BEN))
    return "\n".join(request.text for request in world.model.requests[seen:])


async def test_each_tool_takes_the_channel_on_screen_and_only_in_a_dm(world):
    slack, elsewhere = world.slack, marker()
    await slack.post(ADA, GENERAL, f"kiwi {elsewhere}")
    await slack.look_at(BEN, RANDOM)
    for call in CALLS:
        post = await slack.post(ADA, RANDOM, f"kiwi {marker()}")
        shown = await shown_by(world, call)
        assert "Ben has #random open" in shown and post.text in shown and elsewhere not in shown

    await slack.look_at(BEN, post)
    assert f"at {slack.permalink(post)}" in await shown_by(world, Call("read_slack", {"channel": "this DM"}))
    assert "from this DM" in world.model.requests[-1].tool_results[0]
    shown = await shown_by(world, CALLS[0], GENERAL)
    assert elsewhere in shown and "#random" not in shown
    await slack.look_at(BEN, None)
    assert "Ben has" not in await shown_by(world, CALLS[0])
    assert "from this DM" in world.model.requests[-1].tool_results[0]


async def test_a_channel_that_the_rule_forbids_is_neither_named_nor_read(world):
    slack, secret = world.slack, marker()
    closed = [
        slack.add_channel("GOTHERS", "layoffs", [ADA], "group"),
        slack.add_channel("CNOBOT", "layoffs-too", [ADA, BEN], with_bot=False),
        slack.add_channel("GFEW", "layoffs-dm", [ADA, BEN], "mpim"),
    ]
    for channel, call in zip(closed, CALLS, strict=True):
        await slack.post(ADA, channel, f"kiwi {secret}")
        await slack.look_at(BEN, channel)
        shown = await shown_by(world, call)
        assert not any(word in shown for word in (secret, "layoffs", channel, "Ben has"))
        assert "cannot be read from here" in world.model.requests[-1].tool_results[0]


async def test_a_new_answer_means_the_same_channel_after_a_restart(world):
    slack = world.slack
    await slack.look_at(BEN, RANDOM)
    question = await world.ask("what is this channel for?", channel=slack.dm(BEN))
    await slack.look_at(BEN, GENERAL)
    await world.restart()
    await slack.click(BEN, slack.replies(question)[-1], "regenerate")
    await world.idle()
    assert len(world.model.requests) == 2 and "Ben has #random open" in world.prompt


async def test_a_context_of_any_shape_leaves_the_question_answered(world):
    slack = world.slack
    channel = {"type": "slack#/types/channel_id", "value": RANDOM}
    odd = [None, {"type": "slack#/types/canvas_id", "value": "F1"}, {"type": "slack#/types/message_context"}]
    for entities, is_named in (([*odd, channel], True), ([channel | {"value": "a b"}], False), ("x", False)):
        slack.screens[BEN] = entities
        assert world.answers(await world.ask("hello", channel=slack.dm(BEN)))
        assert ("Ben has #random open" in world.prompt) == is_named
