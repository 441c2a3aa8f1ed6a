"""A DM is one conversation, in the main box and in its threads."""

import asyncio

import pytest

from playground.model import Fail, Say
from tests.acting import command, forget_by_shortcut
from tests.forgetting.leaks import is_among, is_stored, leak, own_marker
from tests.world import BEN, CY, GENERAL, marker

HOUR = 3600


@pytest.fixture
def dm(world):
    return world.slack.dm(BEN)


def asked(world):
    return [text.removeprefix("Ben: ") for role, text in world.said if role == "user"]


async def test_messages_typed_in_a_row_are_answered_in_order_each_in_its_thread(world, dm):
    hold = asyncio.Event()
    world.model.queue(Say("A.", hold=hold), "B.", "C.")
    questions = [await world.mention(text, channel=dm) for text in "abc"]
    await world.slack.settled()
    hold.set()
    await world.idle()
    assert [world.answers(question) for question in questions] == [["A."], ["B."], ["C."]]
    assert [text for _, text in world.said] == ["Ben: a", "A.", "Ben: b", "B.", "Ben: c"]


@pytest.mark.socket_only
async def test_it_keeps_files_long_texts_old_facts_and_its_threads_across_a_restart(world, dm):
    in_file, at_the_end, in_thread = marker(), marker(), marker()
    first = await world.ask("a file", channel=dm, files=[await world.slack.upload("a.txt", in_file.encode())])
    await world.ask("word " * 1000 + at_the_end, channel=dm)
    await world.ask(in_thread, thread=first)
    assert 'in the thread of "a file"\n\n' + in_thread in world.model.requests[-1].text
    for number in range(7):
        await world.ask(f"filler {number}", channel=dm)
    world.slack.clock_offset += 35 * 60
    await world.restart()
    await world.ask("what do you know?", channel=dm)
    assert all(fact in world.prompt for fact in (in_file, at_the_end, in_thread, "direct message"))
    await world.ask("and you?", user=CY, channel=world.slack.dm(CY))
    assert world.said == [("user", "Cy: and you?")]


@pytest.mark.socket_only
async def test_twelve_quiet_hours_end_it_and_a_reply_in_an_old_thread_resumes_it(world, dm):
    first = await world.ask("monday", channel=dm)
    for text in ("monday night", "tuesday"):
        world.slack.clock_offset += 11 * HOUR
        await world.ask(text, channel=dm)
    assert asked(world) == ["monday", "monday night", "tuesday"]
    world.slack.clock_offset += 13 * HOUR
    await world.ask("wednesday", channel=dm)
    assert asked(world) == ["wednesday"]
    await world.ask("back to this", thread=first)
    assert asked(world) == ["monday", "monday night", "tuesday", "back to this"]
    await world.ask("wednesday again", channel=dm)
    assert asked(world) == ["wednesday", "wednesday again"]


async def test_new_starts_afresh_and_erases_nothing(world, dm):
    first = await world.ask("before", channel=dm)
    await world.slack.command(BEN, dm, "New")
    await world.ask("after", channel=dm)
    assert asked(world) == ["after"]
    await world.slack.until(lambda: "Nothing was erased" in world.slack.privates(BEN)[-1].text)
    await world.restart()
    await world.ask("later", channel=dm)
    assert asked(world) == ["after", "later"]
    await world.ask("and this?", thread=first)
    assert asked(world) == ["before", "and this?"]


async def test_new_in_a_channel_says_what_to_do_there(world):
    assert "each thread is a conversation" in (await command(world, "new", user=BEN)).text


async def test_a_message_that_was_overtaken_is_still_answered_first(world, dm):
    await world.ask("hello", channel=dm)
    world.model.queue(Say("Too early.", hold=asyncio.Event()), "A.", "B.")
    first = await world.mention("a", channel=dm, deliver=False)
    second = await world.mention("b", channel=dm)
    await world.model.until(lambda: world.model.active)
    await world.slack.deliver(*world.slack.held)
    await world.idle()
    assert [text for _, text in world.said[2:]] == ["Ben: a", "A.", "Ben: b"]
    assert [world.answers(first), world.answers(second)] == [["A."], ["B."]]


async def test_what_was_sent_while_the_bot_was_down_is_answered_once_and_in_order(world, dm):
    """Slack retries each event on a clock of its own, so the last may well come first."""
    await world.ask("one", channel=dm)
    await world.stop()
    file = await world.slack.upload("a.txt", b"in the file")
    missed = [
        await world.mention("two", channel=dm, files=[file], deliver=False),
        await world.mention("three", channel=dm, deliver=False),
    ]
    await world.start()
    await world.ask("four", channel=dm)
    assert asked(world) == ["one", "two\n\n[File: a.txt]\nin the file", "three", "four"]
    await asyncio.gather(*map(world.slack.deliver, list(world.slack.held)))
    await world.idle()
    assert [world.answers(question) for question in missed] == [["OK."]] * 2
    assert len(world.model.requests) == 4


