"""A tool that changes something waits for a person."""

import asyncio
import re

import pytest

from playground.model import Call, Fail, Say
from storage.tables import inbox
from tests.acting import command
from tests.world import ADA, BEN, CY, GENERAL, RANDOM, marker

pytestmark = pytest.mark.usefixtures("deploys")


async def request(world, target="prod", text="ship it", **more):
    world.model.queue(Call("deploy", {"target": target}, **more))
    question = await world.ask(text)
    return question, world.slack.replies(question)[-1]


async def press(world, user, card, button):
    await world.slack.click(user, card, button)
    await world.idle()


def has_buttons(card):
    return any(block["type"] == "actions" for block in card.blocks)


@pytest.mark.parametrize(("user", "may"), [(BEN, True), (ADA, True), (CY, False)])
async def test_only_the_asker_or_an_admin_may_approve(world, deploys, user, may):
    question, card = await request(world, text="ship it", also=[Call("calculate", {"expression": "1+1"})])
    assert '"target": "prod"' in card.text and deploys == []
    expiry = float(re.search(r"expires <!date\^(\d+)", card.text)[1])
    assert expiry - float(card.ts) == pytest.approx(3600, abs=60)
    await press(world, user, card, "approve")
    if may:
        assert deploys == ["prod"]
        assert world.model.requests[-1].tool_results == ["deployed prod", "2"]
        assert world.answers(question) == [f"Approved by <@{user}>: `deploy`.", "OK."]
    else:
        await world.slack.until(lambda: world.slack.privates(user))
        assert deploys == [] and has_buttons(card)


async def test_a_denied_call_is_not_run_and_the_model_is_told(world, deploys):
    question, card = await request(world, also=[Call("a_name_made_of_memory", {})])
    await press(world, BEN, card, "deny")
    assert "Today: 1 answer," in (await command(world, "usage")).text
    assert deploys == []
    assert "denied" in world.model.requests[-1].tool_results[0]
    assert world.answers(question) == [f"Denied by <@{BEN}>: `deploy`. Nothing on this card was run.", "OK."]


async def test_a_double_click_after_a_restart_runs_once(world, deploys):
    _, card = await request(world)
    await world.restart()
    await asyncio.gather(*(world.slack.click(user, card, "approve") for user in (BEN, BEN, ADA)))
    await world.idle()
    assert deploys == ["prod"]


@pytest.mark.parametrize("restarts_again", [False, True])
async def test_a_card_that_is_decided_while_a_restart_replaces_it_says_so(world, deploys, restarts_again):
    slack = world.slack
    world.model.queue(Call("deploy", {"target": "prod"}))
    with slack.hold("chat.postMessage", "after", times=1) as posting:
        question = await world.mention("ship it")
        await posting.arrived()
        await world.stop()
    [card] = slack.replies(question)

    async def card_is_updated():
        return await world.bot.store.read(inbox.oldest, "card") is None

    with slack.hold("conversations.replies") as tidying:
        await world.start()
        await tidying.arrived()
        await slack.click(BEN, card, "approve")
        await slack.until(card_is_updated)
        if restarts_again:
            await world.restart()
    await world.idle()
    assert deploys == ["prod"]
    assert world.answers(question) == [f"Approved by <@{BEN}>: `deploy`.", "OK."]


async def test_one_approval_covers_one_call(world, deploys):
    question, card = await request(world)
    world.model.queue(Call("deploy", {"target": "everything"}, text="And now the rest."))
    await press(world, BEN, card, "approve")
    second = world.slack.replies(question)[-1]
    assert deploys == ["prod"] and "everything" in second.text
    await press(world, BEN, second, "approve")
    assert deploys == ["prod", "everything"]


async def test_a_new_question_is_answered_at_once_and_cancels_the_request(world, deploys):
    question, card = await request(world)
    with world.slack.hold("chat.update") as hold:  # so that the card still has its buttons
        await world.mention("never mind", thread=question)
        await hold.arrived()
        await world.slack.click(BEN, card, "approve")
    await world.idle()
    assert deploys == []
    assert world.answers(question) == [
        "Cancelled, because a new question came first. Nothing on this card was run.",
        "OK.",
    ]


@pytest.mark.parametrize("cause", ["delete", "edit", "trim"])
async def test_a_change_to_memory_cancels_the_request_and_clears_the_card(world, deploys, cause):
    secret = marker()
    question, card = await request(world, secret, text=f"ship {secret}")
    assert world.on_disk(secret) and secret in card.text
    if cause == "trim":
        await world.ask("newer", user=CY)
        await world.restart(keep=2)
        await world.trim()
    else:
        await (world.slack.delete(question) if cause == "delete" else world.slack.edit(question, "ship"))
    await world.idle()
    assert card.text.startswith("Cancelled, because part of this thread") and not has_buttons(card)
    assert deploys == [] and not world.on_disk(secret)
    await world.ask("hello", thread=question)
    assert world.answers(question)[-1] == "OK."


