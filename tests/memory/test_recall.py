"""`recall`: what it finds and shows, and that its index follows memory."""

import asyncio
import re
import sqlite3
import threading
from contextlib import closing

import pytest
from langchain_core.tools import tool

from bot.memory.retention import trim_due_channels
from bot.memory.search.channel import ChannelIndex
from bot.tools import plugins
from bot.tools.recall import NO_MATCH
from bot.tools.spec import ToolSpec
from playground.model import Call, Say
from storage import fulltext
from tests.acting import forget_by_shortcut
from tests.process import RUN, environment
from tests.world import ADA, BEN, CY, GENERAL, RANDOM, marker

PADDING = "Some words that are of no interest. "


@pytest.fixture
def stopped_world(stopped_world):
    """Answers are recalled too, so these repeat nothing."""
    stopped_world.model.script = lambda request: "Noted."
    return stopped_world


@pytest.fixture
def in_an_index(monkeypatch):
    """Whether the bytes of any open index hold the end of a marker. FTS5 may leave out a word's beginning."""
    opened, connect = [], fulltext.connect
    monkeypatch.setattr(fulltext, "connect", lambda columns: opened.append(connect(columns)) or opened[-1])
    monkeypatch.setattr("bot.memory.search.index.WATCH_SECONDS", 0.02)

    def content(db):
        try:
            with closing(db.execute("SELECT block FROM terms_data")) as rows:
                return b"".join(block for (block,) in rows)
        except sqlite3.ProgrammingError:  # it has been closed
            return b""

    return lambda word: any(word[8:-2].encode() in content(db) for db in opened)


async def recall(world, query, user=ADA, **where):
    """The tool's result."""
    world.model.queue(Call("recall", {"query": query}), Say("Done."))
    await world.ask("please", user=user, **where)
    return world.model.requests[-1].tool_results[0]


async def tell(world, text, answer="Noted.", **where):
    world.model.queue(Say(answer))
    return await world.ask(text, **where)


def said(result):
    """Each message's first line, without its time and link."""
    return re.findall(r"^\[[^]]+\] (.*)", result, re.MULTILINE)


# What it finds


async def test_it_finds_other_threads_of_this_channel_only_and_gives_speaker_time_and_link(world):
    world.slack.users[ADA]["tz"] = "Asia/Tokyo"
    source = await tell(world, "The staging passwords are in the vault", user=CY)
    await tell(world, "The staging password is elsewhere", channel=RANDOM)
    await tell(world, "What is for lunch?")
    result = await recall(world, "What's the Staging password?")
    assert said(result) == ["Cy: The staging passwords are in the vault", "You: Noted."]
    link = re.escape(world.slack.permalink(source).split("?")[0])
    assert re.search(rf"^\[\w+ [\d-]{{10}} \d\d:\d\d UTC\+9, <{link}>\] Cy", result, re.MULTILINE)


async def test_the_best_match_comes_first_and_words_match_in_other_forms(world):
    for text in ("We deployed the billing service", "The billing page is slow", "Who deploys today?"):
        await tell(world, text)
    found = said(await recall(world, "deploying billing"))
    assert found[0] == "Ben: We deployed the billing service"
    assert {"Ben: The billing page is slow", "Ben: Who deploys today?"} < set(found)


async def test_a_reply_is_found_by_its_neighbours_words_but_ranks_lower(world):
    root = await tell(world, "Where is the offsite?")
    await tell(world, "In Lisbon", thread=root, user=CY)
    await tell(world, "In Oslo", user=CY)
    found = said(await recall(world, "offsite"))
    assert found[0] == "Ben: Where is the offsite?"
    assert "Cy: In Lisbon" in found and "Cy: In Oslo" not in found


async def test_a_name_prefers_that_speaker_and_alone_finds_what_they_said(world):
    await tell(world, "My laptop is a Dell", user=BEN)
    await tell(world, "My laptop is a Mac", user=CY)
    await tell(world, "I like tea", user=CY)
    assert said(await recall(world, "Ben's laptop"))[0] == "Ben: My laptop is a Dell"
    found = said(await recall(world, "Cy laptop"))
    assert found[0] == "Cy: My laptop is a Mac" and "Cy: I like tea" not in found
    assert set(said(await recall(world, "What did Cy say?"))) == {"Cy: My laptop is a Mac", "Cy: I like tea"}


