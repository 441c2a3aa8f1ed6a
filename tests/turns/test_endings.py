"""However a turn ends, the asker is told, what people saw stays in memory, and its tokens are counted."""

import asyncio
import re

import pytest

from playground.model import Call, Fail, Say
from tests.acting import command, confirmed, forget_by_shortcut
from tests.turns.test_deliver import half_written
from tests.world import ADA, BEN, CY, GENERAL, marker


async def tokens_today(world):
    return int(
        re.search(r"Today: \d+ answers?, ([\d,]+) token", (await command(world, "usage")).text)[1].replace(
            ",", ""
        )
    )


@pytest.mark.parametrize("erasure", ["forget all", "the question", "the reply"])
async def test_an_admins_erasure_of_a_running_answer_leaves_one_sentence(world, erasure):
    question, _ = await half_written(world, secret := marker())
    if erasure == "forget all":
        await world.mention("queued", thread=question)
        await confirmed(world, "forget all")
    else:
        await forget_by_shortcut(
            world, question if erasure == "the question" else world.slack.replies(question)[0], ADA
        )
    await world.idle()
    answers = world.answers(question)
    assert len(answers) == (2 if erasure == "forget all" else 1) and all("erased" in text for text in answers)
    assert world.on_disk(secret) == (erasure == "the reply") and len(world.model.requests) == 1


async def test_askers_are_not_told_of_their_own_erasure(world):
    question, _ = await half_written(world)
    await confirmed(world, "forget me", BEN)
    await world.idle()
    assert world.answers(question) == []


@pytest.mark.parametrize("stage", ["downloading", "answering"])
async def test_a_stopped_question_keeps_its_file(world, stage):
    file = await world.slack.upload("plan.txt", (secret := marker()).encode())
    download = world.slack.hold("download", times=int(stage == "downloading"))
    if stage == "answering":
        world.model.queue(Say("Never.", hold=asyncio.Event()))
    question = await world.mention("read this", files=[file])
    await (download.arrived() if stage == "downloading" else world.model.until(lambda: world.model.active))
    await world.slack.stop(BEN, GENERAL, question)
    await world.idle()
    await world.ask("go on", thread=question)
    assert secret in world.prompt and world.answers(question) == ["_Stopped._", "OK."]


@pytest.mark.parametrize("ending", ["stop", "cut off"])
async def test_the_words_on_screen_stay_in_memory_and_their_tokens_are_counted(world, ending):
    broken = Say("Second step and more.", hold=asyncio.Event(), hold_after=2)
    world.model.queue(
        Call("calculate", {"expression": "6*7"}, text="First step.", usage=False),
        broken if ending == "stop" else Say("Second step", finish_reason=None, usage=False),
    )
    question = await world.mention("count")
    await world.slack.until(lambda: "Second step" in "".join(world.answers(question)))
    if ending == "stop":
        await world.slack.stop(BEN, GENERAL, question)
    await world.idle()
    assert await tokens_today(world) > 1.5 * len(world.model.requests[0].text) / 4
    await world.ask("go on", thread=question)
    said = [text for _, text in world.said]
    assert said == ["Ben: count", "First step.", "42", "Second step", "Ben: go on"]


async def test_an_evicted_answer_is_paid_for(world):
    question, _ = await half_written(world)
    await world.delete(question)
    assert await tokens_today(world) > 0


async def test_a_notice_stands_outside_the_code_block_that_the_model_left_open(world):
    world.model.queue(Say("Here:\n```python\nprint(1)", finish_reason=None))
    [answer] = world.answers(await world.ask("code"))
    assert re.fullmatch(r"Here:\n```python\nprint\(1\)\n```\n\nThe model's answer broke off.*", answer)


@pytest.mark.parametrize("notice", ["too many questions", "model failure", "stopped", "guest"])
async def test_deleting_a_notice_erases_nothing(stopped_world, notice):
    world = stopped_world
    world.slack.add_user("UGUEST", "Gus", is_restricted=True)
    await world.start(questions_per_minute=1 if notice == "too many questions" else 20, allow_guests=False)
    root = await world.ask("hello")
    world.model.queue(
        *{"model failure": [Fail()], "stopped": [Say("No.", hold=asyncio.Event())]}.get(notice, [])
    )
    refused = await world.mention("again", user="UGUEST" if notice == "guest" else BEN, thread=root)
    if notice == "stopped":
        await world.model.until(lambda: world.model.active)
        await world.slack.stop(BEN, GENERAL, root)
    await world.idle()
    world.model.queue(kept := marker())
    await world.ask("and you?", user=CY, thread=root)
    await world.delete(world.slack.replies(root)[1])
    if notice in ("too many questions", "guest"):  # nothing has read these questions either
        await world.delete(refused)
    await world.ask("so?", user=ADA, thread=root)
    assert kept in world.prompt and "erased.]" not in world.prompt


@pytest.mark.settings(allow_guests=False, admins=("UGUEST",))
async def test_a_guest_whom_the_operator_names_as_admin_may_both_ask_and_read(world):
    world.slack.add_user("UGUEST", "Gus", is_restricted=True)
    assert world.answers(await world.ask("hello", user="UGUEST")) == ["OK."]
    assert "hello" in (await command(world, "history", "UGUEST")).text
