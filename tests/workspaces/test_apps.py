"""Posts that no person typed into Slack."""

import logging

import pytest

from bot.turns.app_askers import MOST_ANYWHERE
from playground.model import Call
from tests.acting import command, notices
from tests.turns.conftest import deploys  # noqa: F401
from tests.world import ADA, BEN, CY, GENERAL

ASK = "<@UBOT> look into this"
WORKFLOW = {"user": None, "bot_id": "BFLOW", "app_id": "A0FLOW", "name": "Triage"}
listed = pytest.mark.settings(apps=("A0FLOW", "A0OTHER"), allow_guests=False)


async def post(world, text=ASK, thread=None, channel=GENERAL, **app):
    message = await world.slack.post_as_app(channel, text, thread, **app)
    await world.idle()
    return message


@pytest.mark.settings(apps=("USLACK",))
async def test_a_system_notice_is_no_question(world):
    dm = world.slack.dm(BEN)
    for channel in (dm, GENERAL):
        await world.slack.post_as_slack(channel, "<@UBOT> was added by an admin")
    await world.restart()  # a DM's next turn looks for messages that it has missed
    await world.ask("hello", channel=dm)
    assert len(world.model.requests) == len(world.slack.calls_to("chat.startStream")) == 1


@pytest.mark.parametrize("channel", [GENERAL, "DBEN"])
async def test_what_an_app_posts_in_a_persons_name_is_theirs(world, secret, channel):
    world.slack.dm(BEN)
    world.model.queue(secret)
    question = await post(world, f"<@UBOT> {secret}", channel=channel, user=BEN)
    await post(world, "and then?", question, channel, user=BEN)
    assert world.answers(question) == [secret, "OK."] and f"Ben: {secret}" in world.prompt
    await world.delete(question)
    assert not world.on_disk(secret)
    await world.slack.until(lambda: notices(world, BEN))


async def test_such_a_post_is_theirs_in_a_listing_too(world):
    root = await post(world, "lunch at one", user=CY)
    await world.ask("when?", thread=root)
    assert "Cy: lunch at one" in world.prompt


async def test_such_a_question_outlasts_a_failed_look_up(world):
    world.slack.fail("users.info", 503, times=2)
    assert world.answers(await post(world, user=BEN)) == ["OK."]


async def test_an_unlisted_app_is_ignored_and_its_ids_are_logged_once(world, caplog, secret):
    caplog.set_level(logging.INFO, "handlers")
    await post(world, f"<@UBOT> {secret}")
    [line] = [vars(record) for record in caplog.records if "WIPEBOARD_APPS" in record.message]
    assert line["ids"] == ["A0OTHER", "BOTHERAPP", "UOTHERAPP"] and secret not in str(line)
    assert not world.model.requests


@pytest.mark.parametrize(("id", "app"), [("a0flow", WORKFLOW), ("Bflow", WORKFLOW), ("uotherapp", {})])
async def test_a_listed_app_is_answered_once_and_only_when_it_mentions_the_bot(stopped_world, id, app):
    world = stopped_world
    await world.start(apps=(id,), allow_guests=False)
    question = await post(world, **app)
    assert f"{app.get('name', 'Alerts')}: look into this" in world.prompt
    await world.slack.edit(question, f"{ASK}, now at 50%")
    await post(world, "no mention", question, **app)
    for text in ("a person chimes in", "and goes on"):
        await world.slack.post(BEN, GENERAL, text, question)
    await world.idle()
    assert world.answers(question) == ["OK."] and len(world.model.requests) == 1
    assert not world.slack.calls_to("chat.startStream")  # only its recipient would see the text grow


@listed
async def test_another_organizations_copy_of_a_listed_app_is_ignored(world):
    world.slack.add_user("UTHEIRS", "Alerts", is_bot=True, team_id="TOTHER")
    assert not world.answers(await post(world, user="UTHEIRS", bot_id="BTHEIRS"))


@pytest.mark.settings(apps=("A0OTHER",), questions_per_minute=2)
@pytest.mark.parametrize("how", ["in the thread", "at the top", "as a person"])
async def test_a_bot_that_answers_every_reply_runs_out(world, monkeypatch, how):
    """Refusals count too, since it answers those as well."""
    monkeypatch.setitem(MOST_ANYWHERE, 3600, 7)
    sender = {"user": BEN} if how == "as a person" else {}
    last, replies = await post(world, **sender), 0
    while (count := sum(m.user == "UBOT" for m in world.slack.channels[GENERAL].messages.values())) > replies:
        replies = count
        assert replies < 10
        last = await post(world, thread=None if how == "at the top" else last, **sender)
    assert replies == (5 if how == "in the thread" else 7) and len(world.model.requests) == 2


@listed
async def test_only_an_admin_decides_for_an_app(deploys, world):  # noqa: F811
    world.model.queue(Call("deploy", {"target": "prod"}))
    card = world.slack.replies(await post(world, **WORKFLOW))[-1]
    assert "<@" not in card.text and "BFLOW>" not in (await command(world, "history")).text
    await world.slack.click(BEN, card, "approve")
    [refusal] = await world.slack.until(lambda: world.slack.privates(BEN))
    assert refusal.text == "Only a workspace admin can decide this." and not deploys
    await world.slack.click(ADA, card, "approve")
    await world.idle()
    assert deploys == ["prod"]


@listed
@pytest.mark.parametrize("app", [WORKFLOW, {}])
async def test_anyone_who_may_use_the_bot_can_regenerate_for_an_app(world, app):
    world.model.queue("One.", "Two.")
    question = await post(world, **app)
    await world.slack.join(world.slack.add_user("UGUS", "Gus", is_restricted=True), GENERAL)
    for user, answer in [("UGUS", "One."), (CY, "Two.")]:
        await world.slack.click(user, world.slack.replies(question)[0], "regenerate")
        await world.idle()
        assert world.answers(question) == [answer]


@listed
async def test_an_apps_deleted_question_is_forgotten_and_nobody_is_told(world, down, secret, monkeypatch):
    monkeypatch.setattr("bot.forgetting.notice.QUIET_SECONDS", 0)
    world.model.queue(secret)
    question = await post(world, f"<@UBOT> {secret}")
    async with down():
        await world.slack.delete(question, deliver=False)
        world.slack.calls.clear()
    await world.bot.reconciler.sweep()
    await world.idle()
    assert not world.on_disk(secret)
    assert not [call for call in world.slack.calls if call.method.startswith("chat.")]
