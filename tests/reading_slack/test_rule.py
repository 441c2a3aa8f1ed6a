"""Which other channels can be read, from where and by whom."""

from dataclasses import replace

import pytest

from bot import channel_access
from bot.channel_access import REFUSAL
from playground.model import Call
from tests.reading_slack.calling import in_dm, read
from tests.world import ADA, BEN, CY, GENERAL, RANDOM, marker

GUEST, OUTSIDER = "UGUEST", "UOUT"
EVERYONE = {"allow_guests": True, "allow_outsiders": True}


def add_visitors(slack):
    slack.add_user(GUEST, "Gus", is_restricted=True)
    slack.add_user(OUTSIDER, "Olga", team_id="T0OTHER")


async def tell(world, channel, user=BEN):
    """A secret that lies in that channel, and that no event has shown to the bot."""
    secret = marker()
    await world.slack.post(user, channel, secret, deliver=False)
    return secret


@pytest.mark.settings(**EVERYONE)
async def test_every_source_from_every_destination_for_every_asker(world):
    slack = world.slack
    add_visitors(slack)
    # Ben is in every source. Cy and the admin Ada are in none.
    sources = {
        "public": slack.add_channel("CPUBLIC", "public", [BEN]),
        "public with the guest": slack.add_channel("CGUESTS", "guests", [BEN, GUEST]),
        "private": slack.add_channel("CPRIVATE", "private", [BEN], "group"),
        "shared": slack.add_channel("CSHARED", "shared", [BEN, OUTSIDER]),
        "private with visitors": slack.add_channel("CDEAL", "deal", [BEN, GUEST, OUTSIDER], "group"),
        "public without the bot": slack.add_channel("CNOBOT", "nobot", [BEN], with_bot=False),
        "private without the bot": slack.add_channel("CHIDDEN", "hidden", [BEN], "group", with_bot=False),
        "group DM": slack.add_channel("GTALK", "mpdm-talk", [BEN, CY, ADA, GUEST, OUTSIDER], "mpim"),
        "DM": slack.dm(slack.add_user("UDI", "Di")),
    }
    secrets = {name: await tell(world, id, "UDI" if name == "DM" else BEN) for name, id in sources.items()}
    public = {"public", "public with the guest", "shared"}
    staff, here = [ADA, BEN, CY], {"channel": "C", "group": "P", "mpim": "G"}
    cells = [
        (slack.dm(BEN), BEN, public | {"private", "private with visitors"}),
        (slack.dm(CY), CY, public),
        (slack.dm(ADA), ADA, public),
        (slack.dm(GUEST), GUEST, {"public with the guest", "private with visitors"}),
        (slack.dm(OUTSIDER), OUTSIDER, {"shared", "private with visitors"}),
    ]
    for kind, letter in here.items():
        for visitors in ([], [GUEST], [OUTSIDER]):
            id = slack.add_channel(f"C{letter}{''.join(visitors)}", f"d{len(cells)}", staff + visitors, kind)
            cells += [(id, asker, set() if visitors else public) for asker in staff + visitors]

    calls = [Call("read_slack", {"channel": id}) for id in [*sources.values(), "CNOSUCH"]]
    world.model.script = lambda request: (
        "Done." if request.tool_results else replace(calls[0], also=calls[1:])
    )
    for destination, asker, allowed in cells:
        await world.ask("look", user=asker, channel=destination)
        results = dict(zip([*sources, "missing"], world.model.requests[-1].tool_results, strict=True))
        assert {name for name, secret in secrets.items() if secret in world.prompt} == allowed, (
            destination,
            asker,
        )
        assert {result for name, result in results.items() if name not in allowed} == {REFUSAL}


async def test_a_channel_is_found_however_it_is_written(world):
    world.slack.add_channel("C0TEAM", "équipe-eng", [ADA])
    secret = await tell(world, "C0TEAM", ADA)
    spellings = ["C0TEAM", "#C0TEAM", "<#C0TEAM>", "<#C0TEAM|old-name>", " #ÉQUIPE-Eng ", "e\u0301quipe eng"]
    for spelling in [*spellings, f"{world.slack.url}/archives/C0TEAM"]:
        assert secret in await read(world, channel=spelling), spelling
    world.slack.channels["C0TEAM"].name = "renamed"
    assert await read(world, channel="équipe-eng") == REFUSAL
    assert secret in await read(world, channel="renamed")


@pytest.mark.settings(**EVERYONE)
async def test_this_channel_needs_no_rights_beyond_being_in_it(world):
    add_visitors(world.slack)
    here = world.slack.add_channel("CDEAL", "deal", [BEN, GUEST, OUTSIDER], "group")
    secret = await tell(world, here)
    for channel in ("", "CDEAL", "#Deal", "this channel"):
        assert secret in await read(world, channel=channel, where={"user": GUEST, "channel": here})


