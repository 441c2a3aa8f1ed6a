"""`remember` and `summarize`: what they find, and that it is forgotten like anything else."""

import pytest

from playground.model import Call, Fail, Say
from tests.world import ADA, BEN, CY, GENERAL, RANDOM, marker


async def use(world, tool, text="please", *, arguments=None, **where):
    """Has the model call a tool and repeat its result. Returns the question and that result."""

    def script(request):
        if not request.tools:
            return "Summary: " + request.question
        return request.tool_results[0] if request.tool_results else Call(tool, arguments or {})

    world.model.script = script
    question = await world.ask(text, **where)
    world.model.script = None
    return question, world.model.requests[-1].tool_results[0]


@pytest.mark.settings(keep=2)
async def test_a_note_outlives_the_limit_but_not_its_source(world):
    secret = marker()
    quote = {"quote": f"“The door code is {secret}.”"}
    source, result = await use(
        world, "remember", f"Remember: the door  code is {secret}, ok?", arguments=quote
    )
    assert result.startswith("Noted")
    await world.ask("something else")
    await world.trim()
    await world.ask("door code?", user=CY)
    assert f"asked you to keep here:\nBen: the door  code is {secret}" in world.said[0][1]
    await world.ask("door code?", channel=RANDOM)
    assert secret not in world.prompt
    assert world.on_disk(secret)

    await world.delete(source)
    await world.ask("door code?", user=CY)
    assert secret not in world.prompt
    assert not world.on_disk(secret)


async def test_a_note_can_quote_someone_else_in_the_thread_and_goes_with_their_edit(world):
    secret = marker()
    root = await world.slack.post(ADA, GENERAL, f"ask <@{CY}> about {secret}")
    await use(world, "remember", "remember that", arguments={"quote": f"ask @Cy about {secret}"}, thread=root)
    await world.ask("who do I ask?", user=CY)
    assert f"Ada: ask @Cy about {secret}" in world.prompt
    await world.slack.edit(root, "never mind")
    await world.idle()
    assert not world.on_disk(secret)


@pytest.mark.parametrize("quote", ["Ben likes tea", "", "x" * 501])
async def test_a_note_is_never_the_models_own_wording(world, quote):
    _, result = await use(world, "remember", "I like tea " + "x" * 501, arguments={"quote": quote})
    assert not result.startswith("Noted")
    await world.ask("next", user=CY)
    assert "Notes kept" not in world.prompt


async def test_notes_are_capped(world, monkeypatch):
    monkeypatch.setattr("bot.turns.note_taking.MAX_NOTES", 1)
    await use(world, "remember", "one", arguments={"quote": "one"})
    _, result = await use(world, "remember", "two", arguments={"quote": "two"})
    assert "limit of 1 notes" in result


async def chatter(world, count, size=0):
    root = await world.slack.post(ADA, GENERAL, "topic", deliver=False)
    texts = [f"point-{number}. " + "x" * size for number in range(count)]
    return root, [await world.slack.post(CY, GENERAL, text, thread=root, deliver=False) for text in texts]


async def test_a_thread_summary_counts_links_and_is_forgotten_with_a_source(world):
    secret = marker()
    root, posts = await chatter(world, 110)
    await world.slack.edit(posts[0], secret, deliver=False)  # too old for the prompt's own background
    _, result = await use(world, "summarize", thread=root)
    assert secret not in world.model.requests[0].text
    assert result.startswith("Read 111 messages.")
    assert f"Cy: {secret}" in result
    assert f"[2] {world.slack.permalink(posts[0]).split('?')[0]}" in result
    assert world.on_disk(secret)
    await world.delete(posts[0])
    assert not world.on_disk(secret)


async def test_a_summary_skips_what_is_forgotten_and_never_reads_answers_back(world):
    secret, echo = marker(), marker()
    world.model.queue(Say(echo))
    question = await world.ask(secret)
    await world.slack.post(CY, GENERAL, "still here", thread=question)
    await world.slack.shortcut(BEN, question, "forget_message")
    await world.slack.until(lambda: world.slack.modal(BEN))
    await world.slack.submit(BEN)
    await world.idle()
    world.model.requests.clear()
    for scope in ("thread", "channel"):
        _, result = await use(world, "summarize", arguments={"scope": scope}, thread=question)
        assert "still here" in result and "1 forgotten" in result
    assert not any(secret in r.text or echo in r.text for r in world.model.requests)


async def test_a_channel_summary_covers_the_time_asked_and_says_what_it_could_not_read(world):
    now = float(world.slack.new_ts())
    await world.slack.post(ADA, GENERAL, "last week's news", ts=f"{now - 7 * 86400:.6f}")
    await chatter(world, 2)
    await chatter(world, 1)
    world.slack.fail("conversations.replies", "missing_scope")
    _, result = await use(world, "summarize", arguments={"scope": "channel", "hours": 48})
    assert result.startswith("Read 4 messages.")
    assert "point-1" in result and "last week" not in result
    assert "replies in 1 threads could not be read" in result


async def summarize_in_parts(world, root, part):
    def script(request):
        if request.tools:
            return "Done." if request.tool_results else Call("summarize")
        return part(request.question)

    world.model.script = script
    await world.ask("summarize", thread=root)
    parts = [request.question for request in world.model.requests if not request.tools]
    return parts, world.model.requests[-1].tool_results[0]


@pytest.mark.parametrize("limit", [{"prompt_tokens": 2000}, {}], ids=["known window", "overflow"])
async def test_a_long_thread_is_summarized_in_parts(stopped_world, limit):
    world = stopped_world
    await world.start(**limit)
    world.model.context_chars = 12_000
    root, _ = await chatter(world, 40, size=500)
    parts, result = await summarize_in_parts(world, root, lambda text: "A part.")
    assert len(parts) > 1 and result.count("A part.") == len(parts)
    assert all(sum(f"point-{number}." in part for part in parts) == 1 for number in range(40))


@pytest.mark.settings(prompt_tokens=2000)
async def test_a_failed_part_is_named(world):
    root, _ = await chatter(world, 20, size=500)
    _, result = await summarize_in_parts(
        world, root, lambda text: Fail() if "point-0." in text else "A part."
    )
    assert "The model failed on messages 1 to" in result and "A part." in result


async def test_a_failed_summary_is_an_error_and_replaces_no_history(world):
    question = await world.ask("an early question")
    _, result = await summarize_in_parts(world, question, lambda text: Fail())
    assert result.startswith("There is no summary.")
    world.model.script = None
    await world.ask("next", thread=question)
    assert "an early question" in world.prompt