@pytest.mark.settings(approval_seconds=0.2)
async def test_a_request_expires(world, deploys):
    _, card = await request(world)
    await world.slack.until(lambda: card.text == "This request expired. Nothing on this card was run.")
    assert deploys == [] and not has_buttons(card)


@pytest.mark.parametrize("cause", ["restart", "stop"])
async def test_an_interrupted_call_is_not_repeated_and_its_outcome_is_called_unknown(world, deploys, cause):
    deploys.go.clear()
    question, card = await request(world)
    await world.slack.click(BEN, card, "approve")
    await world.slack.until(lambda: deploys)
    await (world.restart() if cause == "restart" else world.slack.stop(BEN, GENERAL, question))
    await world.idle()
    assert deploys == ["prod"]
    assert any("do not know whether it took effect" in text for text in world.answers(question))
    await world.ask("status?", thread=question)
    assert world.answers(question)[-1] == "OK."


async def test_a_model_failure_after_the_call_keeps_its_result(world):
    question, card = await request(world)
    world.model.queue(Fail(), Say("It is deployed."))
    await press(world, BEN, card, "approve")
    assert "The approved call was made" in world.answers(question)[-1]
    await world.ask("so?", thread=question)
    assert "deployed prod" in world.prompt


async def test_a_long_result_is_capped_and_says_so(world):
    _, card = await request(world, "noisy")
    await press(world, BEN, card, "approve")
    [result] = world.model.requests[-1].tool_results
    assert len(result) < 12_100 and result.endswith("[Cut after 12,000 of 20,014 characters.]")


async def test_arguments_too_long_to_show_are_never_run(world, deploys):
    question, _ = await request(world, "x" * 20_000)
    assert "could not show you the request" in world.answers(question)[-1]
    assert deploys == []


async def test_a_tool_limited_to_a_channel_is_absent_elsewhere(world, deploys):
    world.model.queue(Call("deploy", {"target": "prod"}))
    await world.ask("ship it", channel=RANDOM)
    assert "deploy" not in world.model.requests[0].tools
    assert "no such tool" in world.model.requests[1].tool_results[0] and deploys == []


async def test_a_card_that_must_be_deleted_instead_of_edited_interrupts_nothing(world, deploys):
    deploys.go.clear()
    question, card = await request(world)
    world.slack.fail("chat.update", "edit_window_closed", times=None)
    await world.slack.click(BEN, card, "approve")
    await world.slack.until(lambda: deploys and card.deleted)
    await world.slack.settled()
    deploys.go.set()
    await world.idle()
    assert world.answers(question) == ["OK."] and world.model.requests[-1].tool_results == ["deployed prod"]


async def test_a_denied_card_does_not_claim_that_a_call_beside_it_was_not_run(world):
    _, card = await request(world, also=[Call("calculate", {"expression": "1+1"})])
    await press(world, BEN, card, "deny")
    assert world.model.requests[-1].tool_results[1] == "2"
    assert card.text.endswith("`deploy`. Nothing on this card was run.")


@pytest.mark.parametrize("then", ["nothing", "a restart", "deletes it"])
async def test_a_bystanders_question_is_answered_and_leaves_the_request_open(world, deploys, then):
    question, card = await request(world)
    aside = await world.ask("what is going on?", user=CY, thread=question)
    assert world.answers(question)[-1] == "OK." and "waits for a person to approve" in world.prompt
    if then == "a restart":
        await world.restart()
    elif then == "deletes it":
        await world.delete(aside)
    await press(world, BEN, card, "approve")
    assert deploys == ["prod"] and world.model.requests[-1].tool_results == ["deployed prod"]
    assert world.model.requests[-1].question == "Ben: ship it"


async def test_two_peoples_requests_in_one_thread_are_decided_apart(world, deploys):
    question, bens = await request(world, "staging")
    world.model.queue(Call("deploy", {"target": "prod"}))
    await world.ask("and prod", user=CY, thread=question)
    cys = world.slack.replies(question)[-1]
    await press(world, BEN, bens, "approve")
    assert deploys == ["staging"] and has_buttons(cys)
    await press(world, CY, cys, "approve")
    assert deploys == ["staging", "prod"]


async def test_forgetting_a_resumed_answer_reaches_the_bystander_who_read_its_beginning(world):
    question, card = await request(world, secret := marker())
    world.model.queue(f"It is about {secret}.")
    await world.ask("what is going on?", user=CY, thread=question)
    await press(world, BEN, card, "approve")
    await world.delete(world.slack.replies(question)[-1])
    assert not world.on_disk(secret)


@pytest.mark.settings(keep=2)
async def test_a_request_that_a_bystander_pushes_out_of_memory_is_cancelled(world):
    question, card = await request(world)
    await world.ask("hello", user=CY, thread=question)
    assert card.text.startswith("Cancelled") and not has_buttons(card)


