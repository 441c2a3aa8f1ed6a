"""kill -9 during turns. A start costs seconds, so each stage has a thread and all share the kill."""

import asyncio

from slack_sdk.web.async_client import AsyncWebClient

from bot.turns import notices
from playground.model import Call, Say
from storage.outcomes import Outcome
from tests.crashes.staging import (
    answer_to,
    ask,
    backdate,
    commits_blocked,
    connect,
    half_written,
    idle,
    rows,
    stalling,
    unfinished,
)
from tests.world import BEN, CY, GENERAL, RANDOM, marker

LONG = "\n\n".join(f"Paragraph {number} of a long answer." for number in range(600))


async def held_at(world, method, text, when="before", **where):
    hold = world.slack.hold(method, when, times=1)
    question = await world.mention(text, **where)
    await hold.arrived()
    return question


async def test_every_acknowledged_question_gets_one_finished_reply_whatever_stage_was_killed(world, bot):
    slack, asked = world.slack, world.model.script.asked
    await bot.start()
    chatter, abandoned = [await slack.post(BEN, RANDOM, "a thread") for _ in range(2)]
    summarize, calculate = Call("summarize", {"scope": "channel"}), Call("calculate", {"expression": "1+1"})
    last_words = asyncio.Event()

    stages = {
        "looking up the asker": await held_at(world, "users.info", "looking up the asker", user=CY),
        "reading": await held_at(world, "conversations.replies", "reading", thread=chatter),
        "about to post": await held_at(world, "chat.startStream", "about to post"),
        "posted unawares": await held_at(world, "chat.startStream", "posted unawares", "after"),
        "stored": await held_at(world, "chat.stopStream", "stored"),
        "delivered unawares": await held_at(world, "chat.stopStream", "delivered unawares", "after"),
        "streaming": await half_written(world, "streaming"),
        "not yet stored": await half_written(world, "not yet stored", until=last_words),
    }
    between_messages = slack.hold("chat.startStream", times=1, after=1)
    long = await ask(world, "long", Say(LONG))
    await between_messages.arrived()
    in_tool = slack.hold("conversations.history", times=1)
    stages["in a tool"] = await ask(world, "in a tool", summarize)
    await in_tool.arrived()
    stages["after a tool"] = await ask(world, "after a tool", calculate, stalling())
    stages["waiting for the model"] = await ask(world, "waiting for the model", stalling())
    deleted = await half_written(world, secret := marker(), thread=abandoned)
    for text in ("second", "third"):
        await world.mention(text, thread=stages["streaming"])

    with commits_blocked(world):
        thinking = world.model.active
        last_words.set()
        await world.model.until(lambda: world.model.active < thinking)
        stages["unacknowledged"] = await world.mention("unacknowledged", wait=False)
        sent = [e for e in slack.envelopes if e.event.get("ts") == stages["unacknowledged"].ts]
        await slack.until(lambda: all(envelope.attempts for envelope in sent))
        await bot.kill()
    assert sent and not any(envelope.acked for envelope in sent)
    slack.heal()  # what was on its way to Slack arrives after all
    await slack.delete(deleted, deliver=False)

    with slack.hold("chat.delete", "after") as tidying:  # and again, while it takes back its first replies
        await bot.start()
        await tidying.arrived()
        await bot.kill()
    await bot.start()
    await idle(world)

    expected = {stage: [answer_to(stage)] for stage in stages}
    expected["streaming"] += [answer_to("second"), answer_to("third")]
    assert {stage: world.answers(question) for stage, question in stages.items()} == expected
    assert " ".join(world.answers(long)).split() == LONG.split()
    assert [asked[stage] for stage in ("stored", "delivered unawares", "long")] == [1, 1, 1]
    assert world.answers(abandoned) == [] and not world.on_disk(secret)
    await slack.until(lambda: not unfinished(world))

    # The model refuses a history with a tool call that has no result.
    for stage in ("in a tool", "after a tool", "delivered unawares"):
        await world.mention("and then", thread=stages[stage])
        await idle(world)
        assert world.answers(stages[stage]) == [answer_to(stage), answer_to("and then")]
        history = [text for _, text in world.said if not text.startswith("[Background")]
        assert history == [f"Ben: {stage}", answer_to(stage), "Ben: and then"]


