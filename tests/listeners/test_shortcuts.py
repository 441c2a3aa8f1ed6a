"""Forget this message and Forget this thread."""

import pytest

from playground.model import Call, Say
from tests.acting import command, forget_by_shortcut, open_dialog, receipts
from tests.world import ADA, BEN, CY, GENERAL, marker


async def exchange(world, text, answer, **where):
    world.model.queue(Say(answer))
    question = await world.ask(text, **where)
    return question, world.slack.replies(question)[-1]


async def test_a_question_goes_with_what_came_from_it_and_the_receipt_says_so(world):
    secret, reworded, other = marker(), marker(), marker()
    question, _ = await exchange(world, f"the key is {secret}", "Noted.")
    await exchange(world, f"mine is {other}", reworded, thread=question, user=CY)
    assert world.on_disk(secret) and world.on_disk(reworded)

    dialog = await open_dialog(world, question)
    assert (
        "Erases 1 question and 2 answers" in dialog.text and "Erases 1 question and 1 answer\n" in dialog.text
    )
    assert secret not in str(dialog.body) and world.on_disk(secret)
    await world.slack.submit(BEN)
    [receipt] = await world.slack.until(lambda: receipts(world, BEN))

    assert not world.on_disk(secret) and not world.on_disk(reworded)
    assert receipt.via == "ephemeral" and receipt.text.startswith("Erased 1 question and 2 answers.")
    assert "password or a key" in receipt.text and "model provider" in receipt.text
    assert ("can keep old bytes" in receipt.text) == bool(world.database)
    assert ("out of my files" in receipt.text) != bool(world.database)
    assert world.answers(question) == ["Noted.", reworded], "the checkbox is off at first"
    await world.ask("well?", thread=question)
    assert other in world.prompt and secret not in world.prompt and reworded not in world.prompt

    assert (await forget_by_shortcut(world, question)).text.startswith("Erased nothing")
    assert world.on_disk(other)


async def test_an_answer_takes_its_tool_calls_along_and_leaves_the_question(world):
    asked, argument = marker(), marker()
    world.model.queue(Call("recall", {"query": argument}), Say("Nothing."))
    question = await world.ask(asked)
    assert world.on_disk(argument)
    receipt = await forget_by_shortcut(world, world.slack.replies(question)[-1])
    assert receipt.text.startswith("Erased 1 answer.") and receipt.thread_ts == question.ts
    assert world.on_disk(asked) and not world.on_disk(argument)


async def test_the_narrow_rule_on_chatter_erases_only_the_answers_that_quote_it(world):
    secret, unrelated = marker(), marker()
    chatter = await world.slack.post(BEN, GENERAL, f"psst {secret}")
    await exchange(world, "what did he say?", f"He said {secret}", thread=chatter, user=CY)
    await exchange(world, "and the time?", unrelated, thread=chatter, user=CY)
    assert world.on_disk(secret)
    await forget_by_shortcut(world, chatter, rule="narrow")
    assert not world.on_disk(secret)
    await world.ask("again?", thread=chatter, user=CY)
    assert unrelated in world.prompt and secret not in world.prompt


@pytest.mark.parametrize("allowed", [True, False])
async def test_the_checkbox_also_deletes_the_replies_or_says_that_it_could_not(world, allowed):
    question, reply = await exchange(world, "hello", "Hi.")
    if not allowed:
        world.slack.fail("chat.delete", "cant_delete_message", times=None)
    receipt = await forget_by_shortcut(world, reply, withdraw=True)
    assert reply.deleted == allowed and not question.deleted
    assert ("also deleted 1 reply" if allowed else "did not let me delete 1 reply") in receipt.text


async def test_cancelling_changes_nothing_and_the_ack_follows_the_commit(world):
    secret = marker()
    question = await world.ask(secret)
    await open_dialog(world, question)
    await world.slack.cancel(BEN)
    await world.ask("still?", thread=question)
    assert secret in world.prompt

    await forget_by_shortcut(world, question, wait=False)
    await world.restart()
    await world.slack.until(lambda: receipts(world, BEN))
    assert not world.on_disk(secret)


async def test_a_thread_is_reset_from_inside_by_its_only_person(world):
    secret, aside, elsewhere = marker(), marker(), marker()
    question = await world.ask(secret)
    await world.slack.post(BEN, GENERAL, f"<@{CY}> {aside}", thread=question)
    follow_up = await world.ask("go on", thread=question)
    assert secret in world.prompt and aside in world.prompt
    await world.ask(elsewhere, user=CY)

    await forget_by_shortcut(world, follow_up, shortcut="forget_thread")
    await world.ask("fresh start", thread=question)
    assert secret not in world.prompt and aside not in world.prompt and world.answers(question)[-1] == "OK."
    assert not world.on_disk(secret) and world.on_disk(elsewhere)


async def test_only_the_author_or_an_admin_may_forget(world):
    secret = marker()
    question, reply = await exchange(world, secret, "Fine.")
    for message in (question, reply):
        assert "ask its author" in (await open_dialog(world, message, CY)).text
    assert "Other people wrote" in (await open_dialog(world, question, CY, "forget_thread")).text
    assert not world.slack.modal(CY) and world.on_disk(secret)
    await forget_by_shortcut(world, question, ADA)
    assert not world.on_disk(secret)
    assert f"<@{ADA}>: forget message" in (await command(world, "audit")).text


async def test_rights_are_checked_again_at_submission(world):
    secret = marker()
    question = await world.ask(secret)
    dialogs = {
        ADA: await open_dialog(world, question, ADA),
        BEN: await open_dialog(world, question, BEN, "forget_thread"),
    }
    world.slack.users[ADA]["is_admin"] = False
    await world.slack.post(CY, GENERAL, "me too", thread=question)
    for user, dialog in dialogs.items():
        await world.slack.submit(user)
        assert "Nothing was changed" in dialog.errors["rule"]
    await world.idle()
    assert world.on_disk(secret) and not receipts(world, ADA) and not receipts(world, BEN)


async def test_when_slack_fails_the_person_is_told_and_can_try_again(world):
    secret = marker()
    question = await world.ask(secret)
    world.slack.fail("views.open", "expired_trigger_id")
    assert "use the shortcut again" in (await open_dialog(world, question)).text

    dialog = await open_dialog(world, question, ADA)
    world.slack.fail("users.info", "internal_error")
    await world.slack.submit(ADA)
    assert "try again" in dialog.errors["rule"] and world.on_disk(secret)

    world.slack.fail("chat.postEphemeral", "user_not_in_channel")
    await world.slack.submit(ADA)
    [receipt] = await world.slack.until(lambda: receipts(world, ADA))
    assert receipt.channel == world.slack.dm(ADA) and not world.on_disk(secret)
