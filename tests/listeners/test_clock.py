"""A forget reaches up to its confirmation by Slack's clock, however wrong ours is."""

import time

import pytest

from tests.acting import confirmed, next_receipt, open_dialog, open_home_dialog
from tests.world import BEN, CY, GENERAL, marker

WAYS = pytest.mark.parametrize("way", ["command", "home", "shortcut"])


def run_our_clock_ahead(world, monkeypatch, seconds):
    new_ts = world.slack.new_ts
    monkeypatch.setattr(world.slack, "new_ts", lambda: f"{float(new_ts()) - seconds:.6f}")


async def open_a_dialog(world, way, question):
    await (open_home_dialog(world) if way == "home" else open_dialog(world, question, BEN, "forget_thread"))


async def submit(world):
    await world.slack.submit(BEN)
    await next_receipt(world, BEN, 0)


async def forget(world, way, question):
    if way == "command":
        await confirmed(world, "forget me", BEN)
    else:
        await open_a_dialog(world, way, question)
        await submit(world)


async def post_an_aside(world, question):
    secret = marker()
    await world.slack.post(BEN, GENERAL, f"<@{CY}> {secret}", thread=question)
    await world.idle()
    return secret


async def next_prompt(world, question):
    await world.ask("what did he say?", user=CY, thread=question)
    assert "what did he say?" in world.prompt
    return world.prompt


@WAYS
async def test_with_a_fast_clock_the_next_question_is_answered(world, monkeypatch, way):
    with monkeypatch.context() as patch:
        run_our_clock_ahead(world, patch, 120)
        question = await world.ask("one")
        await forget(world, way, question)
        await world.ask("two", thread=question)
        assert len(world.answers(question)) == 2
    await world.ask("three", thread=question)
    assert len(world.answers(question)) == 3


@WAYS
async def test_with_a_slow_clock_a_post_from_just_before_is_forgotten(world, monkeypatch, way):
    run_our_clock_ahead(world, monkeypatch, -120)
    question = await world.ask("one")
    secret = await post_an_aside(world, question)
    await forget(world, way, question)
    assert secret not in await next_prompt(world, question)


@pytest.mark.parametrize("way", ["home", "shortcut"])
async def test_a_post_from_while_the_dialog_was_open_is_forgotten(world, monkeypatch, way):
    question = await world.ask("one")
    await open_a_dialog(world, way, question)
    run_our_clock_ahead(world, monkeypatch, -30)
    secret = await post_an_aside(world, question)

    # By both clocks, a minute has now passed since the dialog opened.
    run_our_clock_ahead(world, monkeypatch, -30)
    monkeypatch.setattr("handlers.listeners.clock.time", lambda: time.time() + 60)
    await submit(world)
    assert secret not in await next_prompt(world, question)
