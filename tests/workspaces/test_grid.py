"""A workspace on Enterprise Grid."""

import pytest

from bot.turns import notices
from storage.outcomes import Outcome
from tests.acting import asks, command
from tests.world import ADA, GENERAL, RANDOM


@pytest.fixture
async def grid(stopped_world):
    stopped_world.slack.enterprise_id = "E0ORG"
    await stopped_world.start()
    return stopped_world


async def test_colleagues_are_answered_and_other_organizations_are_not(grid):
    slack = grid.slack
    for user, team in [("WSIS", "T0SISTER"), ("WNONE", None), ("WORG", "E0ORG")]:
        slack.add_colleague(user, user, team)
        assert grid.answers(await grid.ask("hello", user=user)) == ["OK."]
        assert slack.calls_to("chat.startStream")[-1].args["recipient_team_id"] == (team or slack.team_id)
    slack.add_user(
        "WEVE", "Eve", team_id="TEVE", enterprise_user={"enterprise_id": "E0EVE", "teams": ["TEVE"]}
    )
    assert grid.answers(await grid.ask("hello", user="WEVE")) == [notices.sentence(Outcome.OUTSIDER)]

    slack.add_colleague("WNEW", "New", "T0SISTER")
    slack.fail("users.info", "user_not_visible")
    assert grid.answers(await grid.ask("hello", user="WNEW")) == [notices.sentence(Outcome.UNKNOWN_PERSON)]


async def test_the_organizations_admins_are_ours_and_a_sister_workspaces_are_not(grid):
    slack = grid.slack
    admins = {
        slack.add_colleague("WADMIN", "a", "T0SISTER", org_role="is_admin"): True,
        slack.add_colleague("WOWNER", "b", None, org_role="is_owner"): True,
        slack.add_colleague("WHERE", "c", None, joined=True, is_admin=True): True,
        slack.add_colleague("WTHERE", "d", "T0SISTER", joined=True, is_admin=True): False,
        slack.add_colleague("WNOWHERE", "e", None, is_admin=True): False,
        slack.add_user(
            "WEVE", "f", team_id="TEVE", enterprise_user={"enterprise_id": "E2", "is_admin": 1}
        ): False,
    }
    await grid.ask("hello")
    for user in admins:
        await slack.join(user, GENERAL)
    assert {user: asks(await command(grid, "forget all", user)) for user in admins} == admins


async def test_a_sister_workspace_does_not_learn_the_names_of_our_public_channels(grid):
    await grid.ask(f"what is <#{RANDOM}|>?", user=ADA)
    assert "#random" in grid.prompt
    grid.slack.add_colleague("WSIS", "Sis", "T0SISTER")
    await grid.ask(f"what is <#{RANDOM}|>?", user="WSIS", channel=grid.slack.dm("WSIS"))
    assert "#random" not in grid.prompt


async def test_a_button_works_when_its_payload_names_no_workspace(grid):
    grid.model.queue("One.", "Two.")
    question = await grid.ask("hello", user=ADA)
    await grid.slack.click(ADA, grid.slack.replies(question)[0], "regenerate", deliver=False)
    press = grid.slack.held[-1]
    press.payload |= {"team": None, "enterprise": {"id": "E0ORG"}, "is_enterprise_install": True}
    del press.payload["user"]["team_id"]
    await grid.slack.deliver(press)
    await grid.idle()
    assert grid.answers(question) == ["Two."]