@pytest.mark.parametrize("tool", ["read_slack", "summarize"])
async def test_whatever_slack_does_not_confirm_gets_the_same_refusal(world, tool):
    slack = world.slack
    slack.add_channel("CPRIVATE", "private", [BEN], "group")
    secret, private = await tell(world, RANDOM), await tell(world, "CPRIVATE")
    cases = [
        *[(method, RANDOM, {}) for method in ("conversations.info", "conversations.members", "users.info")],
        ("users.conversations", RANDOM, {}),
        ("users.conversations", "CPRIVATE", in_dm(world, BEN)),
        ("users.info", RANDOM, in_dm(world, BEN)),
    ]
    for method, channel, where in cases:
        assert (secret if channel == RANDOM else private) in await read(
            world, tool, channel=channel, where=where
        )
        for error in ("internal_error", "missing_scope"):
            slack.fail(method, error, times=None)
            assert await read(world, tool, channel=channel, where=where) == REFUSAL, (method, error)
            slack.heal()


async def test_a_slack_that_hangs_gets_the_same_refusal(world, monkeypatch):
    monkeypatch.setattr(channel_access, "CHECK_SECONDS", 0.05)
    with world.slack.hold("conversations.members"):
        assert await read(world, channel=RANDOM) == REFUSAL


async def test_rights_are_those_of_this_moment_though_no_event_came(world):
    slack = world.slack
    add_visitors(slack)
    secret = await tell(world, RANDOM)
    general, random = slack.channels[GENERAL], slack.channels[RANDOM]
    changes = [
        (lambda: general.members.append(GUEST), lambda: general.members.remove(GUEST)),
        (
            lambda: slack.users[CY].update(is_restricted=True),
            lambda: slack.users[CY].update(is_restricted=False),
        ),
        (lambda: setattr(random, "kind", "group"), lambda: setattr(random, "kind", "channel")),
        (lambda: random.members.remove(slack.bot_user), lambda: random.members.append(slack.bot_user)),
    ]
    for change, undo in changes:
        assert secret in await read(world, channel=RANDOM)
        change()
        assert await read(world, channel=RANDOM) == REFUSAL
        undo()


async def test_the_operator_decides_which_channels_and_whether_at_all(stopped_world):
    world = stopped_world
    secret, here = await tell(world, RANDOM), await tell(world, GENERAL)
    await world.start(channels=[GENERAL])
    assert await read(world, channel=RANDOM) == REFUSAL
    assert here in await read(world, channel=GENERAL, where=in_dm(world, BEN))
    await world.restart(channels=[], tools=["summarize"])
    assert await read(world, "summarize", channel=RANDOM) == REFUSAL
    assert here in await read(world, "summarize", channel="#general")
    assert all(secret not in request.text for request in world.model.requests)


@pytest.mark.settings(apps=["A0OTHER"])
async def test_an_app_reads_only_where_it_asks_and_is_no_obstacle_to_people(world):
    slack = world.slack
    secret, here = await tell(world, RANDOM), await tell(world, GENERAL)
    calls = [Call("read_slack", {"channel": RANDOM}), Call("read_slack", {})]
    world.model.script = lambda request: (
        "Done." if request.tool_results else replace(calls[0], also=calls[1:])
    )
    await slack.post_as_app(GENERAL, f"<@{slack.bot_user}> look")
    await world.idle()
    refused, own = world.model.requests[-1].tool_results
    assert refused == REFUSAL and here in own
    await slack.join("UOTHERAPP", GENERAL)
    assert secret in await read(world, channel=RANDOM)


async def test_a_large_channel_costs_a_few_calls_and_its_silent_guest_is_found(world):
    slack = world.slack
    crowd = [slack.add_user(f"U{n:05}", f"P{n}") for n in range(2500)]
    slack.channels[GENERAL].members += crowd
    secret = await tell(world, RANDOM)
    for _ in range(2):
        assert secret in await read(world, channel=RANDOM)
    assert len(slack.calls_to("users.list")) == 3
    assert len(slack.calls_to("users.info")) <= 5

    slack.users[crowd[-1]]["is_restricted"] = True
    await slack.emit(slack.event("user_change", user=slack.users[crowd[-1]]))
    assert await read(world, channel=RANDOM) == REFUSAL
    slack.channels[GENERAL].members.remove(crowd[-1])
    assert secret in await read(world, channel=RANDOM)
    await slack.join(slack.add_user(GUEST, "Gus", is_restricted=True), GENERAL)  # whom the list lacks
    assert await read(world, channel=RANDOM) == REFUSAL

    await world.restart()
    slack.fail("users.list", "internal_error")
    slack.channels[GENERAL].members.remove(GUEST)
    assert await read(world, channel=RANDOM) == REFUSAL
    assert secret in await read(world, channel=RANDOM)


async def test_a_public_channels_name_does_not_reach_a_silent_guest(world):
    slack = world.slack
    add_visitors(slack)
    await world.ask("no channel is mentioned")
    assert not slack.calls_to("conversations.members")
    for _ in range(2):
        await world.ask(f"what is <#{RANDOM}>?")
        assert "#random" in world.prompt
    assert len(slack.calls_to("conversations.members")) == 1
    await slack.join(GUEST, GENERAL)
    await world.ask(f"what is <#{RANDOM}>?")
    assert "#random" not in world.prompt
