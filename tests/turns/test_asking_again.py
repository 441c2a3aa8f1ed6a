"""An edit, Retry or Regenerate gets a new answer in place of the old one."""

import asyncio

import pytest

from playground.model import Call, Fail, Say
from tests.acting import command, forget_by_shortcut
from tests.world import ADA, BEN, CY, GENERAL, RANDOM, marker

PNG = b"\x89PNG\r\n\x1a\n\x00\x00\x00\rIHDR" + bytes(17) + b"IEND"


async def edit(world, message, text, **sending):
    mention = "" if message.channel.startswith("D") else f"<@{world.slack.bot_user}> "
    await world.slack.edit(message, mention + text, **sending)
    await world.idle()


def buttons(reply):
    return [e["action_id"] for block in reply.blocks if block["type"] == "actions" for e in block["elements"]]


async def press(world, question, button, user=BEN, place=-1):
    await world.slack.click(user, world.slack.replies(question)[place], button)
    await world.idle()


async def refusal(world, question, button, user=BEN, place=-1):
    asked, seen = len(world.model.requests), len(world.slack.privates(user))
    await press(world, question, button, user, place)
    [told] = await world.slack.until(lambda: world.slack.privates(user)[seen:])
    assert len(world.model.requests) == asked
    return told.text


@pytest.mark.parametrize("in_dm", [False, True])
@pytest.mark.socket_only
async def test_editing_the_newest_question_replaces_its_answer(world, in_dm):
    old, channel = marker(), world.slack.dm(BEN) if in_dm else GENERAL
    world.model.queue("Hello.", old, "The new answer.")
    root = await world.ask("hello", channel=channel)
    question = await world.ask("is 5432 open?", thread=root)
    world.slack.clock_offset += 14 * 60
    await edit(world, question, "is 6432 open?")
    assert world.answers(root) == ["Hello.", "The new answer."]
    *before, now, asked = (text for _, text in world.said)
    assert (before, asked) == (["Ben: hello", "Hello."], "Ben: is 6432 open?") and "It is now" in now
    assert not world.on_disk(old)
    await world.ask("thanks", thread=root)
    assert world.said[-3:-1] == [("user", "Ben: is 6432 open?"), ("assistant", "The new answer.")]


@pytest.mark.parametrize(
    "case",
    [
        pytest.param("late", marks=pytest.mark.socket_only),
        *("same words", "preview", "mention removed", "heard twice", "offline"),
    ],
)
async def test_changes_that_ask_for_no_new_answer(world, case):
    slack = world.slack
    question = await world.ask("see <https://example.com/>")
    if case == "late":
        slack.clock_offset += 16 * 60
        await edit(world, question, "other words")
    elif case == "same words":
        await slack.edit(question, question.raw_text)
    elif case == "mention removed":
        await slack.edit(question, "never mind")
    elif case == "offline":  # for so long that a new question would be out of date too
        await edit(world, question, "other words", deliver=False)
        await world.restart(stale_seconds=0.001)
        await asyncio.gather(*map(slack.deliver, list(slack.held)))
    else:
        await edit(world, question, "see <https://example.org/>")
        world.model.requests.pop()
        heard = list(slack.envelopes)
        await (slack.unfurl(question) if case == "preview" else asyncio.gather(*map(slack.redeliver, heard)))
    await world.idle()
    assert len(world.model.requests) == 1 and world.answers(question) == ["OK."]


async def test_an_edit_in_mid_answer_gets_one_answer(world):
    world.model.queue(Say("About the first wording.", hold=asyncio.Event(), hold_after=2), "The second.")
    question = await world.mention("first")
    await world.slack.until(lambda: world.answers(question))
    await edit(world, question, "second")
    assert world.answers(question) == ["The second."] and len(world.model.requests) == 2


async def test_an_edit_while_the_answer_is_being_delivered_replaces_it(world):
    world.model.queue("One.", "Two.")
    with world.slack.hold("chat.stopStream") as hold:
        question = await world.mention("first")
        await hold.arrived()
        await world.slack.edit(question, f"<@{world.slack.bot_user}> second")
        await world.slack.settled()
    await world.idle()
    assert world.answers(question) == ["Two."]


@pytest.mark.parametrize("in_thread", [False, True])
@pytest.mark.socket_only
async def test_editing_in_a_forgotten_mention_gets_one_answer(world, in_thread):
    slack = world.slack
    root = await slack.post(CY, GENERAL, "the deploy failed") if in_thread else None
    post = await slack.post(BEN, GENERAL, "why?", root)
    slack.clock_offset += 2 * 3600
    await edit(world, post, "why?")
    await asyncio.gather(*map(slack.redeliver, list(slack.envelopes)))
    await world.idle()
    assert world.answers(post) == ["OK."]
    assert world.prompt.count("Ben: why?") == 1 and ("deploy failed" in world.prompt) == in_thread


