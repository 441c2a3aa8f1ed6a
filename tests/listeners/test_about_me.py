"""`about me`: who sees it, where it stands in a prompt, and how it goes."""

import asyncio
import time

import pytest

from bot.evidence.operator_export import export_for_operator
from playground.model import Call, Say
from playground.model.request import text_of
from playground.model.standin import stand_in
from tests.acting import command, confirm, confirmed, export_me, home
from tests.forgetting.leaks import assert_forgotten, disguised, leak
from tests.turns.conftest import deploys  # noqa: F401
from tests.world import ADA, BEN, CY, GENERAL, RANDOM, marker


async def about(world, text, user=BEN):
    reply = await command(world, f"about me {text}".strip(), user)
    await world.idle()
    return reply


async def test_it_goes_with_its_persons_questions_and_nobody_elses(world):
    bens, cys = marker(), marker()
    reply = await about(world, f"To <@{CY}> I am {bens} &amp; proud")
    assert f"To @Cy I am {bens} & proud" in reply.text and "everywhere, channels included" in reply.text
    await about(world, cys, CY)
    for channel in (world.slack.dm(BEN), RANDOM, GENERAL):
        root = await world.ask("hello", channel=channel)
        assert "[About Ben, " in world.prompt and f"To @Cy I am {bens} & proud" in world.prompt
        assert cys not in world.prompt and bens not in text_of(world.model.requests[-1].messages[0])

    first = world.said
    await world.ask("more", thread=root)
    assert world.said[: len(first)] == first  # so a provider can cache it
    await world.ask("and me?", user=CY, thread=root)
    assert bens not in world.prompt and cys in world.said[-2][1] and world.said[:1] == first[1:]
    await world.ask("and me?", user=ADA, thread=root)
    assert "[About" not in world.prompt
    assert bens not in str(await export_for_operator(world.bot.store, user=None, channel=GENERAL, ts=None))


async def test_it_is_shown_limited_and_cleared_as_people_type_it(world):
    assert "You have no “about me”" in (await about(world, "")).text
    assert "about me [TEXT]" in (await command(world, "help", BEN)).text
    for clearing in ("reset", "Off", "clear.", "`default`"):
        await command(world, "About Me: to the point, *please*", BEN)
        assert "\nto the point, *please*\n" in (await about(world, "")).text
        assert "no “about me” now" in (await about(world, clearing)).text
        assert "You have no" in (await about(world, "")).text
    await about(world, "é" * 1000)
    assert "1,001 characters, and “about me” can have 1,000" in (await about(world, "x" * 1001)).text
    assert "é" * 1000 in (await about(world, "")).text
    assert "You have no" in (await about(world, "", CY)).text


async def test_the_form_in_the_home_tab_writes_edits_and_clears_it(world):
    slack, secret = world.slack, marker()

    async def form():
        await slack.click(BEN, await home(world, BEN), "edit_about_me")
        return await slack.until(lambda: slack.modal(BEN))

    dialog = await form()
    assert "everywhere, channels included" in dialog.text and "1,000 characters" in dialog.text
    await slack.submit(BEN, {"about_me": "x" * 1001})
    assert "can have 1,000" in dialog.errors["about_me"]
    await slack.submit(BEN, {"about_me": f" <!here> {secret}\nSecond line "})
    await slack.until(lambda: f"<!here> {secret}\nSecond line" in slack.home(BEN).text)
    assert "Everywhere: 1 “about me” text" in slack.home(BEN).text
    admins = await home(world, ADA)
    assert secret not in admins.text and "that you are not in" not in admins.text

    assert secret in str((await form()).blocks)
    await slack.submit(BEN, {"about_me": ""})
    await slack.until(lambda: "no “about me” now" in slack.home(BEN).text)
    await world.idle()
    assert not world.on_disk(secret)


@pytest.mark.parametrize("new", ["I like brief answers", "reset"])
async def test_a_change_takes_the_old_text_and_only_the_answers_that_repeat_it(world, new):
    secret, kept = marker(), marker()
    await about(world, f"I like brief answers and {secret}")
    musing = Call("calculate", {"expression": "6*7"}, reasoning=f"They like {secret}")
    world.model.queue(musing, kept, f"You like {secret}")
    root = await world.ask("first")
    await world.ask("second", thread=root)
    await world.slack.forward(CY, world.slack.replies(root)[-1], RANDOM, f"<@{world.slack.bot_user}> see")
    await world.idle()
    assert secret in world.prompt

    release = asyncio.Event()
    world.model.queue(Say(f"Still {secret}", hold=release), "Afresh")
    running = await world.mention("third", channel=world.slack.dm(BEN))
    await world.model.until(lambda: world.model.active)
    assert "also forgot 1 answer that" in (await about(world, new)).text
    release.set()
    assert world.answers(running) == ["Afresh"] and secret not in world.prompt
    await assert_forgotten(world, secret, thread=root)
    assert kept in world.prompt and ("brief answers" in world.prompt) == (new != "reset")


@pytest.mark.usefixtures("deploys")
async def test_an_approved_call_goes_on_with_the_askers_and_not_the_approvers(stopped_world):
    world, bens, adas = stopped_world, marker(), marker()
    await world.start()
    await about(world, bens)
    await about(world, adas, ADA)
    world.model.queue(Call("deploy", {"target": "prod"}))
    question = await world.ask("ship it")
    await world.slack.click(ADA, world.slack.replies(question)[-1], "approve")
    await world.idle()
    assert "deployed prod" in world.prompt and bens in world.prompt and adas not in world.prompt


@pytest.mark.settings(apps=["A0OTHER"])
async def test_it_does_not_go_with_an_apps_question_that_its_person_regenerates(world):
    secret = marker()
    await about(world, secret)
    question = await world.slack.post_as_app(GENERAL, f"<@{world.slack.bot_user}> look")
    await world.idle()
    await world.slack.click(BEN, world.slack.replies(question)[0], "regenerate")
    await world.idle()
    assert len(world.model.requests) == 2 and secret not in world.prompt


async def test_it_is_exported_and_forgotten_with_its_person_and_not_with_a_channel(world):
    secret, cys, store = marker(), marker(), world.bot.store
    world.model.script = leak
    await about(world, secret)
    await about(world, cys, CY)
    await confirmed(world, "forget all", BEN, world.slack.dm(BEN))
    await confirmed(world, f"forget from:<@{BEN}>")
    assert (await export_me(world))["about_me"]["text"] == secret
    assert secret in str(await export_for_operator(store, user=BEN, channel=None, ts=None))
    assert "about_me" not in await export_me(world, ADA)

    root = await world.ask("hello")
    await world.ask("what did you tell him?", user=ADA, thread=root)
    assert disguised(secret) in world.answers(root)[-1]
    card = await command(world, "forget me", BEN)
    assert "1 question, 2 answers and 1 “about me” text" in card.text
    await confirm(world, card)
    await assert_forgotten(world, secret, thread=root)

    assert world.on_disk(cys)
    late = {"type": "app_uninstalled", "event_ts": str(time.time() - 3600)}
    await world.slack.send_event(late)
    await world.idle()
    assert world.on_disk(cys)
    await world.slack.uninstall()
    await world.slack.until(lambda: not world.on_disk(cys))


async def test_the_stand_in_answers_from_it(world):
    world.model.script = stand_in
    await about(world, "My team is Payments")
    assert world.answers(await world.ask("what is my team?")) == ["Your team is Payments."]
    assert "don't know" in world.answers(await world.ask("what is my team?", user=CY))[0]
