"""The Home tab, the hello and suggested prompts."""

import json

import pytest

from bot.channels.choices import choose
from tests.acting import command, home, next_receipt
from tests.world import ADA, BEN, CY, GENERAL, marker


async def test_a_person_sees_exports_and_erases_their_own_part(world):
    slack, secret, theirs = world.slack, marker(), marker()
    await world.ask(secret)
    await world.ask(secret, channel=slack.dm(BEN))
    await world.ask(theirs, user=CY)
    view = await home(world, BEN)
    assert "|general>: 1 question and 1 answer" in view.text and "Our DM: 1 question" in view.text
    assert "admins" not in view.text and secret not in view.text

    await slack.click(BEN, view, "export_me")
    await slack.until(lambda: "file that holds 2 questions and 2 answers" in slack.home(BEN).text)
    assert len(json.loads(slack.uploads[0].data)["messages"]) == 4

    await slack.click(BEN, view, "forget_me")
    dialog = await slack.until(lambda: slack.modal(BEN))
    assert "*2 questions and 2 answers*" in dialog.text and world.on_disk(secret)
    await slack.submit(BEN)
    assert (await next_receipt(world, BEN, 0)).channel == slack.dm(BEN)
    assert not world.on_disk(secret) and world.on_disk(theirs)
    await slack.until(lambda: "Nothing. Mention me" in slack.home(BEN).text)


async def test_an_admin_sees_every_channel_in_numbers_and_only_their_own_by_name(world):
    secret = marker()
    hidden = world.slack.add_channel("GHIDDEN", "layoffs", [BEN], "group")
    for channel in (GENERAL, hidden, world.slack.dm(BEN)):
        await world.ask(secret, channel=channel)
    await command(world, "keep 50")
    await command(world, "set budget 1")
    view = await home(world, ADA)
    assert "|general>:* 1 question and 1 answer\nKeeps the newest 50 messages" in view.text
    assert "budget is used up" in view.text and "Next trim" in view.text
    assert "that you are not in:* 1 question" in view.text and "*1 DM:* 1 question" in view.text
    assert not any(word in str(view.body) for word in (secret, "layoffs", hidden, BEN))

    world.slack.fail("users.info", "internal_error")
    view = await home(world, ADA)
    assert "admins" not in view.text and "details are missing" in view.text


async def test_the_admins_view_fits_however_many_channels_there_are(world):
    await world.bot.store.write(lambda tx: [choose(tx, ADA, f"C{n}", "keep", 5) for n in range(150)])
    assert "*70 more channels:*" in (await home(world, ADA)).text


async def test_the_bot_says_hello_once_when_it_joins_and_not_when_people_do(world):
    slack = world.slack
    fresh = slack.add_channel("CFRESH", "fresh", [BEN], with_bot=False)
    joined = slack.wrap({"type": "member_joined_channel", "user": slack.bot_user, "channel": fresh}).payload
    slack.channels[fresh].members.append(slack.bot_user)
    await slack.send_event(joined)
    await slack.send_event(joined)
    await slack.join(CY, fresh)
    await slack.until(lambda: slack.messages(fresh))
    await command(world, "help")
    [hello] = slack.messages(fresh)
    assert "newest 200 messages" in hello.text and "Forget this message" in hello.text


@pytest.mark.settings(tools=("calculate",))
async def test_suggested_prompts_fit_the_tools_on_offer(world):
    await world.slack.open_home(BEN, "messages")
    prompts = await world.slack.until(lambda: world.slack.prompts.get(world.slack.dm(BEN)))
    assert [prompt["title"] for prompt in prompts] == ["What can you do?", "Work something out"]