async def test_regenerate_is_for_the_asker_and_the_newest_answer(world):
    old = marker()
    world.model.queue("First.", old, "Better.")
    question = await world.ask("one")
    await world.ask("two", thread=question)
    assert "person who asked" in await refusal(world, question, "regenerate", user=ADA)
    assert "newest answer" in await refusal(world, question, "regenerate", place=0)
    await press(world, question, "regenerate")
    assert world.answers(question) == ["First.", "Better."]
    assert old not in world.prompt and not world.on_disk(old)
    assert "new answer" in (await command(world, "audit")).text


async def test_a_double_press_gets_one_answer(world):
    question = await world.ask("hello")
    [reply] = world.slack.replies(question)
    for _ in range(3):
        await world.slack.click(BEN, reply, "regenerate", deliver=False)
    *at_once, late = world.slack.held
    await asyncio.gather(*map(world.slack.deliver, at_once))
    await world.idle()
    await world.slack.deliver(late)
    await world.idle()
    assert len(world.model.requests) == 2 and world.answers(question) == ["OK."]


async def test_what_came_from_the_replaced_answer_goes_and_the_new_one_can_be_read(world):
    old, new, echo = marker(), marker(), marker()
    world.model.queue(f"walrus {old}", Call("recall", {"query": "walrus"}), echo, "Seen.", f"walrus {new}")
    question = await world.ask("name an animal")
    copy = world.slack.copy_of(world.slack.replies(question)[0])
    reader = await world.ask("which was it?", user=CY)
    assert old in world.prompt
    await world.ask("look", channel=RANDOM, attachments=[copy])
    await press(world, question, "regenerate")
    assert not world.on_disk(old) and not world.on_disk(echo)

    await world.ask("look again", channel=RANDOM, attachments=[copy])
    assert old not in world.prompt
    world.model.queue(Call("recall", {"query": "walrus"}), echo)
    await world.ask("and now?", user=CY, thread=reader)
    assert new in world.prompt
    await world.delete(question)
    assert not world.on_disk(new) and not world.on_disk(echo)


async def test_a_new_answer_sees_the_questions_image_and_file_again(world):
    files = [await world.slack.upload("a.png", PNG), await world.slack.upload("a.txt", b"in the file")]
    question = await world.ask("look", files=files)
    await press(world, question, "regenerate")
    first, second = world.model.requests
    assert "image_url" in str(second.messages) and second.messages == first.messages


async def test_retry_after_a_failure_works_for_an_earlier_question_too(world):
    world.model.queue(Fail(500), "Later.", "At last.")
    question = await world.ask("first")
    await world.ask("second", thread=question)
    assert [buttons(reply) for reply in world.slack.replies(question)] == [["retry"], ["regenerate"]]
    await press(world, question, "retry", place=0)
    assert world.answers(question) == ["Later.", "At last."]
    assert world.model.requests[-1].question == "Ben: first"
    await world.ask("third", thread=question)
    assert [text for _, text in world.said[:4]] == ["Ben: first", "At last.", "Ben: second", "Later."]


@pytest.mark.settings(questions_per_minute=1)
async def test_retry_answers_a_refused_question_once_the_limit_allows(world):
    secret = marker()
    await world.ask("first")
    question = await world.ask(secret)
    assert "questions a minute" in await refusal(world, question, "retry")
    await world.restart(questions_per_minute=2)
    await press(world, question, "retry")
    assert world.answers(question) == ["OK."] and secret in world.prompt
    await world.delete(question)
    assert not world.on_disk(secret)


@pytest.mark.settings(questions_per_minute=2)
async def test_new_answers_count_towards_the_rate_limit_and_a_refusal_costs_no_answer(world):
    world.model.queue("One.", "Two.")
    question = await world.ask("hello")
    await press(world, question, "regenerate")
    assert "questions a minute" in await refusal(world, question, "regenerate")
    await edit(world, question, "hello again")
    kept, notice = world.answers(question)
    assert kept == "Two." and notice.startswith("I take at most 2")


async def test_a_forgotten_question_is_not_read_again(world):
    question = await world.ask(marker())
    await forget_by_shortcut(world, question)
    assert "forgotten" in await refusal(world, question, "regenerate")


async def test_a_stopped_answer_can_be_regenerated(world):
    world.model.queue(Say("One two three.", hold=asyncio.Event(), hold_after=2), "All of it.")
    question = await world.mention("count")
    await world.slack.until(lambda: world.answers(question))
    await world.slack.stop(BEN, GENERAL, question)
    await world.idle()
    await press(world, question, "regenerate")
    assert world.answers(question) == ["All of it."]