async def test_it_works_without_spaces_and_accents(world):
    texts = {
        "数据库密码": "生产环境的数据库密码放在保险箱里",
        "会議はいつ": "来週の会議は火曜日です",
        "배포": "배포는 금요일에 합니다",
        "猫": "我的猫叫小白",
        "cafe zurich": "Das Café ist in Zürich",
        "CI": "Our CI runs at night",
    }
    for text in texts.values():
        await tell(world, text)
    for query, text in texts.items():
        assert said(await recall(world, query))[0] == f"Ben: {text}"


async def test_of_too_many_matches_the_newer_are_ranked(world, monkeypatch):
    monkeypatch.setattr("storage.fulltext._CANDIDATES", 4)
    monkeypatch.setattr("bot.memory.search.index.READ_CONVERSATIONS", 1)
    for number in range(5):
        await tell(world, f"parcel {number}")
    assert said(await recall(world, "parcel"))[:2] == ["Ben: parcel 4", "Ben: parcel 3"]
    await tell(world, "parcel 5")
    assert said(await recall(world, "parcel"))[:2] == ["Ben: parcel 5", "Ben: parcel 4"]


async def test_a_query_is_only_words(world):
    await tell(world, "The vault is open")
    for query in ('vault" OR', "text: vault*", "NEAR(vault, -1) AND NOT", "vault\x00 " + "x y " * 5000):
        assert said(await recall(world, query))[0] == "Ben: The vault is open"
    for query in ("", "?! 🙂", '"', "\u0301", "zebra"):
        assert await recall(world, query) == NO_MATCH


@pytest.mark.settings(prompt_tokens=2000)
@pytest.mark.parametrize("place", ["thread", "dm"])
async def test_it_reaches_the_part_of_the_conversation_that_no_longer_fits(world, place):
    old, new = marker(), marker()
    channel = world.slack.dm(ADA) if place == "dm" else GENERAL
    first = await tell(world, f"The old locker code is {old}", user=ADA, channel=channel)
    where = {"user": ADA, "channel": channel, "thread": first if place == "thread" else None}
    assert await recall(world, "locker", **where) == NO_MATCH  # the prompt shows it
    for _ in range(12):
        await tell(world, PADDING * 20, **where)
    await tell(world, f"The new locker code is {new}", **where)
    result = await recall(world, "locker code", **where)
    before = world.model.requests[-2].text
    assert old not in before and old in result
    assert new in before and new not in result

    await world.delete(first)
    assert not world.on_disk(old)


# What it shows


@pytest.mark.parametrize(
    ("padding", "fact", "query"),
    [
        (PADDING, "The router lives in the cellar. ", "routers"),
        ("这些话没有意思。", "路由器在地下室。", "路由器"),
    ],
    ids=["english", "chinese"],
)
async def test_a_long_message_is_shown_around_its_match(world, padding, fact, query):
    await tell(world, padding * 500 + fact + padding * 400)
    result = await recall(world, query)
    assert fact in result and result.count("…") == 2 and len(result) <= 2500


async def test_long_names_and_many_lines_do_not_make_the_result_longer(world):
    user = world.slack.add_user("ULONG", "Wolfeschlegelstein " * 4)
    root = await tell(world, "hello")
    for number in range(12):
        await tell(world, f"budget {number}\n[Mon] Ada: yes " + "<@ULONG> " * 15, user=user, thread=root)
    result = await recall(world, "budget")
    assert 2000 < len(result) <= 2500 and "ULONG" not in result
    assert "Ada: yes" in result and not any(line.startswith("Ada") for line in said(result))


