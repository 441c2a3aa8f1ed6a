"""What `open_file` has read goes with the file, and with the message that showed it."""

import asyncio

import pytest

from playground.model import Call
from tests.acting import forget_by_shortcut
from tests.files.opening import calls, opened, text_file
from tests.forgetting.leaks import assert_forgotten, disguised, is_stored, leak
from tests.world import ADA, BEN, CY, GENERAL, RANDOM, marker


async def read_in_a_thread(world, way):
    """Returns a secret that an answer has repeated, its file, that file's message, and the thread."""
    slack, secret = world.slack, marker()
    file = await text_file(world, f"{secret}.txt", f"The key is {secret}")
    root = await slack.post(BEN, GENERAL, "a thread")
    steps, more = [calls(file.id)], {}
    if way == "posted":
        post = await slack.post(CY, GENERAL, "here you are", root, files=[file])
    else:
        post = await slack.post(CY, RANDOM, "here you are", files=[file])
    if way == "forwarded":
        await slack.forward(ADA, post, GENERAL, "", root)
    elif way == "forwarded with the question":
        steps, more = [], {"attachments": [slack.copy_of(post)]}
    elif way == "another channel":
        steps.insert(0, Call("read_slack", {"channel": "random"}))
    world.model.script = leak
    world.model.queue(*steps)
    await world.ask("what does it say?", thread=root, **more)
    assert f"The key is {secret}" in world.prompt and world.on_disk(disguised(secret))
    return secret, file, post, root


WAYS = ["posted", "forwarded", "forwarded with the question", "another channel"]
SLOW = [pytest.param(how, marks=pytest.mark.long) for how in ("file", "message", "message while down")]


@pytest.mark.parametrize("how", ["forget", "file while down", *SLOW])
async def test_an_opened_file_goes_with_what_came_from_it(world, down, how):
    cases = [await read_in_a_thread(world, way) for way in WAYS]

    async def remove(**sending):
        for _, file, post, _ in cases:
            if how == "forget":
                await forget_by_shortcut(world, post, CY)
            elif how.startswith("file"):
                await world.slack.delete_file(file, **sending)
            else:
                await world.slack.delete(post, **sending)

    if how.endswith("down"):
        async with down():
            await remove(deliver=False)
        for secret, _, _, root in cases:
            await world.ask("still there?", thread=root)
            assert secret not in world.prompt
    else:
        await remove()
    await world.idle()
    for secret, file, _, root in cases:
        await assert_forgotten(world, secret, thread=root)
        assert "The key" not in (await opened(world, file.id, thread=root))[0]


async def test_a_narrow_forget_takes_the_answers_that_opened_or_quote_the_posts_file(world):
    secret, cell, unrelated = marker(), marker(), marker()
    files = [await text_file(world, "a.txt", secret), await text_file(world, "b.csv", f"k,v\n{cell},1\nb,2")]
    root = await world.slack.post(CY, GENERAL, "the numbers", files=files)
    await opened(world, "a.txt", thread=root)
    world.model.queue(Call("query_table", {"sql": "SELECT * FROM b"}), "Two keys.")
    await world.ask("which keys?", thread=root)
    assert cell in world.prompt
    world.model.queue(f"It said {secret}.", unrelated)
    for question in ("once more?", "something else"):
        await world.ask(question, thread=root)
    await forget_by_shortcut(world, root, CY, rule="narrow")
    await assert_forgotten(world, secret, thread=root)
    assert unrelated in world.prompt and not world.on_disk(cell)
    assert "shows no file" in (await opened(world, "a.txt", thread=root))[0]


async def test_a_deletion_during_the_download_or_the_answer_restarts_the_turn_without_the_file(world):
    for moment in ("download", "answer"):
        secret, release, before = marker(), asyncio.Event(), len(world.model.requests)
        file = await text_file(world, "a.txt", secret)
        root = await world.slack.post(CY, GENERAL, "look", files=[file])

        async def script(request, release=release):
            if "a.txt" in request.text and not request.tool_results:
                return calls("a.txt")
            if request.tool_results:
                await release.wait()
            return leak(request)

        world.model.script = script
        with world.slack.hold("download", when="after") as hold:
            await world.mention("what does it say?", thread=root)
            await hold.arrived()
            if moment == "download":
                await world.slack.delete_file(file)
        if moment == "answer":
            await world.model.until(lambda: world.model.requests[-1].tool_results)
            await world.slack.delete_file(file)
        release.set()
        await world.idle()
        assert len(world.answers(root)) == 1 and disguised(secret) not in world.answers(root)[0]
        assert not is_stored(world, secret)
        assert any(secret in r.text for r in world.model.requests[before:]) == (moment == "answer")


async def test_a_file_shared_again_is_looked_for_in_the_post_that_is_left(world, down):
    secret = marker()
    file = await text_file(world, "a.txt", secret)
    root = await world.slack.post(BEN, GENERAL, "a thread")
    first = await world.slack.post(CY, GENERAL, "first", root, files=[file])
    await world.ask("hello", thread=root)
    await forget_by_shortcut(world, first, CY)
    again = await world.slack.post(ADA, GENERAL, "again", root, files=[file])
    assert secret in (await opened(world, "a.txt", thread=root))[0]
    async with down():
        await world.slack.delete_file(file, deliver=False)
    await world.ask("and?", thread=again)
    assert secret not in world.prompt


@pytest.mark.parametrize("found_by", ["the event", "the next question"])
async def test_what_is_edited_out_of_an_opened_canvas_is_forgotten(world, found_by):
    slack, secret, unrelated = world.slack, marker(), marker()
    if found_by != "the event":
        slack.subscribed.remove("file_change")
    canvas = slack.add_canvas("Plan", f"<p>The key is {secret}</p>")
    root = await slack.post(CY, GENERAL, "", files=[canvas])
    await opened(world, "plan", thread=root)
    await slack.edit_canvas(canvas, f"<p>The key is {secret}</p><p>Ship on Friday</p>")
    world.model.queue(unrelated)
    await world.ask("something else", thread=root)
    assert secret in world.prompt

    await slack.edit_canvas(canvas, "<p>Ship on Friday</p>")
    await world.idle()
    assert world.on_disk(secret) == (found_by == "the next question")
    await world.ask("and now?", thread=root)
    assert secret not in world.prompt and not world.on_disk(secret) and unrelated in world.prompt


async def test_a_copy_that_is_taken_off_its_question_takes_its_file_along(world):
    secret = marker()
    post = await world.slack.post(CY, RANDOM, "here", files=[await text_file(world, "a.txt", secret)])
    question = await world.ask("read this", attachments=[world.slack.copy_of(post)])
    assert world.on_disk(secret)
    await world.slack.remove_previews(question)
    await world.idle()
    await assert_forgotten(world, secret, thread=question)
