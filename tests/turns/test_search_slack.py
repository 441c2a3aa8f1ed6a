"""`search_slack`, through Slack's search and through the scan of history."""

import asyncio
import logging

import pytest

from bot.memory import history_scan
from playground.model import Call, Fail, Say
from playground.model.standin import stand_in
from tests.acting import confirmed, forget_by_shortcut
from tests.forgetting.leaks import assert_forgotten, disguised, leak_after, use
from tests.world import ADA, BEN, CY, GENERAL, RANDOM, marker

SEARCH, SCOPE = "assistant.search.context", "search:read.public"
LISTINGS = ("conversations.history", "conversations.replies")


@pytest.fixture(params=["search", "scan"])
def either_way(request, world):
    if request.param == "scan":
        world.slack.scopes.remove(SCOPE)
    return request.param


async def search(world, query, within="", **where):
    """The result as the model saw it."""
    world.model.queue(Call("search_slack", {"query": query} | ({"channel": within} if within else {})))
    await world.ask("look it up", **where)
    return world.model.requests[-1].tool_results[0]


async def test_it_finds_posts_replies_and_trimmed_turns_and_stores_only_their_links(world, either_way):
    slack, said = world.slack, [marker() for _ in range(5)]
    await confirmed(world, "keep 2", channel=RANDOM)
    world.model.queue(f"The kiwi answer is {said[0]}")
    await world.ask(f"a kiwi question {said[1]}", user=CY, channel=RANDOM)
    await world.ask("something else", user=CY, channel=RANDOM)
    await world.trim()
    root = await slack.post(ADA, RANDOM, "lunch?")
    reply = await slack.post(CY, RANDOM, f"kiwi {said[2]}", root)
    await slack.edit(reply, f"kiwi for <@{ADA}> {said[2]}")
    await slack.post_as_app(GENERAL, f"{'words ' * 2000} kiwi {said[3]} {'words ' * 2000}")
    await slack.post(ADA, GENERAL, f"mango {said[4]}")

    world.model.queue(Call("search_slack", {"query": "kiwi"}), "Found them.")
    question = await world.ask("search for kiwi")
    [result] = world.model.requests[-1].tool_results
    link = slack.permalink(reply)
    assert f"in #random {link}\nCy: kiwi for @Ada {said[2]}" in result and "search for" not in result
    assert [word in result for word in said] == [True, True, True, True, False]
    assert len(result) < 2500 and ("History was scanned" in result) == (either_way == "scan")

    await world.ask("and?", thread=question)
    assert link in world.prompt and "`read_slack` opens" in world.prompt
    assert not any(word in world.prompt or world.on_disk(word) for word in said)
    assert "Found them" not in await search(world, "found them", thread=question)  # it is in view


async def test_no_hit_is_stored_by_a_turn_that_pauses_stops_or_fails(deploys, world, caplog):
    slack, secret = world.slack, marker()
    caplog.set_level(logging.DEBUG)
    link = slack.permalink(
        await slack.post(ADA, GENERAL, f"kiwi {secret}", files=[slack.add_file(f"{secret}.txt", b"")])
    )
    for ending in (Call("deploy", {"target": "prod"}), Fail(400), Say("So far", hold=asyncio.Event())):
        seen = len(world.model.requests)
        world.model.queue(Call("search_slack", {"query": "kiwi"}), ending)
        question = await world.mention("look it up")
        await world.model.until(lambda: world.model.requests[seen + 1 :])  # noqa: B023
        assert secret in world.prompt
        if isinstance(ending, Say):
            await slack.stop(BEN, GENERAL, question)
        await world.idle()
        assert not world.on_disk(secret)
        if isinstance(ending, Call):
            await slack.click(BEN, slack.replies(question)[-1], "approve")
            await world.idle()
            assert "deployed prod" in world.prompt and link in world.prompt and secret not in world.prompt
    assert len(slack.calls_to(SEARCH)) == 3
    for token in slack.action_tokens:
        assert not world.on_disk(token.rpartition(".")[2])
        assert not any(token in str(vars(r)) for r in caplog.records if not r.name.startswith("aiohttp"))


async def test_what_may_not_be_shown_leaves_no_trace_in_the_result(world, either_way):
    slack = world.slack
    await slack.post(ADA, RANDOM, "one kiwi")
    before = [await search(world, query) for query in ("kiwi", "mango")]
    slack.add_channel("CFAR", "far", [ADA], with_bot=False)
    slack.add_channel("GPRIVATE", "private", [ADA, BEN], "group")
    for channel in ["GPRIVATE", slack.dm(CY)] + ["CFAR"] * 25:
        await slack.post(CY if channel[0] == "D" else ADA, channel, "kiwi mango")
    for _ in range(12):
        await slack.post(CY, RANDOM, "kiwi mango")
    await confirmed(world, "forget me", CY)
    await forget_by_shortcut(world, await slack.post(ADA, GENERAL, "kiwi mango"), ADA)
    assert [await search(world, query) for query in ("kiwi", "mango")] == before
    assert "one kiwi" in before[0] and before[1].startswith("No message matches")
    assert len({await search(world, "kiwi", name) for name in ("#far", "private", "nowhere")}) == 1

    in_dm = await search(world, "kiwi", channel=slack.dm(BEN))
    assert "in #private " in in_dm and "one kiwi" in in_dm and in_dm.startswith("Matches: 2,")
    assert (await search(world, "kiwi", "Random", channel=slack.dm(BEN))).startswith("Matches: 1,")
    await slack.join(slack.add_user("UGUEST", "Gus", is_restricted=True), GENERAL)
    result = await search(world, "kiwi")
    assert "random" not in result and "No other channel could be searched" in result