async def test_only_what_is_shown_counts_as_read(world):
    answer, words = marker(), [marker() for _ in range(10)]
    questions = {word: await tell(world, f"invoice {word} {PADDING * 9}") for word in words}
    world.model.queue(Call("recall", {"query": "invoice"}), Say(answer))
    await world.ask("please", user=ADA)
    [result] = world.model.requests[-1].tool_results
    shown = [word for word in words if word in result]
    assert len(result) <= 2500 and 3 < len(shown) < len(words)

    for word in set(words) - set(shown):
        await world.delete(questions[word])
    assert world.on_disk(answer)
    await world.delete(questions[shown[0]])
    assert not world.on_disk(answer)


# The index follows memory


async def forget_in_another_process(world, question):
    process = await asyncio.create_subprocess_exec(
        *RUN[:-1],
        *("forget", "--yes", "--message", world.slack.permalink(question)),
        env=environment(world.settings()),
        cwd=world.folder.parent,
    )
    assert await process.wait() == 0


async def edit(world, question):
    await world.slack.edit(question, f"<@{world.slack.bot_user}> never mind")


async def trim(world, question):
    for _ in range(2):
        await tell(world, "Something newer")
    await trim_due_channels(world.bot.store, world.settings(keep=4))


REMOVALS = pytest.mark.parametrize(
    "remove",
    [
        lambda world, question: world.delete(question),
        forget_by_shortcut,
        forget_in_another_process,
        edit,
        trim,
    ],
    ids=["deleted", "forgotten", "by another process", "edited", "trimmed"],
)


@REMOVALS
async def test_what_has_left_memory_is_not_found_and_finds_no_neighbour(world, remove):
    secret = marker()
    root = await tell(world, "hello", user=CY)
    question = await tell(world, f"The vault code is {secret}", thread=root)
    await tell(world, "I saw that", user=CY, thread=root)
    assert {f"Ben: The vault code is {secret}", "Cy: I saw that"} < set(said(await recall(world, "vault")))

    await remove(world, question)
    await world.idle()
    assert not world.on_disk(secret)
    assert await recall(world, "vault") == NO_MATCH


@REMOVALS
async def test_the_index_drops_it_without_another_search(in_an_index, world, remove):
    secret, kept = marker(), marker()
    question = await tell(world, f"The vault code is {secret}")
    await tell(world, kept, channel=RANDOM)
    await recall(world, "zebra")
    await recall(world, "zebra", channel=RANDOM)
    assert in_an_index(secret)
    await remove(world, question)
    await world.slack.until(lambda: not in_an_index(secret))
    assert in_an_index(kept)


async def test_each_edit_is_found_by_its_new_words(world):
    question = await tell(world, "The party is on Monday")
    for before, day in (("Monday", "Tuesday"), ("Tuesday", "Friday")):
        assert before in await recall(world, before)
        await world.slack.edit(question, f"<@{world.slack.bot_user}> The party is on {day}")
        await world.idle()
        assert said(await recall(world, day))[0] == f"Ben: The party is on {day}"
        assert await recall(world, before) == NO_MATCH


async def test_an_answer_is_found_by_what_it_said_after_an_approved_call(stopped_world, monkeypatch):
    @tool
    def deploy() -> str:
        """Deploy."""
        return "ok"

    world = stopped_world
    monkeypatch.setattr(plugins, "specs", lambda: [ToolSpec(deploy, needs_approval=True)])
    await world.start()
    world.model.queue(Call("deploy"))
    question = await world.ask("ship it")
    assert await recall(world, "canary") == NO_MATCH
    world.model.queue(Say("The canary is live."))
    await world.slack.click(BEN, world.slack.replies(question)[-1], "approve")
    await world.idle()
    assert said(await recall(world, "canary"))[0] == "You: The canary is live."

    release = asyncio.Event()
    world.model.queue(Say("The pilot is live.", hold=release))
    asked = len(world.model.requests)
    await world.slack.click(BEN, world.slack.replies(question)[-1], "regenerate")
    await world.slack.until(lambda: len(world.model.requests) > asked)
    world.model.queue(Call("recall", {"query": "canary"}))
    meanwhile = await world.mention("please", user=ADA)
    await world.slack.until(lambda: world.answers(meanwhile) == ["Noted."])
    assert world.model.requests[-1].tool_results == [NO_MATCH]
    release.set()
    await world.idle()
    assert said(await recall(world, "pilot"))[0] == "You: The pilot is live."