@pytest.mark.parametrize("trouble", ["model", "model after a denial", "slack"])
async def test_nobody_is_told_to_ask_again_once_a_call_has_run(world, deploys, trouble):
    question, card = await request(world)
    if trouble == "model after a denial":
        world.model.queue(Call("deploy", {"target": "more"}))
        await press(world, BEN, card, "approve")
        card = world.slack.replies(question)[-1]
    if trouble == "slack":
        for method in ("chat.startStream", "chat.postMessage"):
            world.slack.fail(method, "invalid_arguments")
    else:
        world.model.queue(Fail())
    await press(world, BEN, card, "deny" if trouble == "model after a denial" else "approve")
    said = world.answers(question)[-1]
    assert deploys == ["prod"] and "The approved call was made" in said and "again" not in said


async def test_an_apps_update_does_not_interrupt_the_call(world, deploys):
    post = await world.slack.post_as_app(GENERAL, "Build at 10%")
    world.model.queue(Call("deploy", {"target": "prod"}))
    await world.ask("ship it", thread=post)
    deploys.go.clear()
    await world.slack.click(BEN, world.slack.replies(post)[-1], "approve")
    await world.slack.until(lambda: deploys)
    await world.slack.edit(post, "Build at 20%")
    deploys.go.set()
    await world.idle()
    assert world.answers(post)[-1] == "OK." and "Build at 20%" in world.prompt


async def test_a_request_that_is_cancelled_before_its_card_is_posted_still_gets_a_sentence(world):
    root = await world.ask("helo there")
    world.model.queue(Call("deploy", {"target": "prod"}))
    world.slack.fail("chat.postMessage", 503)
    with world.slack.hold("chat.postMessage") as posting:
        await world.mention("ship it", thread=root)
        await posting.arrived()
        await world.slack.edit(root, f"<@{world.slack.bot_user}> hello there")
    await world.idle()
    assert "could not show you the request" in world.answers(root)[1]


@pytest.mark.sqlite_only
async def test_a_restore_does_not_repeat_a_call_that_was_approved_before_the_backup(world, deploys):
    question, card = await request(world)
    world.model.queue(Say("Well.", hold=(release := asyncio.Event())))
    await world.mention("what is this?", user=CY, thread=question)
    await world.model.until(lambda: world.model.active)
    await world.slack.click(BEN, card, "approve")
    backup = world.back_up()
    release.set()
    await world.idle()
    await world.stop()
    world.restore(backup)
    await world.start()
    await world.idle()
    assert deploys == ["prod"] and "do not know whether it took effect" in world.answers(question)[-1]


async def test_no_call_is_made_from_memory_that_cannot_be_checked(world, deploys):
    question, card = await request(world)
    world.slack.fail("conversations.replies", "internal_error", times=None)
    await world.restart()
    await press(world, BEN, card, "approve")
    assert deploys == [] and "nothing on the card was run" in world.answers(question)[-1]


async def test_deleting_a_settled_card_erases_nothing(world):
    question, card = await request(world)
    world.model.queue(kept := marker())
    await world.ask("never mind", thread=question)
    await world.delete(card)
    assert world.on_disk(kept)


@pytest.mark.settings(keep=4)
async def test_trimming_older_messages_leaves_the_request_open(world, deploys):
    root = await world.ask(old := marker())
    world.model.queue(Call("deploy", {"target": "prod"}))
    await world.ask("ship it", thread=root)
    await world.ask("unrelated", user=CY)
    await world.trim()
    await press(world, BEN, world.slack.replies(root)[-1], "approve")
    assert deploys == ["prod"] and not world.on_disk(old)


async def test_an_unknown_outcome_is_still_told_after_an_erasure_and_a_restart(world, deploys):
    root = await world.slack.post(CY, GENERAL, "topic")
    chatter = await world.slack.post(CY, GENERAL, "chatter", root)
    world.model.queue(Call("deploy", {"target": "prod"}))
    await world.ask("ship it", thread=root)
    deploys.go.clear()
    await world.slack.click(BEN, world.slack.replies(root)[-1], "approve")
    await world.slack.until(lambda: deploys)
    with world.slack.hold("conversations.replies") as tidying:
        await world.slack.delete(chatter)
        await tidying.arrived()
        await world.stop()
    await world.start()
    await world.idle()
    assert "do not know whether it took effect" in world.answers(root)[-1]


async def test_a_card_that_is_on_its_way_when_its_question_is_deleted_does_not_stay(world):
    slack = world.slack

    async def is_erased():
        return await world.bot.store.read(inbox.oldest, "erasure") is None

    world.model.queue(Call("deploy", {"target": "prod"}))
    with slack.hold("chat.postMessage") as posting:
        question = await world.mention("ship it")
        await posting.arrived()
        await slack.delete(question)
        await slack.until(is_erased)
    await slack.until(lambda: posting.calls[0].done)
    await world.idle()
    assert slack.messages(GENERAL) == []