async def test_a_new_answer_is_written_once_across_a_restart(world):
    world.model.queue("Old.", Say("Half of it.", hold=asyncio.Event(), hold_after=1), "New.")
    question = await world.ask("hello")
    await world.slack.click(BEN, world.slack.replies(question)[0], "regenerate")
    await world.slack.until(lambda: world.answers(question) == ["Half"])
    await world.restart()
    await world.idle()
    assert world.answers(question) == ["New."]


async def test_an_edit_cancels_a_request_for_approval_and_asks_anew(deploys, world):
    world.model.queue(Call("deploy", {"target": "prod"}), Call("deploy", {"target": "staging"}))
    question = await world.ask("ship to prod")
    await edit(world, question, "ship to staging")
    await press(world, question, "approve")
    assert deploys == ["staging"] and world.answers(question)[0].startswith("Cancelled")


@pytest.mark.parametrize("how", ["regenerate", "retry", "edit", "edit of what the call quoted"])
async def test_an_approved_call_is_never_repeated(deploys, world, how):
    call, old = Call("deploy", {"target": "prod"}, text="Shipping."), marker()
    world.model.queue(call, Fail(500) if how == "retry" else old, call, "It is out.")
    question = await world.ask("ship to prod")
    await press(world, question, "approve")
    if how.startswith("edit"):
        await edit(world, question, "ship to prod, please" if how == "edit" else "ship to staging")
    else:
        await press(world, question, how)
    *earlier, refused = world.model.requests[-1].tool_results
    assert deploys == ["prod"] and "did not happen" in refused
    assert earlier == ([] if "quoted" in how else ["deployed prod"])
    card, answer = world.answers(question)
    assert card.startswith("Approved by") and "It is out." in answer and "did not repeat the call" in answer
    assert not world.on_disk(old)


async def test_an_edit_during_an_approved_call_leaves_the_warning_standing(deploys, world):
    deploys.go.clear()
    world.model.queue(Call("deploy", {"target": "prod"}))
    question = await world.ask("ship to prod")
    await world.slack.click(BEN, world.slack.replies(question)[-1], "approve")
    await world.slack.until(lambda: deploys)
    await edit(world, question, "ship to prod, please")
    assert deploys == ["prod"] and "do not know whether it took effect" in world.answers(question)[-1]


@pytest.mark.parametrize("how", ["press", "edit"])
async def test_with_the_budget_used_up_the_old_answer_stays(world, how):
    question = await world.ask("hello")
    await command(world, "set budget 1")
    if how == "press":
        assert "budget" in await refusal(world, question, "regenerate")
    else:
        await edit(world, question, "hello again")
        assert "budget" in world.answers(question)[1]
    assert world.answers(question)[0] == "OK."


async def test_a_wording_that_is_not_for_the_bot_gets_no_new_answer(world):
    root = await world.ask("first")
    for text in ("never mind", "never mind, really"):
        await world.slack.edit(root, text)
        await world.idle()
    follow_up = await world.slack.post(BEN, GENERAL, "can you check it?", root)
    await world.idle()
    await world.slack.edit(follow_up, f"<@{CY}> can you check it?")
    await world.idle()
    assert len(world.model.requests) == 2
    await world.slack.edit(follow_up, "can you check it twice?")
    await world.idle()
    assert world.said[-1] == ("user", "Ben: can you check it twice?")


async def test_if_slack_keeps_the_old_reply_the_new_one_says_so(world):
    world.model.queue("Old.", "New.")
    question = await world.ask("hello")
    world.slack.fail("chat.delete", "cant_delete_message", times=None)
    await press(world, question, "regenerate")
    old, new = world.answers(question)
    assert old == "Old." and new.startswith("New.") and "delete my earlier reply" in new


async def test_the_model_is_told_that_a_retried_question_is_not_the_newest(world):
    world.model.queue(Fail(500))
    root = await world.ask("one")
    await world.ask("two", thread=root)
    await press(world, root, "retry", place=0)
    assert "sent earlier" in world.said[-2][1] and world.said[-1] == ("user", "Ben: one")


async def test_a_changed_call_is_not_passed_off_as_the_one_that_was_made(deploys, world):
    world.model.queue(
        Call("deploy", {"target": "prod"}), "Out.", Call("deploy", {"target": "staging"}), "No."
    )
    question = await world.ask("ship to prod")
    await press(world, question, "approve")
    await edit(world, question, "ship to staging")
    assert deploys == ["prod"] and "may have been a different call" in world.said[-1][1]


async def test_a_follow_up_can_be_edited_though_someone_else_has_spoken_since(world):
    root = await world.ask("first")
    follow_up = await world.slack.post(BEN, GENERAL, "is 5432 open?", root)
    await world.idle()
    await world.slack.post(CY, GENERAL, "you mean 6432", root)
    await world.idle()
    await world.slack.edit(follow_up, "is 6432 open?")
    await world.idle()
    assert world.said[-1] == ("user", "Ben: is 6432 open?")
