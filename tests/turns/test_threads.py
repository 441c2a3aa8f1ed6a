"""In a channel each thread is a conversation of its own, which reads next to nothing of the others."""

import asyncio

import pytest

from playground.model import Say
from tests.acting import command
from tests.world import ADA, BEN, CY, RANDOM, marker


async def test_a_new_thread_gets_the_askers_last_three_questions_and_nothing_else(world):
    world.model.script = lambda request: f"answer to {request.question.split()[-1]}"
    for number in range(9):
        await world.ask(f"q{number}", user=ADA if number % 2 else BEN)
    await world.ask("q9", channel=RANDOM)
    await world.ask("last")
    assert [n for n in range(10) if f": q{n}" in world.prompt] == [4, 6, 8]
    assert "answer to" not in world.prompt


@pytest.mark.socket_only
async def test_follow_ups_and_older_questions_stay_in_their_threads(world):
    root = await world.ask("from this morning")
    world.slack.clock_offset += 29 * 60
    await world.ask("a follow-up", thread=root)
    await world.ask("first")
    assert "this morning" in world.prompt and "a follow-up" not in world.prompt
    world.slack.clock_offset += 2 * 60
    await world.ask("second")
    assert "this morning" not in world.prompt and "first" in world.prompt


async def test_a_thread_never_gets_questions_that_were_asked_after_it_began(world):
    await world.ask("My name is Teddy")
    root = await world.ask("What is my name?")
    await world.ask("unrelated")
    await world.ask("Are you sure?", thread=root)
    assert "Teddy" in world.prompt and "unrelated" not in world.prompt


async def test_a_question_that_is_still_being_answered_is_read_and_can_be_forgotten(world):
    secret, hold = marker(), asyncio.Event()
    world.model.queue(Say("Hello.", hold=hold), Say(secret[::-1]))
    first = await world.mention(f"My name is {secret}")
    await world.model.until(lambda: world.model.active)
    second = await world.mention("What is my name?")
    await world.slack.until(lambda: [r for r in world.slack.replies(second) if not r.streaming])
    assert secret in world.prompt
    await world.delete(first)
    assert not world.on_disk(secret) and not world.on_disk(secret[::-1])


async def test_deleting_one_of_24_unrelated_questions_erases_at_most_four_answers(world):
    asked = [await world.ask(f"question {n}", user=(ADA, BEN, CY)[n % 3]) for n in range(24)]
    await world.delete(asked[0])
    assert "of 20 messages" in (await command(world, "history type:ai")).text
