"""Back up, erase, restore by hand: every kind of erasure holds, before Slack has been asked anything."""

import asyncio

import pytest

from handlers.cli import data_requests
from handlers.cli.selection import Selection
from handlers.stores import open_configured
from playground.model import Call, Say
from storage.tables import audit, channels
from tests.acting import command, confirm, confirmed, forget_by_shortcut, press
from tests.forgetting.leaks import (
    assert_forgotten,
    assert_remembered,
    assert_verified,
    is_stored,
    leak_after,
    use,
)
from tests.schedules.scheduling import HOURLY, held, scheduled, wish
from tests.world import ADA, BEN, CY, GENERAL, RANDOM, marker

NEW = "CRENAMED"


async def restore(world, backup):
    """Opens the restored store as a command does, with no Slack to compare it with."""
    await world.idle()
    await world.stop()
    world.restore(backup)
    async with open_configured(world.settings(), owner=False) as store:
        await assert_verified(store, newest=10)


async def log(world, channel=GENERAL):
    return [record[1:] for record in await world.bot.store.read(audit.newest, channel, 100)]


async def narrowly(world, question):
    await forget_by_shortcut(world, question, rule="narrow")


async def after_a_new_id(world, question):
    await world.slack.change_channel_id(GENERAL, NEW)
    await confirmed(world, "forget all", channel=NEW)


async def losing_the_channel(world, question):
    await world.slack.remove_bot(GENERAL)
    await world.idle()
    await world.slack.invite_bot(GENERAL)


FORGETS = {
    "shortcut": forget_by_shortcut,
    "narrow shortcut": narrowly,
    "thread": lambda world, question: forget_by_shortcut(world, question, ADA, shortcut="forget_thread"),
    "me": lambda world, _: confirmed(world, "forget me", BEN),
    "all": lambda world, _: confirmed(world, "forget all"),
    "filter": lambda world, _: confirmed(world, "forget last:2"),
    "deletion": lambda world, question: world.delete(question),
    "new id": after_a_new_id,
    "lost channel": losing_the_channel,
}


@pytest.mark.parametrize("how", FORGETS)
async def test_a_forget_holds_with_its_audit_rows_and_takes_no_more(world, secret, how):
    kept = marker()
    other = await world.ask(kept, CY, RANDOM)
    question = await world.ask(secret)
    backup = world.back_up()
    await FORGETS[how](world, question)
    await world.idle()
    rows = await log(world, question.channel)

    await restore(world, backup)
    assert not is_stored(world, secret)
    await world.start()
    await use(world, leak_after("read_slack"), channel=question.channel)
    await assert_forgotten(world, secret, thread=None if question.deleted else question)
    await assert_remembered(world, kept, user=CY, thread=other)
    assert rows and await log(world, question.channel) == rows


async def test_a_message_from_after_the_backup_is_not_read_from_slack_again(world, secret):
    dm = world.slack.dm(BEN)
    await world.ask("hello", channel=dm)
    backup = world.back_up()
    await forget_by_shortcut(world, await world.ask(secret, channel=dm))
    await restore(world, backup)
    await world.start()
    await assert_forgotten(world, secret, channel=dm)


async def test_what_a_person_says_after_forget_me_is_remembered_after_a_restore(world, secret):
    root = await world.ask("hello", CY)
    backup = world.back_up()
    await confirmed(world, "forget me", BEN)
    await world.slack.post(BEN, GENERAL, secret, thread=root.root)
    await restore(world, backup)
    await world.start()
    await assert_remembered(world, secret, thread=root)


async def test_an_edit_holds_and_its_new_words_come_from_slack(world, secret):
    kept, new = marker(), marker()
    world.model.queue(f"You said {secret}.", kept)
    question = await world.ask(secret)
    await world.ask("and?", thread=question)
    backup = world.back_up()
    await world.slack.edit(question, f"<@{world.slack.bot_user}> {new}")
    await restore(world, backup)
    assert not world.on_disk(secret)
    await world.start()
    await assert_forgotten(world, secret, thread=question)
    assert new in world.prompt and kept in world.prompt


async def test_an_edit_of_a_waiting_question_holds_and_the_new_words_are_answered(world, secret):
    new, hold = marker(), asyncio.Event()
    world.model.queue(Say("Never.", hold=hold))
    question = await world.mention(secret)
    await world.model.until(lambda: world.model.active)
    backup = world.back_up()
    await world.slack.edit(question, f"<@{world.slack.bot_user}> {new}")
    await restore(world, backup)
    before = len(world.model.requests)
    await world.start()
    await world.idle()
    assert not world.on_disk(secret)
    assert {(new in r.text, secret in r.text) for r in world.model.requests[before:]} == {(True, False)}


@pytest.mark.settings(keep=4, trim_seconds=3600)
@pytest.mark.parametrize("how", ["edit", "filter", "mentions"])
async def test_what_was_trimmed_before_the_erasure_does_not_return(world, secret, how):
    world.model.queue(f"You said {secret}.", "One.", "Two.", f"Still {secret}.")
    question = await world.ask(f"<@{CY}> has {secret}")
    backup = world.back_up()
    for _ in range(3):
        await world.ask("more", thread=question)
    if how == "edit":
        await world.slack.edit(question, f"<@{world.slack.bot_user}> nothing")
    elif how == "mentions":
        await data_requests.forget(world.settings(), Selection(CY, None, None, mentions=True), None)
    else:
        await confirmed(world, "forget last:4")
    await restore(world, backup)
    assert not world.on_disk(secret)


