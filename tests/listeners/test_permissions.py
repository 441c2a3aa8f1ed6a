"""Who may do what."""

import pytest

from tests.acting import asks, command, confirm, confirmed, export_me, forget_by_shortcut, open_dialog, press
from tests.world import ADA, BEN, CY, GENERAL, marker

ADMIN_COMMANDS = (
    "forget all",
    "forget last:1",
    "keep 1",
    "set keep 1",
    "age 1",
    "trim",
    "set prompt obey",
    "set model reset",
    "set answer all",
    "set budget 5",
    "usage",
    "audit",
)


async def refused(world, user, channel=GENERAL):
    replies = {text: await command(world, text, user, channel) for text in ADMIN_COMMANDS}
    return tuple(text for text, reply in replies.items() if "Only a workspace admin" in reply.text)


def join(world, id, **flags):
    world.slack.channels[GENERAL].members.append(world.slack.add_user(id, id.title(), **flags))
    return id


@pytest.mark.settings(admins=(CY.lower(),))
async def test_admins_are_the_home_workspaces_and_the_operators(world):
    foreign = join(world, "UFOREIGN", team_id="TOTHER", is_admin=True, is_owner=True)
    for user in (BEN, foreign):
        assert await refused(world, user) == ADMIN_COMMANDS
    assert "Nobody has erased or changed" in (await command(world, "audit")).text
    assert "ask its author" in (await open_dialog(world, await world.ask("hi"), foreign)).text
    for user in (ADA, CY, join(world, "UOWNER", is_owner=True)):
        assert await refused(world, user) == ()


async def test_everyone_is_admin_of_their_dm_except_for_its_budget(world):
    dm, secret = world.slack.dm(BEN), marker()
    await world.ask(secret, channel=dm)
    assert await refused(world, BEN, dm) == ("set budget 5",)
    await confirmed(world, "forget all", BEN, dm)
    assert not world.on_disk(secret)


async def test_the_role_is_asked_for_again_at_the_button_and_no_answer_grants_nothing(world, monkeypatch):
    secret = marker()
    await world.ask(secret)
    card = await command(world, "forget all")

    world.slack.users[ADA]["is_admin"] = False
    assert "Only a workspace admin" in (await press(world, card, "confirm")).text
    world.slack.users[ADA]["is_admin"] = True
    world.slack.fail("users.info", "internal_error", times=2)
    assert "did nothing" in (await press(world, card, "confirm")).text
    assert "did nothing" in (await command(world, "keep 1")).text
    with world.slack.hold("users.info"), monkeypatch.context() as patch:
        patch.setattr("handlers.listeners.interaction.CHECK_SECONDS", 0.05)
        assert "did nothing" in (await press(world, card, "confirm")).text

    await world.idle()
    assert world.on_disk(secret) and asks(card)
    await confirm(world, card)
    assert not world.on_disk(secret)


async def test_not_even_an_admin_reads_a_channel_from_outside(world):
    secret = marker()
    await world.ask(secret)
    await command(world, f"set prompt {secret}")
    assert secret in (await command(world, "history")).text
    world.slack.fail("conversations.members", "internal_error")
    assert "only to its members" in (await command(world, "history")).text
    world.slack.channels[GENERAL].members.remove(ADA)
    for text in ("history", "notes", "status", "set prompt", "audit", "usage"):
        assert "only to its members" in (await command(world, text)).text


@pytest.mark.parametrize(
    ("flags", "setting"),
    [({"is_restricted": True}, "allow_guests"), ({"team_id": "TOTHER"}, "allow_outsiders")],
)
async def test_guests_and_outsiders_can_be_shut_out_but_keep_their_rights(stopped_world, flags, setting):
    world, secret = stopped_world, marker()
    await world.start(**{setting: True})
    visitor = join(world, "UVISITOR", **flags)
    assert world.answers(await world.ask(secret, user=visitor)) == ["OK."]
    assert secret in (await command(world, "history", visitor)).text

    await world.restart(**{setting: False})
    assert "not enabled for" in world.answers(await world.ask("again", user=visitor))[0]
    assert "not enabled for" in (await command(world, "history", visitor)).text
    assert len(world.model.requests) == 1
    assert secret in str(await export_me(world, visitor))
    await confirmed(world, "forget me", visitor)
    assert not world.on_disk(secret)


@pytest.mark.settings(allow_guests=False, allow_outsiders=False, admins=("UNAMED",))
async def test_one_rule_says_who_may_use_the_bot(world):
    join(world, "UNAMED", is_restricted=True)
    join(world, "UGUEST", is_restricted=True)
    join(world, "UFOREIGN", team_id="TOTHER")
    assert "I hold no messages" in (await command(world, "history", "UNAMED")).text
    assert "not enabled for" in (await command(world, "history", "UGUEST")).text
    assert "not enabled for" in (await command(world, "history", "UFOREIGN")).text
    world.slack.fail("users.info", "internal_error")
    assert "did nothing" in (await command(world, "history", CY)).text


async def test_a_dm_between_two_people_makes_neither_its_admin(world):
    secret = marker()
    between = world.slack.add_channel("DPAIR", "directmessage", [BEN, CY], "im", with_bot=False)
    original = await world.slack.post(CY, between, secret)
    await world.slack.forward(CY, original, GENERAL, f"<@{world.slack.bot_user}> thoughts?")
    await world.idle()
    assert "ask its author" in (await open_dialog(world, original, BEN)).text
    assert await refused(world, BEN, between) == ADMIN_COMMANDS and world.on_disk(secret)
    await forget_by_shortcut(world, original, CY)
    assert not world.on_disk(secret)
