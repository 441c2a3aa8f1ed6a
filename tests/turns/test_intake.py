"""When the bot speaks, whom it serves, and what it reads of a thread."""

import asyncio

import pytest

from playground.model import Say
from storage.tables import channels
from tests.world import ADA, BEN, CY, GENERAL, RANDOM, marker


async def reply(world, user, text, to, **more):
    """Posts without a mention. Returns whether the bot answered."""
    before = len(world.model.requests)
    await world.slack.post(user, GENERAL, text, thread=to, **more)
    await world.idle()
    return len(world.model.requests) > before


async def test_plain_follow_ups_are_answered_until_someone_else_talks(world):
    question = await world.ask("hello")
    assert await reply(world, BEN, "and then?", question)
    assert not await reply(world, BEN, f"<@{CY}> can you check?", question)
    assert await reply(world, BEN, "one more", question, broadcast=True)
    assert not await reply(world, CY, "checking", question)
    assert not await reply(world, BEN, "thanks", question)
    await world.ask("sum it up", thread=question)
    assert "Ben: @Cy can you check?" in world.prompt and "Cy: checking\nBen: thanks" in world.said[-2][1]


async def test_someone_elses_thread_is_never_a_private_talk(world):
    root = await world.slack.post(ADA, GENERAL, "release plan")
    await world.ask("thoughts?", thread=root)
    assert "Ada: release plan" in world.prompt
    assert not await reply(world, BEN, "Ada, see above", root)


@pytest.mark.parametrize(
    ("mode", "top_level", "follow_up"),
    [("auto", False, True), ("mentions", False, False), ("all", True, True)],
)
async def test_answer_modes(world, mode, top_level, follow_up):
    await world.bot.store.write(channels.choose, GENERAL, answer=mode)
    question = await world.ask("hello")
    assert await reply(world, BEN, "plain follow-up", question) == follow_up
    assert await reply(world, BEN, "plain post", None) == top_level
    assert not await reply(world, BEN, f"<@{CY}> lunch?", None)


async def test_bots_are_never_answered(world):
    await world.bot.store.write(channels.choose, GENERAL, answer="all")
    await world.slack.post_as_app(GENERAL, f"<@{world.slack.bot_user}> ping")
    await world.slack.post_as_app(GENERAL, "ping", user=None)
    await world.idle()
    assert world.model.requests == []


async def test_an_alert_whose_text_is_only_in_attachments_is_read(world):
    body = [{"type": "section", "text": {"type": "mrkdwn", "text": "disk 97% full on db-3"}}]
    alert = await world.slack.post_as_app(GENERAL, attachments=[{"blocks": body}])
    await world.ask("investigate", thread=alert)
    assert "Alerts: disk 97% full on db-3" in world.prompt
    assert await reply(world, BEN, "and now?", alert)


async def test_a_long_thread_gives_its_root_and_newest_replies_and_states_the_gap(world):
    world.slack.page_size = 50
    root = await world.slack.post(ADA, GENERAL, "the root", deliver=False)
    for number in range(120):
        await world.slack.post(CY, GENERAL, f"reply-{number}.", thread=root, deliver=False)
    await world.ask("catch me up", thread=root)
    (_, background), (_, posts), _ = world.said
    assert "Ada: the root" in background and "[Some messages are missing here.]\nCy: reply-40." in posts
    assert "reply-119." in world.prompt


async def test_a_thread_that_cannot_be_read_is_stated_as_a_gap(world):
    root = await world.slack.post(ADA, GENERAL, "the root")
    world.slack.fail("conversations.replies", "missing_scope")
    await world.ask("well?", thread=root)
    assert "[Some messages are missing here.]" in world.prompt
    assert world.answers(root) == ["OK."]


async def test_what_people_say_to_each_other_is_read_but_never_stored(world):
    aside, asked = marker(), marker()
    root = await world.slack.post(ADA, GENERAL, aside)
    await world.slack.post(CY, GENERAL, f"re {aside}", thread=root)
    await world.ask(asked, thread=root)
    assert aside in world.prompt
    assert world.on_disk(asked)
    assert not world.on_disk(aside)


@pytest.mark.settings(channels=f"{GENERAL.lower()}, COTHER")
async def test_only_allowed_channels_are_served(world):
    secret = marker()
    assert world.answers(await world.ask("hello")) == ["OK."]
    assert world.answers(await world.ask("hello", channel=world.slack.dm(BEN))) == ["OK."]
    assert "not enabled in this channel" in world.answers(await world.ask(secret, channel=RANDOM))[0]
    assert not world.on_disk(secret)


@pytest.mark.parametrize("allowed", [True, False])
@pytest.mark.parametrize(
    ("setting", "flags"),
    [("allow_guests", {"is_restricted": True}), ("allow_outsiders", {"team_id": "TFAR"})],
)
async def test_guests_and_outsiders(stopped_world, setting, flags, allowed):
    world, words = stopped_world, marker()
    await world.start(**{setting: allowed})
    question = await world.ask(words, user=world.slack.add_user("UVISITOR", "Vi", **flags))
    [answer] = world.answers(question)
    assert (answer == "OK.") if allowed else ("not enabled for" in answer)
    await world.ask("what was said?", thread=question)
    assert (words in world.prompt) == allowed


@pytest.mark.settings(allow_guests=False)
async def test_a_failed_look_up_lets_nobody_past_a_restriction(world):
    world.slack.fail("users.info", "internal_error", times=None)
    assert "did not tell me whether" in world.answers(await world.ask("hello"))[0]


@pytest.mark.settings(questions_per_minute=2)
async def test_the_rate_limit_is_per_person(world):
    answers = [world.answers(await world.ask("hi", user=user))[0] for user in (BEN, BEN, BEN, CY)]
    assert [answer == "OK." for answer in answers] == [True, True, False, True]
    assert "at most 2 questions a minute" in answers[2]


@pytest.mark.settings(questions_per_minute=2)
async def test_refused_questions_do_not_extend_the_rate_limit(world):
    now = float(world.slack.new_ts())
    answers = [world.answers(await world.ask("hi", ts=f"{now - ago:.6f}"))[0] for ago in (70, 69, 30, 20, 1)]
    assert [answer == "OK." for answer in answers] == [True, True, False, False, True]


@pytest.mark.settings(max_queued=2, max_turns=1)
async def test_a_full_queue_tells_the_asker_at_once(world):
    hold = asyncio.Event()
    world.model.script = lambda request: Say("OK.", hold=hold)
    first, second, third = [await world.mention("hi") for _ in range(3)]
    await world.slack.until(lambda: "2 questions waiting" in "".join(world.answers(third)))
    hold.set()
    await world.idle()
    assert world.answers(first) == world.answers(second) == ["OK."]
