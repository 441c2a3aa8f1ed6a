"""A confirmation erases no more than it showed, erases once, and reaches up to the press."""

import asyncio
import json
import time

import pytest

from playground.model import Say
from storage.tables import audit
from tests.acting import (
    asks,
    command,
    confirm,
    next_receipt,
    open_dialog,
    open_home_dialog,
    press,
    receipts,
)
from tests.world import ADA, BEN, CY, GENERAL, RANDOM, marker


async def erasures(world):
    await world.idle()
    return await world.bot.store.read(audit.newest, GENERAL, 9)


async def test_a_button_that_would_now_erase_more_asks_again(world):
    secret = marker()
    question = await world.ask(secret)
    card = await command(world, "forget last:2")
    assert "*1 question and 1 answer*" in card.text
    for text in ("and?", "so?"):
        await world.ask(text, user=CY, thread=question)

    await press(world, card, "confirm")
    assert "erased nothing" in card.text and "*1 question and 3 answers*" in card.text
    assert await erasures(world) == [] and world.on_disk(secret)
    assert (await confirm(world, card)).text.startswith("Erased 1 question and 3 answers.")
    assert not world.on_disk(secret)


async def test_a_limit_that_would_now_trim_more_is_not_set(world):
    await world.ask("one")
    card = await command(world, "keep 1")
    await world.ask("two")
    assert asks(await press(world, card, "confirm"))
    assert "newest 200 messages" in (await command(world, "keep")).text


async def test_a_button_that_would_now_erase_less_erases(world):
    first = await world.ask("one", channel=RANDOM)
    await world.ask("two")
    card = await command(world, "forget me", BEN)
    await world.delete(first)
    assert (await confirm(world, card)).text.startswith("Erased 1 question and 1 answer.")


async def being_answered(world, **where):
    """Asks a question, and returns the event that lets the model finish its answer."""
    finish, seen = asyncio.Event(), len(world.model.requests)
    world.model.queue(Say("Done.", hold=finish))
    await world.mention("take your time", **where)
    await world.model.until(lambda: world.model.requests[seen:])
    return finish


async def test_an_answer_that_merely_finished_is_no_reason_to_ask_again(world):
    finish = await being_answered(world)
    card = await command(world, "forget me", BEN)
    assert "*1 question*" in card.text
    finish.set()
    await world.idle()
    assert (await confirm(world, card)).text.startswith("Erased 1 question and 1 answer.")


async def test_an_unfinished_answer_does_not_cover_for_a_new_one(world):
    question = await world.ask("one")
    finish = await being_answered(world, channel=RANDOM)
    card = await command(world, "forget me", BEN)
    await world.mention("and?", user=CY, thread=question)

    async def is_stored():
        return "2 questions and 2 answers" in (await command(world, "status")).text

    await world.slack.until(is_stored)
    assert asks(await press(world, card, "confirm"))
    finish.set()


async def test_a_second_press_erases_nothing_even_after_a_restart(world):
    await world.ask("one")
    card = await command(world, "forget all")
    pressed = await world.slack.click(ADA, card, "confirm")
    await next_receipt(world, ADA, 0)
    await world.idle()
    await world.restart()
    later = marker()
    await world.ask(later)

    assert (await world.slack.send_envelope("interactive", pressed.payload)).acked
    assert len(await erasures(world)) == len(receipts(world, ADA)) == 1 and world.on_disk(later)


async def test_a_dialog_that_is_submitted_twice_gives_one_receipt(world):
    await open_dialog(world, await world.ask("one"))
    submitted = await world.slack.submit(BEN)
    assert (await world.slack.send_envelope("interactive", submitted.payload)).acked
    assert len(await erasures(world)) == len(receipts(world, BEN)) == 1


@pytest.mark.parametrize("opened_from", ["forget_message", "forget_thread", "home"])
async def test_a_dialog_that_would_now_erase_more_asks_again(world, opened_from):
    secret = marker()
    question = await world.ask(secret)
    if opened_from == "home":
        dialog = await open_home_dialog(world)
    else:
        dialog = await open_dialog(world, question, shortcut=opened_from)
    await world.ask("and?", thread=question)

    await world.slack.submit(BEN)
    assert world.slack.modal(BEN) and "erased nothing" in dialog.text and " and 2 answers*" in dialog.text
    assert await erasures(world) == [] and world.on_disk(secret)
    await world.slack.submit(BEN)
    assert " and 2 answers." in (await next_receipt(world, BEN, 0)).text and not world.on_disk(secret)


async def test_only_the_chosen_rule_is_compared_and_the_choices_outlast_asking_again(world):
    secret, unrelated = marker(), marker()
    question = await world.ask(secret)
    await open_dialog(world, question, ADA)
    world.model.queue(Say(f"It is {secret}"))
    await world.ask("what is it?", user=CY, thread=question)
    await world.slack.submit(ADA, {"rule": "narrow", "withdraw": True})
    assert "2 replies at most" in world.slack.modal(ADA).text

    world.model.queue(Say(unrelated))
    await world.ask("and the time?", user=CY, thread=question)
    await world.slack.submit(ADA)
    assert (await next_receipt(world, ADA, 0)).text.startswith("Erased 1 question and 2 answers.")
    assert world.answers(question) == [unrelated] and world.on_disk(unrelated)


async def test_a_button_from_before_buttons_held_counts_still_erases(world):
    await world.ask("one")
    card = await command(world, "forget all")
    await world.ask("two")
    released = {"removal": {"kind": "all"}, "shown_at": time.time()}
    card.blocks[-1]["elements"][0]["value"] = json.dumps(released)
    assert (await confirm(world, card)).text.startswith("Erased 2 questions and 2 answers.")


@pytest.mark.parametrize("opened_from", ["shortcut", "home"])
async def test_a_dialog_from_before_dialogs_held_counts_still_erases(world, opened_from):
    question = await world.ask("one")
    if opened_from == "home":
        dialog, released = await open_home_dialog(world), ""
    else:
        subject = {"scope": "thread", "channel": GENERAL, "ts": question.ts, "root": question.ts}
        dialog, released = await open_dialog(world, question), json.dumps(subject | {"author": BEN})
    dialog.body["private_metadata"] = released
    await world.ask("two", thread=question)
    await world.slack.submit(BEN)
    assert (await next_receipt(world, BEN, 0)).text.startswith("Erased 2 questions and 2 answers.")