async def tool_traffic(world, secret):
    world.model.queue(Call("calculate", {"expression": secret}), "Done.")
    await world.ask("please")
    return lambda: confirmed(world, "forget type:tool")


async def note(world, secret):
    await world.restart(keep=2)
    world.model.queue(Call("remember", {"quote": secret}), "Noted.", "Yes.")
    await world.ask("filler", thread=await world.ask(secret))

    async def remove():
        await confirm(world, await press(world, await command(world, "notes"), "remove_note"))

    return remove


async def schedule(world, secret):
    await world.restart(keep=2)
    world.model.script = lambda _: Say("Yes.")
    await world.ask("filler", thread=await scheduled(world, secret, cron="0 0 1 1 *"))
    [made] = await held(world)

    async def remove():
        await press(world, await command(world, "schedules"), "remove_schedule", made.id)

    return remove


async def canvas(world, secret):
    shared = world.slack.add_canvas("Plan", f"<p>The key is {secret}</p>")
    world.model.queue(f"It says {secret}.")
    await world.ask("read this", files=[shared])
    return lambda: world.slack.edit_canvas(shared, "<p>Ship on Friday</p>")


async def opened_canvas(world, secret):
    shared = world.slack.add_canvas("Plan", f"<p>The key is {secret}</p>")
    root = await world.slack.post(CY, GENERAL, "", files=[shared])
    musing = Call("calculate", {"expression": "6*7"}, reasoning=f"It was {secret}")
    world.model.queue(Call("open_file", {"name": "plan"}), "Read.", musing, "Yes.")
    for text in ("read this", "sure?"):
        await world.ask(text, thread=root)
    return lambda: world.slack.edit_canvas(shared, "<p>Ship on Friday</p>")


async def old_message(world, secret):
    await world.ask(secret)
    await world.ask("newer", CY)
    return lambda: confirmed(world, "keep 2")


def typed(first, then):
    async def setting(world, secret):
        await command(world, f"{first} {secret}")
        world.model.queue(f"You said {secret}." if first == "about me" else "Yes.")
        await world.ask("hello", ADA)
        return lambda: confirmed(world, then)

    return setting


REMOVALS = {
    **{each.__name__: each for each in (tool_traffic, note, schedule, canvas, opened_canvas, old_message)},
    "about me, replaced": typed("about me", "about me I like tea"),
    "about me, forgotten": typed("about me", "forget me"),
    "prompt, replaced": typed("set prompt", "set prompt Be brief."),
    "prompt, reset": typed("set prompt", "set prompt reset"),
}


@pytest.mark.parametrize("what", REMOVALS)
async def test_a_removal_without_a_ban_is_scrubbed_and_holds(world, secret, what):
    remove = await REMOVALS[what](world, secret)
    backup = world.back_up()
    assert world.on_disk(secret)
    await remove()
    await world.idle()
    assert not world.on_disk(secret)
    await restore(world, backup)
    assert not world.on_disk(secret)


async def test_a_replaced_answer_stays_gone_and_its_approved_call_stays_made(world, secret):
    question, card = await wish(world, "water the plants", cron=HOURLY)
    world.model.queue(secret)
    await world.slack.click(BEN, card, "approve")
    await world.idle()
    backup = world.back_up()
    await world.slack.click(BEN, world.slack.replies(question)[-1], "regenerate")
    await world.idle()
    assert not world.on_disk(secret)
    await restore(world, backup)
    assert not world.on_disk(secret)
    await world.start()
    assert len(await held(world)) == 1


async def test_a_replaced_answer_stays_gone_though_it_had_been_trimmed(world, secret):
    await world.restart(keep=2, trim_seconds=3600)
    world.model.queue(secret)
    question = await world.ask("hello")
    backup = world.back_up()
    await world.ask("newer", CY)
    await world.trim()
    await world.slack.click(BEN, world.slack.replies(question)[-1], "regenerate")
    await restore(world, backup)
    assert not world.on_disk(secret)


async def test_a_cleared_about_me_takes_a_wording_that_an_earlier_restore_had_lost(world, secret):
    earlier = world.back_up()
    await command(world, f"about me {secret}")
    later = world.back_up()
    await restore(world, earlier)
    await world.start()
    for text in ("about me I like tea", "about me I like coffee"):
        await command(world, text)
    await restore(world, later)
    assert not world.on_disk(secret)


async def test_a_restore_does_not_lift_a_limit(world):
    await confirmed(world, "keep 500")
    backup = world.back_up()
    for text in ("keep 50", "age 7", "keep 20"):
        await confirmed(world, text)
    await restore(world, backup)
    await world.start()
    assert (await world.bot.store.read(channels.choices, GENERAL))[:2] == (20, 7)


async def test_a_narrow_forget_reaches_the_answers_of_a_backup_that_it_never_knew(world, secret):
    world.model.queue("Hello.", f"You said {secret}.")
    question = await world.ask(secret)
    earlier = world.back_up()
    await world.ask("what did I say?", thread=question)
    later = world.back_up()
    await restore(world, earlier)
    await world.start()
    await narrowly(world, question)
    await restore(world, later)
    assert not world.on_disk(secret)
