"""What admins set for a channel, and the operator's limits on questions."""

import asyncio

import pytest

from playground.model import Say
from tests.acting import command
from tests.world import ADA, BEN, CY, GENERAL, RANDOM, marker


async def test_a_prompt_holds_in_its_channel_until_it_is_reset(world):
    word = marker()
    await command(world, f"Set  Prompt “Say {word} &amp; Be\nBrief.”")
    assert "3,001 characters" in (await command(world, "set prompt " + "x" * 3001)).text
    await world.ask("hi")
    assert f"Say {word} & Be\nBrief." in world.prompt and "“" not in world.prompt
    assert word in (await command(world, "set prompt")).text
    await world.ask("hi", channel=RANDOM)
    assert word not in world.prompt and world.on_disk(word)
    await command(world, "set prompt reset")
    await world.ask("hi")
    await world.trim()
    assert word not in world.prompt and not world.on_disk(word)


@pytest.mark.settings(model="usual", models=("Big-Model",))
async def test_a_model_is_chosen_from_the_operators_list(world):
    async def model_after(text):
        reply = await command(world, f"set model {text}")
        await world.ask("hi")
        return world.model.requests[-1].body["model"], reply.text

    assert (await model_after("`big-model`"))[0] == "Big-Model"
    model, reply = await model_after("gpt-99")
    assert model == "Big-Model" and "not on the list" in reply and "`usual` or `Big-Model`" in reply
    assert (await model_after("reset"))[0] == "usual"


async def test_the_answer_mode_decides_what_counts_as_a_question(world):
    async def answered(mode):
        await command(world, f"set answer {mode}")
        question = await world.ask("hi")
        await world.slack.post(BEN, GENERAL, "and more", thread=question)
        plain = await world.slack.post(CY, GENERAL, "anyone?")
        await world.idle()
        return len(world.answers(question)), len(world.answers(plain))

    assert await answered("Mentions") == (1, 0)
    assert await answered("loudly") == (1, 0)
    assert await answered("to all") == (2, 1)
    assert await answered("top") == (2, 1)
    assert await answered("reset") == (2, 0)
    in_dm = await command(world, "set answer mentions", BEN, world.slack.dm(BEN))
    assert in_dm.text.startswith("In a DM I answer every message")


async def test_top_answers_a_new_post_and_then_only_its_author_until_someone_joins(world):
    async def answers_after(user, text, thread=None):
        post = await world.slack.post(user, GENERAL, text, thread=thread)
        await world.idle()
        return post, len(world.answers(thread or post))

    await command(world, "set answer top")
    root, answers = await answers_after(BEN, "how do I reset my password?")
    assert answers == 1
    assert (await answers_after(BEN, "and my PIN?", root))[1] == 2
    assert (await answers_after(CY, "thanks!", root))[1] == 2
    assert (await answers_after(BEN, "you are welcome", root))[1] == 2
    assert (await answers_after(CY, f"<@{world.slack.bot_user}> and mine?", root))[1] == 3
    for_cy, answers = await answers_after(BEN, f"<@{CY}> lunch?")
    assert answers == (await answers_after(BEN, "at noon", for_cy))[1] == 0


async def test_a_used_up_budget_refuses_before_the_model_and_names_the_admin(world):
    for typed in ("1.5M", "1500K tokens", "to 1,500,000/day", "= 1.5 million tokens per day"):
        reply = await command(world, f"set budget {typed}")
        assert reply.text.startswith("Done. This channel may use 1,500,000 tokens a day."), typed
    await command(world, "set budget 1")
    await world.ask("within")
    [refusal] = world.answers(await world.ask("beyond"))
    assert len(world.model.requests) == 1 and "00:00 UTC" in refusal
    [later] = world.answers(await world.ask("still beyond"))
    assert "00:00 UTC" in later and "<@" not in later
    await command(world, "set budget 2")
    assert f"<@{ADA}>" in world.answers(await world.ask("beyond the new one"))[0]
    assert "Wipeboard: budget used up\n" in (await command(world, "audit")).text
    assert "budget is used up" in (await command(world, "usage")).text
    assert world.answers(await world.ask("elsewhere", channel=RANDOM)) == ["OK."]
    await command(world, "set budget off")
    assert world.answers(await world.ask("again")) == ["OK."]
    assert f"<@{ADA}>" in refusal


async def test_usage_counts_answers_and_one_vote_a_person(world):
    [reply] = world.slack.replies(await world.ask("hi"))
    for user, side in ((BEN, "negative"), (BEN, "positive"), (ADA, "positive"), (CY, "negative")):
        await world.slack.click(user, reply, "feedback", side)
    text = (await command(world, "usage")).text
    assert "Today: 1 answer, " in text and " 0 tokens" not in text and "2 good, 1 bad" in text
    assert "Today: 0 answers, 0 tokens" in (await command(world, "usage", channel=RANDOM)).text


@pytest.mark.settings(questions_per_minute=2)
async def test_one_persons_rate_limit_leaves_others_alone(world):
    secret = marker()
    asked = [await world.ask(text) for text in ("one", "two", secret)]
    assert "at most 2 questions a minute" in world.answers(asked[2])[0]
    assert len(world.model.requests) == 2 and not world.on_disk(secret)
    assert world.answers(await world.ask("mine", user=CY)) == ["OK."]


@pytest.mark.settings(max_queued=2)
async def test_past_the_queue_limit_the_asker_is_told(world):
    go = asyncio.Event()
    world.model.script = lambda request: Say("Done.", hold=go)
    asked = [await world.mention(text) for text in ("one", "two", "three")]
    await world.slack.until(lambda: any("2 questions waiting" in text for text in world.answers(asked[2])))
    go.set()
    await world.idle()
    assert [world.answers(question) for question in asked[:2]] == [["Done."], ["Done."]]
    assert world.answers(await world.ask("three again")) == ["Done."]


@pytest.mark.settings(channels=(GENERAL,))
async def test_only_the_allowed_channels_and_dms_are_served(world):
    secret = marker()
    assert "not enabled in this channel" in world.answers(await world.ask(secret, channel=RANDOM))[0]
    assert world.model.requests == [] and not world.on_disk(secret)
    assert "not enabled in this channel" in (await command(world, "status", channel=RANDOM)).text
    for channel in (GENERAL, world.slack.dm(BEN)):
        assert world.answers(await world.ask("hi", channel=channel)) == ["OK."]