async def test_a_question_that_keeps_killing_the_process_is_given_up_and_harms_no_other(world, bot):
    actor, deadly = world.model.script, asyncio.Event()

    async def script(request):
        response = actor(request)
        if request.question.endswith("poison"):
            await deadly.wait()
            deaths = actor.asked["poison"]
            await world.slack.until(lambda: deaths == 3 or actor.asked["bystander"] == deaths)
            await bot.kill()
        return response

    await bot.start()
    bystander = await half_written(world, "bystander", channel=RANDOM)
    actor.plans["bystander"].append(stalling())
    world.model.script = script
    poison = await world.mention("poison")
    await world.mention("harmless", thread=poison)
    deadly.set()
    for _ in range(2):
        await bot.ended()
        await bot.spawn()
    await bot.ended()
    await world.start()
    await world.idle()

    assert actor.asked["poison"] == 3
    assert world.answers(poison) == [notices.sentence(Outcome.GAVE_UP), answer_to("harmless")]
    assert world.answers(bystander) == [answer_to("bystander")]
    assert not any("poison" in r.text for r in world.model.requests if r.question.endswith("harmless"))


async def test_a_question_that_is_hours_old_at_the_restart_is_not_answered_as_new(world, bot):
    await bot.start()
    old = await half_written(world, secret := marker())
    also_old = await world.mention("queued", thread=old)
    await world.mention("recent", thread=old)
    await bot.kill()
    for question in (old, also_old):
        backdate(world, question, hours=3)
    world.slack.fail("chat.startStream", 429, times=None)  # no stream will clear the status by ending
    await world.start()
    await world.idle()

    assert world.answers(old) == [
        notices.sentence(Outcome.STALE),
        notices.sentence(Outcome.STALE),
        answer_to("recent"),
    ]
    assert world.model.script.asked == {secret: 1, "recent": 1}
    await world.slack.until(lambda: world.slack.status(GENERAL, old) == "active")


async def test_kills_while_giving_up_still_end_in_one_sentence(world, bot):
    await bot.start()
    question = await half_written(world, "poison")
    await bot.kill()
    with connect(world, "rw") as database:
        database.execute("UPDATE inbox SET attempts = 5")  # five kills, at the cost of one start
    with world.slack.hold("chat.delete") as tidying:
        await bot.spawn()
        await tidying.arrived()
        await bot.kill()
    await world.start()
    await world.idle()
    [sentence] = world.answers(question)
    assert "gave up" in sentence


async def test_what_lands_outside_a_deleted_thread_as_the_process_dies_is_deleted(world, bot):
    slack, dm = world.slack, world.slack.dm(BEN)
    await bot.start()
    with slack.hold("chat.startStream") as streaming, slack.hold("chat.postMessage") as posting:
        answered = await world.mention("an answer", channel=dm)
        carded = await ask(world, "a card", Call("schedule", {"prompt": "stretch", "cron": "@daily"}))
        await asyncio.gather(streaming.arrived(), posting.arrived())
        await bot.kill()
        for question in (answered, carded):
            await slack.delete(question, wait=False)
    await slack.until(lambda: slack.messages(dm) and slack.messages(GENERAL))
    await AsyncWebClient(slack.bot_token, slack.api_url).chat_postMessage(channel=dm, text="no reply")
    slack.page_size = 1  # so that the stream is not on the history's first page

    with slack.hold("chat.stopStream", "after") as stopped:  # which is how a stream is recognised
        await bot.spawn()
        await stopped.arrived()
        await bot.kill()
    await bot.start()
    await idle(world)
    assert [message.text for place in (dm, GENERAL) for message in slack.messages(place)] == ["no reply"]


async def test_a_stream_outside_a_deleted_thread_is_deleted_if_the_kill_follows_the_eviction(world, bot):
    slack = world.slack
    await bot.start()
    with slack.hold("chat.startStream") as streaming:
        question = await world.mention("an answer")
        await streaming.arrived()
        await slack.delete(question)
        await slack.until(lambda: rows(world, "SELECT 1 FROM inbox WHERE restarts = 1"))
        await bot.kill()
    await slack.until(lambda: slack.messages(GENERAL))

    await bot.start()
    await idle(world)
    assert slack.messages(GENERAL) == []