@pytest.mark.socket_only
async def test_what_was_missed_hours_ago_is_read_in_its_place_and_can_be_forgotten(world, dm):
    secret, world.model.script = marker(), leak
    await world.ask("one", channel=dm)
    await world.stop()
    unheard = await world.mention(secret, channel=dm, deliver=False)
    world.slack.clock_offset += 2 * HOUR
    await world.start()
    await world.ask("three", channel=dm)
    await world.ask("four", channel=dm)
    assert [secret in text for text in asked(world)] == [False, True, False, False]
    assert world.answers(unheard) == []
    await world.delete(unheard)
    assert not is_stored(world, secret)


@pytest.mark.settings(questions_per_minute=2)
async def test_a_message_that_was_refused_as_too_fast_is_still_part_of_it(world, dm):
    for text in ("one", "two", "the port is 6432"):
        await world.ask(text, channel=dm)
    assert len(world.model.requests) == 2
    world.slack.clock_offset += 90
    await world.ask("which port?", channel=dm)
    assert "Ben: the port is 6432" in world.prompt


async def test_a_long_one_is_checked_after_an_outage_with_a_few_calls(world, dm):
    questions = [await world.ask(marker(), channel=dm) for _ in range(20)]
    await world.stop()
    await world.slack.delete(questions[17], deliver=False)
    await world.slack.delete(answer := world.slack.replies(questions[15])[0], deliver=False)
    assert answer.deleted
    await world.start()
    await world.ask("go on", channel=dm)
    assert [q.text in world.prompt for q in questions] == [True] * 17 + [False, True, True]
    assert world.prompt.count("OK.") == 15
    assert len(world.slack.calls_to("conversations.replies")) <= 6


async def test_forget_this_thread_erases_that_thread_and_what_came_from_it(world, dm):
    before, secret, follow_up, after = (marker() for _ in range(4))
    world.model.script = leak
    kept_answer = own_marker(world, await world.ask(before, channel=dm))
    question = await world.ask(secret, channel=dm)
    await world.ask(follow_up, thread=question)
    await world.ask(after, channel=dm)
    receipt = await forget_by_shortcut(world, question, shortcut="forget_thread")
    assert receipt.text.startswith("Erased 2 questions and 3 answers")
    await world.ask("and now?", channel=dm)
    assert all(text in world.prompt for text in (before, kept_answer, after))
    assert not any(is_among(world.prompt, gone) or is_stored(world, gone) for gone in (secret, follow_up))


async def test_a_late_message_from_before_new_stays_in_the_old_conversation(world, dm):
    await world.ask("one", channel=dm)
    await world.mention("about the old topic", channel=dm, deliver=False)
    world.slack.clock_offset += 60
    await world.ask("hello", user=CY)  # an event shows the bot what time it is at Slack
    await world.restart()
    await command(world, "new", user=BEN, channel=dm)
    await world.ask("fresh start", channel=dm)
    await world.slack.deliver(*world.slack.held)
    await world.idle()
    assert asked(world)[0] == "one" and "fresh start" not in world.prompt
    await world.ask("go on", channel=dm)
    assert asked(world) == ["fresh start", "go on"]


async def test_a_missed_message_is_answered_though_its_author_has_replied_to_it(world, dm):
    await world.ask("one", channel=dm)
    await world.stop()
    missed = await world.mention("two", channel=dm, deliver=False)
    await world.mention("anyone there?", thread=missed, deliver=False)
    await world.start()
    await world.ask("three", channel=dm)
    assert world.answers(missed) == ["OK."] and "anyone there?" in world.prompt


async def test_a_message_that_was_answered_after_a_backup_is_not_answered_again(world, dm):
    await world.ask("one", channel=dm)
    backup = world.back_up()
    question = await world.ask("two", channel=dm)
    await world.stop()
    world.restore(backup)
    await world.start()
    await world.ask("three", channel=dm)
    assert world.answers(question) == ["OK."] and len(world.model.requests) == 3


async def test_advice_to_start_afresh_fits_the_place(world, dm):
    world.model.queue(Fail(400), Fail(400))
    [in_dm], [in_channel] = [world.answers(await world.ask("hi", channel=place)) for place in (dm, GENERAL)]
    assert "`/wipeboard new`" in in_dm and "thread" not in in_dm
    assert "new thread" in in_channel and "/wipeboard" not in in_channel


@pytest.mark.settings(tools="recall,summarize")  # without `read_slack`, no channel can be read
async def test_the_model_is_not_sent_to_summarize_what_it_can_see(world, dm):
    await world.ask("sum up our talk", channel=dm)
    assert "call `recall`" in world.prompt and "call `summarize`" not in world.prompt
