"""Slack adds a link's preview to a message that it has already delivered."""

import pytest

from tests.acting import forget_by_shortcut, notices
from tests.forgetting.leaks import assert_forgotten, leak
from tests.world import BEN, CY, GENERAL, RANDOM, marker

URL = "https://example.com/post"


def preview(text, url=URL):
    return [{"from_url": url, "original_url": url, "title": "A post", "text": text}]


@pytest.fixture
def wait(monkeypatch):
    return lambda seconds: monkeypatch.setattr("bot.memory.unfurls.WAIT_SECONDS", seconds)


async def late(world, kind, secret):
    """A link, and what Slack makes of it."""
    if kind == "page":
        return URL, preview(secret)
    original = await world.slack.post(CY, RANDOM, secret)
    return world.slack.permalink(original), [world.slack.copy_of(original)]


@pytest.mark.parametrize("kind", ["page", "message"])
async def test_a_question_waits_for_its_preview_and_gets_one_answer(world, wait, secret, kind):
    wait(600)
    url, attachments = await late(world, kind, secret)
    question = await world.mention(f"what is <{url}>?")
    await world.slack.until(lambda: world.slack.calls_to("users.info"))  # its turn has begun
    await world.slack.unfurl(question, attachments)
    await world.slack.redeliver(next(e for e in world.slack.envelopes if "previous_message" in e.event))
    await world.idle()
    [request] = world.model.requests
    assert request.text.count(secret) == 1 and world.answers(question) == ["OK."]


async def test_no_wait_without_a_link_that_lacks_its_preview(world, wait, secret):
    wait(600)
    await world.ask("no link")
    await world.ask(f"in code: `<{URL}>`")
    await world.ask(f"<{URL}>", attachments=preview(secret))
    assert secret in world.prompt and not world.slack.calls_to("conversations.replies")


async def test_a_preview_whose_event_came_first_is_found_in_slack(world, wait, secret):
    wait(0)
    question = await world.mention(f"<{URL}>", deliver=False)
    await world.slack.unfurl(question, preview(secret))
    await world.slack.emit(world.slack.held)
    await world.idle()
    assert secret in world.prompt


@pytest.mark.parametrize("channel", [GENERAL, "DBEN"])
@pytest.mark.parametrize("kind", ["page", "message"])
async def test_a_preview_that_misses_the_answer_is_read_with_the_next_question(
    world, wait, secret, kind, channel
):
    wait(0)
    world.model.script = leak
    world.slack.dm(BEN)
    url, attachments = await late(world, kind, secret)
    question = await world.ask(f"what is <{url}>?", channel=channel)
    await world.slack.unfurl(question, attachments)
    await world.idle()
    assert len(world.answers(question)) == 1
    await world.ask("and?", thread=question)
    assert world.prompt.count(secret) == 1 and world.prompt.count("what is") == 1
    await world.delete(question)
    await assert_forgotten(world, secret, thread=question)


@pytest.mark.parametrize("on", ["the question", "another post"])
async def test_a_removed_preview_is_forgotten_with_what_quotes_it(world, secret, on):
    unrelated, slack = marker(), world.slack
    world.model.queue(f"It says {secret}.", unrelated)
    if on == "the question":
        root = await world.ask(f"<{URL}>", attachments=preview(secret))
    else:
        root = await slack.post(CY, GENERAL, f"<{URL}>", attachments=preview(secret))
        await world.ask("what is that?", thread=root)
    assert secret in world.prompt
    await world.ask("something else", thread=root)
    await slack.remove_previews(root)
    await world.idle()
    await assert_forgotten(world, secret, thread=root)
    assert unrelated in world.prompt and URL in world.prompt and len(world.answers(root)) == 3
    assert not notices(world, root.user)


async def test_a_link_edited_into_a_longer_one_loses_its_preview(world, wait, secret):
    wait(0)
    slack = world.slack
    question = await world.ask(f"<{URL}>", attachments=preview(secret))
    before = slack.payload_of(question)
    await slack.edit(question, f"<@UBOT> <{URL}2>", deliver=False)
    question.attachments = []
    await slack.emit(slack.change_event(question, before))
    await world.idle()
    assert not world.on_disk(secret)


async def test_a_preview_that_was_removed_during_an_outage_is_forgotten(world, down, secret):
    question = await world.ask(f"<{URL}>", attachments=preview(secret))
    async with down():
        await world.slack.remove_previews(question, deliver=False)
    await world.ask("and now?", thread=question)
    assert secret not in world.prompt and not world.on_disk(secret)


async def test_a_forwarded_message_is_not_taken_for_the_preview_of_a_link(world, wait, secret):
    wait(600)
    original = await world.slack.post(CY, RANDOM, "lunch?")
    question = await world.slack.forward(BEN, original, GENERAL, f"<@UBOT> <{URL}>")
    await world.slack.until(lambda: world.slack.calls_to("users.info"))  # its turn has begun
    await world.slack.unfurl(question, preview(secret))
    await world.idle()
    assert secret in world.prompt


async def test_regenerate_does_not_wait_for_a_preview_again(world, wait):
    wait(0)
    world.model.queue("One.", "Two.")
    question = await world.ask(f"<{URL}>")
    wait(600)
    await world.slack.click(BEN, world.slack.replies(question)[0], "regenerate")
    await world.idle()
    assert world.answers(question) == ["Two."]


async def test_a_narrow_forget_reaches_what_quotes_the_preview_of_an_unstored_post(world, secret):
    root = await world.slack.post(BEN, GENERAL, f"look at <{URL}>", attachments=preview(secret))
    world.model.queue(f"It says {secret}.")
    await world.ask("what is that?", thread=root)
    await forget_by_shortcut(world, root, rule="narrow")
    await world.idle()
    assert not world.on_disk(secret)
