"""What did it read?"""

import asyncio
import html
import re

import pytest

from handlers.listeners import show_sources
from playground.model import Call, Say
from tests.acting import forget_by_shortcut, open_dialog, press
from tests.world import ADA, BEN, CY, GENERAL, RANDOM, marker


async def shown_for(world, message, user=BEN):
    return await open_dialog(world, message, user, "show_sources")


def answer_to(world, question):
    return world.slack.replies(question)[-1]


def listed(card):
    """The links under each heading."""
    links = {}
    for block in card.blocks[1:]:
        for line in block["text"]["text"].splitlines() if block["type"] == "section" else ():
            if heading := re.match(r"\*(.+)\*", line):
                links[heading[1]] = under = []
            else:
                under.append(html.unescape(re.search(r"<(http[^|]+)\|", line)[1]))
    return links


def links(world, *messages):
    return [world.slack.permalink(message) for message in messages]


async def test_it_links_to_all_that_the_answer_read_and_to_nothing_else(world):
    slack, word = world.slack, marker()
    world.model.queue(Call("remember", {"quote": "tea at four"}), "Noted.")
    noted = await world.ask("tea at four", user=ADA)
    recalled = await world.ask(f"about {word}", user=ADA)
    await world.ask("unrelated", user=ADA)
    root = await slack.post(CY, GENERAL, f"{word} is down")
    first = await world.ask("why?", thread=root, files=[await slack.upload("log.txt", b"boom")])
    first_answer = answer_to(world, first)
    world.model.queue(Call("recall", {"query": word}), "Because.")
    question = await world.ask("really?", thread=root)
    answer = answer_to(world, question)
    await slack.post(CY, GENERAL, "posted later", root)
    await world.ask("asked later", thread=root)

    card = await shown_for(world, answer, CY)
    assert (card.via, card.thread_ts) == ("ephemeral", root.ts)
    found = listed(card)
    elsewhere = found.pop("From other threads")
    assert slack.permalink(recalled) in elsewhere
    assert set(elsewhere) <= set(links(world, recalled, answer_to(world, recalled)))
    assert found == {
        "The question": links(world, question),
        "Files in these messages": links(world, first),
        "Notes taken from these messages": links(world, noted),
        "Other posts in the thread": links(world, root),
        "Earlier in the conversation": links(world, first_answer, first),
    }
    assert word not in str(vars(card)) and not slack.privates(BEN) and not slack.pings


async def test_in_a_dm_it_spans_the_threads_and_leaves_out_what_was_forgotten(world):
    dm = world.slack.dm(BEN)
    first, oops = await world.ask("one", channel=dm), await world.ask("oops", channel=dm)
    await world.delete(oops)
    question = await world.ask("three", channel=dm)
    assert listed(await shown_for(world, answer_to(world, question))) == {
        "The question": links(world, question),
        "Earlier in the conversation": links(world, answer_to(world, first), first),
    }


async def test_a_long_list_comes_in_pages(world):
    root = await world.slack.post(CY, GENERAL, "post")
    posts = [await world.slack.post(CY, GENERAL, "post", root) for _ in range(show_sources.PAGE_SIZE + 4)]
    question = await world.ask("well?", thread=root)
    card = await shown_for(world, answer_to(world, question))
    first_page = listed(card)
    assert "page 1 of 2" in card.text and "Previous" not in card.text
    second_page = listed(await press(world, card, "next_sources"))
    assert "Next" not in card.text
    heading = "Other posts in the thread"
    assert first_page[heading] + second_page[heading] == links(world, *posts[::-1], root)
    assert listed(await press(world, card, "previous_sources")) == first_page

    world.slack.channels[GENERAL].members.remove(BEN)
    assert "only to its members" in (await press(world, card, "next_sources")).text


@pytest.mark.settings(allow_guests=False)
async def test_a_message_that_is_no_answer_gets_a_sentence(world):
    release = asyncio.Event()
    world.model.queue(Say("Let me", hold=release, hold_after=1))
    question = await world.mention("slowly")
    [reply] = await world.slack.until(lambda: world.slack.replies(question))
    assert "not mine" in (await shown_for(world, question)).text
    await world.slack.until(lambda: reply.text)
    assert "still writing" in (await shown_for(world, reply)).text

    release.set()
    refused = await world.ask("hi", user=guest(world))
    card = await shown_for(world, answer_to(world, refused))
    assert "not an answer" in card.text and card.thread_ts == refused.ts


@pytest.mark.settings(keep=2)
async def test_a_trimmed_answer_says_so_and_a_forgotten_one_lists_nothing(world):
    question = await world.ask("one")
    answer = answer_to(world, question)
    await world.ask("two", thread=question)
    await world.trim()
    card = await shown_for(world, answer)
    assert "trimmed" in card.text and listed(card) == {"The question": links(world, question)}
    await forget_by_shortcut(world, question)
    card = await shown_for(world, answer)
    assert "was erased" in card.text and not listed(card)


def guest(world):
    user = world.slack.add_user("UGUEST", "Gus", is_restricted=True)
    world.slack.channels[GENERAL].members.append(user)
    return user


async def test_another_channel_is_listed_only_for_those_who_may_read_it(world):
    slack, gus = world.slack, guest(world)
    slack.channels[RANDOM].members.remove(BEN)
    public = await slack.post(CY, RANDOM, "open")
    private = await slack.post(CY, slack.add_channel("GHUSH", "hush", [CY], "group"), "closed")
    question = await world.ask("see", user=CY, attachments=[slack.copy_of(public), slack.copy_of(private)])
    for user, may_read in ((CY, [private, public]), (BEN, [public]), (ADA, [public]), (gus, [])):
        card = await shown_for(world, answer_to(world, question), user)
        assert listed(card).get("From other channels", []) == links(world, *may_read)
        assert ("GHUSH" in str(card.blocks)) == (user == CY)


@pytest.mark.settings(allow_guests=False)
async def test_it_is_for_members_who_may_use_the_bot(world):
    answer = answer_to(world, await world.ask("hello"))
    world.slack.channels[GENERAL].members.remove(CY)
    assert "only to its members" in (await shown_for(world, answer, CY)).text
    assert "not enabled for guests" in (await shown_for(world, answer, guest(world))).text


async def test_nothing_is_listed_that_could_not_be_checked_after_an_outage(world):
    answer = answer_to(world, await world.ask("hello"))
    world.slack.fail("conversations.replies", "missing_scope", times=None)
    backup = world.back_up()
    await world.stop()
    world.restore(backup)
    await world.start()
    assert "did not let me check" in (await shown_for(world, answer)).text


async def test_an_app_without_the_shortcut_works_as_before(stopped_world):
    world, features = stopped_world, stopped_world.slack.features
    older = [each for each in features["shortcuts"] if each["callback_id"] != "show_sources"]
    world.slack.features = features | {"shortcuts": older}
    await world.start()
    assert (await forget_by_shortcut(world, await world.ask("hello"))).text.startswith("Erased 1 question")