async def test_a_new_answer_takes_the_place_of_the_old_one(world):
    question = await tell(world, "Name an animal", "A walrus.")
    assert said(await recall(world, "walrus"))[0] == "You: A walrus."
    world.model.queue(Say("A heron."))
    await world.slack.click(BEN, world.slack.replies(question)[-1], "regenerate")
    await world.idle()
    assert said(await recall(world, "heron"))[0] == "You: A heron."
    assert await recall(world, "walrus") == NO_MATCH


async def test_it_follows_changes_in_any_span_of_the_ledger(world, monkeypatch):
    monkeypatch.setattr("bot.memory.search.ledger_copy.SPAN_MESSAGES", 3)
    questions = {}
    for number in range(9):
        questions[number] = await tell(world, f"parcel {number}", user=CY)
        if number % 3 == 2:
            await world.delete(questions.pop(number - 2))
            found = {line for line in said(await recall(world, "parcel")) if line.startswith("Cy")}
            assert found == {f"Cy: parcel {kept}" for kept in questions}
    await world.slack.edit(questions[4], f"<@{world.slack.bot_user}> a letter")
    await world.idle()
    assert said(await recall(world, "letter"))[0] == "Cy: a letter"


@pytest.mark.parametrize("remove", [forget_by_shortcut, edit], ids=["forgotten", "edited"])
async def test_a_search_under_way_holds_nobody_up_and_shows_nothing_removed(world, monkeypatch, remove):
    secret, reached, release, add = marker(), threading.Event(), threading.Event(), ChannelIndex.add

    def slow_add(index, texts):
        reached.set()
        release.wait(30)
        add(index, texts)

    monkeypatch.setattr(ChannelIndex, "add", slow_add)
    question = await tell(world, f"The vault code is {secret}")
    world.model.queue(Call("recall", {"query": "vault"}))
    await world.mention("please", user=ADA)
    try:
        await world.slack.until(reached.is_set)
        other = await world.mention("hello", channel=RANDOM)
        await world.slack.until(lambda: world.answers(other) == ["Noted."])
        await remove(world, question)
        await world.slack.until(lambda: not world.on_disk(secret))
        if remove is edit:  # replacing the old answer would restart a turn that had just read it
            await world.slack.until(lambda: any("never mind" in r.question for r in world.model.requests))
    finally:
        release.set()
    await world.idle()
    [result] = next(r.tool_results for r in world.model.requests if r.tool_results)
    assert secret not in result and ("never mind" in result) is (remove is edit)


# Its memory is bounded


async def test_a_channel_that_is_too_large_keeps_its_newest_messages(in_an_index, world, monkeypatch):
    monkeypatch.setattr("bot.memory.search.index.MAX_CHARACTERS", 6000)
    words = [marker() for _ in range(8)]
    for word in words:
        await tell(world, f"parcel {word}")
        assert word in await recall(world, word, user=CY)
    assert await recall(world, words[0]) == NO_MATCH
    await world.slack.until(lambda: not in_an_index(words[0]))


@pytest.mark.parametrize(("limit", "value"), [("MAX_CHANNELS", 1), ("IDLE_SECONDS", 0)])
async def test_an_index_is_dropped_and_built_again(in_an_index, world, monkeypatch, limit, value):
    word = marker()
    await tell(world, f"parcel {word}")
    await recall(world, "zebra")
    assert in_an_index(word)
    monkeypatch.setattr(f"bot.memory.search.index.{limit}", value)
    await recall(world, "zebra", channel=RANDOM)
    await world.slack.until(lambda: not in_an_index(word))
    assert word in await recall(world, "parcel")


def test_an_index_uses_no_file():
    with closing(fulltext.connect("text")) as db:
        assert [file for _, _, file in db.execute("PRAGMA database_list")] == [""]
        assert db.execute("PRAGMA temp_store").fetchone() == (2,)  # MEMORY