async def test_deleting_a_shown_hit_erases_the_answer_and_an_unshown_one_does_not(world, either_way):
    slack, secret = world.slack, marker()
    posts = [await slack.post(ADA, RANDOM, f"kiwi {marker()}") for _ in range(11)]
    shown = await slack.post(ADA, RANDOM, f"kiwi {secret}")
    question = await use(world, leak_after("search_slack", query="kiwi"))
    assert "Matches: 10," in world.prompt and "More messages match" in world.prompt
    await world.delete(posts[0])
    assert world.on_disk(disguised(secret))
    await world.delete(shown)
    await assert_forgotten(world, secret, thread=question)


async def test_the_stored_links_are_withheld_once_their_channel_may_not_be_read(world):
    link = world.slack.permalink(await world.slack.post(ADA, RANDOM, "one kiwi"))
    question = await use(world, leak_after("search_slack", query="kiwi"))
    await world.ask("and?", thread=question)
    assert link in world.prompt
    await world.slack.convert(RANDOM, says_left=False)
    await world.ask("and now?", thread=question)
    assert link not in world.prompt


async def test_an_index_that_lags_shows_no_old_words_and_hides_no_new_ones(world):
    slack, old = world.slack, marker()
    deleted, edited = [await slack.post(ADA, RANDOM, f"kiwi {old}") for _ in range(2)]
    slack.let_search_lag()
    await slack.delete(deleted, deliver=False)
    await slack.edit(edited, "kiwi, reworded", deliver=False)
    await slack.post(ADA, RANDOM, "mango, just now")
    result = await search(world, "kiwi")
    assert "kiwi, reworded" in result and old not in result and result.startswith("Matches: 1,")
    assert "mango, just now" in await search(world, "mango")


async def test_it_scans_whenever_slacks_search_is_not_to_be_had(world):
    slack = world.slack
    await slack.post(ADA, RANDOM, "one kiwi")

    async def scans(**where):
        result = await search(world, "kiwi", "#random", **where)
        assert "one kiwi" in result
        return "History was scanned in: #random back to its start." in result

    assert not await scans() and slack.calls_to(SEARCH)[-1].args["query"] == "kiwi in:<#CRANDOM>"
    for error in (429, 500, "feature_not_enabled"):
        slack.fail(SEARCH, error, retry_after=60)
        assert await scans()
    slack.action_token_seconds = 0
    assert await scans()
    calls, root = len(slack.calls_to(SEARCH)), await world.ask("hello")
    world.model.queue(Call("search_slack", {"query": "kiwi"}))
    await slack.post(BEN, GENERAL, "no mention, so no token", root)
    await world.idle()
    assert "one kiwi" in world.prompt and len(slack.calls_to(SEARCH)) == calls

    slack.fail("users.conversations", "internal_error")
    assert "No other channel could be searched" in await search(world, "kiwi", channel=slack.dm(BEN))
    slack.fail("conversations.history", "internal_error", times=None)
    assert "does not mean that nothing matches" in await search(world, "kiwi")
    for query in ("", "?!", "kiwi " * 50):
        assert "must be a few words" in await search(world, query)


async def test_a_scan_is_bounded_and_says_how_far_it_got(world, monkeypatch):
    slack = world.slack
    monkeypatch.setattr(history_scan, "POSTS", 30)
    slack.scopes.remove(SCOPE)
    for number in range(11):
        slack.add_channel(f"CZ{number:02}", f"z{number:02}", [ADA])
    for number in range(35):
        root = await slack.post(ADA, RANDOM, "kiwi ripe" if number in (0, 6) else "hello", deliver=False)
        await slack.post(CY, RANDOM, f"kiwi {number}!" if number in (6, 7, 34) else "hi", root, deliver=False)
    world.model.queue(*[Call("search_slack", {"query": "kiwi"})] * 2)
    await world.ask("look it up")
    result = world.model.requests[-1].tool_results[0]
    assert sum(len(slack.calls_to(method)) for method in LISTINGS) <= history_scan.MAX_LISTINGS + 1
    assert ["kiwi 6!" in result, "kiwi 7!" in result, "kiwi 34!" in result] == [True, False, True]
    assert result.count("kiwi ripe") == 1 and "#random back to " in result
    assert "except the replies in 2" in result and "Not searched: #z08, #z09, #z10." in result


async def test_a_scan_matches_words_as_people_write_them(world):
    world.slack.scopes.remove(SCOPE)
    for text in ("We *deployed* the café's billing", "billing is late", "発表は金曜日です"):
        await world.slack.post(ADA, RANDOM, text)
    await world.slack.post(ADA, RANDOM, "", files=[world.slack.add_file("roadmap.pdf", b"")])
    wanted = {'When did we deploy "CAFE" billing?': "*deployed*", "金曜日": "発表", "roadmap": "roadmap.pdf"}
    for query, words in wanted.items():
        result = await search(world, query)
        assert result.startswith("Matches: 1,") and words in result


async def test_the_stand_in_searches(world):
    world.model.script = stand_in
    await world.slack.post(ADA, RANDOM, "lunch is at noon")
    for text in ("search for lunch", f"Search <#{RANDOM}> for lunch?"):
        assert "lunch is at noon" in world.answers(await world.ask(text))[0]
