"""The playground's stand-in, between the real bot and the local Slack."""

from dataclasses import replace

from playground.model.standin import stand_in
from tests.files.opening import PNG, text_file
from tests.world import CY, GENERAL


async def test_it_opens_the_file_above_in_a_thread_or_in_the_channel(stopped_world):
    world, slack = stopped_world, stopped_world.slack
    world.model.script = lambda request: replace(stand_in(request), delay=0, words_per_second=None)
    await world.start(vision=True)

    async def answer(text, **where):
        return world.answers(await world.ask(text, **where))[-1]

    assert await answer("what does the file above say?") == "I see no file above."
    plan = await slack.post(CY, GENERAL, "", files=[await text_file(world, "plan.txt", "Ship it\n" * 2000)])
    opened = "I opened **plan.txt** (part {} of 2). It begins:\n\n> Ship it"
    assert (await answer("what does the file above say?")).startswith(opened.format(1))
    assert (await answer("What's in the file?", thread=plan)).startswith(opened.format(1))
    assert (await answer("open part 2 of plan.txt")).startswith(opened.format(2))
    assert await answer("open other.txt") == "I see no such file here."

    await slack.post(CY, GENERAL, "", plan, files=[await slack.upload("a.png", PNG, "image/png")])
    assert (await answer("what does the picture above show?", thread=plan)).startswith(
        "I was shown **a.png**"
    )
    await slack.post(CY, GENERAL, "", plan, files=[await text_file(world, "empty.txt", "")])
    assert (await answer("read the file", thread=plan)).endswith(": it is empty.")
