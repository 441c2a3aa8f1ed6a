"""Task cards say what is happening, link their sources, and go with their reply."""

import asyncio

import pytest
from langchain_core.tools import tool

from bot.forgetting import notice
from bot.tools import plugins
from bot.tools.spec import ToolSpec, cite
from handlers.manifest import tailored_manifest
from playground.model import Call, Fail, Say
from playground.slack import elements_of
from tests import world as worlds
from tests.acting import forget_by_shortcut, notices
from tests.turns.test_agent_run import searxng  # noqa: F401
from tests.world import BEN, GENERAL, marker

HOSTILE = "<!channel> @here <@UADA> <https://x.test|a>\n\u202e" + "x" * 400


@pytest.fixture(autouse=True)
def look_up(monkeypatch):
    """A plugin whose calls wait for the event."""
    go = asyncio.Event()
    go.set()

    @tool
    async def look_up_page(topic: str = "") -> str:
        """Look something up."""
        await go.wait()
        cite(topic, "https://wiki.test/a")
        cite("Minutes", "javascript:alert(1)")
        cite("Intranet", "https://me:secret@wiki.test/")
        return "found"

    spec = ToolSpec(look_up_page, describe=lambda call: f"Looking up {call['topic']}")
    monkeypatch.setattr(plugins, "specs", lambda: [spec])
    return go


@pytest.fixture
def plain_app(monkeypatch):
    """Ask for it before `world`."""
    monkeypatch.setattr(worlds, "MANIFEST", tailored_manifest("/wipeboard", plain=True))


def cards(world, question):
    return [card for reply in world.slack.replies(question) for card in reply.tasks.values()]


@pytest.mark.parametrize("streams", [True, False])
async def test_cards_are_in_plain_words_and_link_their_sources(stopped_world, searxng, streams):  # noqa: F811
    world = stopped_world
    world.slack.agent_features = streams
    await world.start(searxng_url=searxng)
    earlier = await world.ask("the boiler is broken")
    others = [
        Call("recall", {"query": "boiler"}),
        Call("summarize", {"scope": "channel"}),
        Call("get_weather", {"place": "Lyon"}),
        Call("look_up_page"),
    ]
    world.model.queue(Call("web_search", {"query": "boilers"}, also=others))
    question = await world.ask("find out")
    shown = {
        card["title"]: [source["url"] for source in card.get("sources", ())]
        for card in cards(world, question)
        if card["title"] != "Thinking"
    }
    link = world.slack.permalink(earlier)
    assert shown == {
        "Searching the web for “boilers”": ["http://127.0.0.1:9/found"],
        "Looking through earlier messages": [link],
        "Summarizing this channel": [link],
        "Checking the weather in Lyon": [],  # it failed
        "Look up page": ["https://wiki.test/a"],
    }
    assert "broken" not in str(cards(world, question)) and world.answers(question) == ["OK."]


async def test_text_in_a_card_stays_text(world):
    world.model.queue(Call("look_up_page", {"topic": HOSTILE}))
    [card] = cards(world, await world.ask("go"))
    [source] = card["sources"]
    for text in (card["title"], source["text"]):
        assert "<!channel> @here <@UADA> <https://x.test|a> xx" in text.replace("\u200b", "")
        assert not any(markup in text for markup in ("<!", "@here", "<@", "<h"))
    assert (card["status"], card["output"]) == ("complete", "Minutes; Intranet")
    assert not world.on_disk("https://wiki.test/a")


@pytest.mark.parametrize(
    ("how", "ending"),
    [
        ("delete", "OK."),
        ("delete", Fail()),
        ("forget", Fail()),
        ("edit", "OK."),
        ("regenerate", "OK."),
        ("delete meanwhile", "OK."),
    ],
)
async def test_what_a_card_repeats_is_taken_back_with_its_reply(world, look_up, monkeypatch, how, ending):
    monkeypatch.setattr(notice, "QUIET_SECONDS", 0)
    secret, slack = marker(), world.slack
    world.model.queue(Call("look_up_page", {"topic": secret}), ending)
    if how == "delete meanwhile":
        look_up.clear()
    root = await slack.post(BEN, GENERAL, "a thread")
    question = await world.mention(f"find {secret}", thread=root)
    await slack.until(lambda: secret in str(cards(world, root)))
    if look_up.is_set():
        await world.idle()
    if how == "forget":
        await forget_by_shortcut(world, question, withdraw=True)
    elif how == "edit":
        await slack.edit(question, f"<@{slack.bot_user}> find nothing")
    elif how == "regenerate":
        await slack.click(BEN, slack.replies(root)[-1], "regenerate")
    else:
        await slack.delete(question)
    if how == "delete":  # only the card repeats it, and that is enough for the offer
        [offer] = await slack.until(lambda: notices(world, BEN))
        await slack.click(BEN, offer, elements_of(offer.blocks)[0]["action_id"])
    await world.idle()
    assert secret not in str(slack.replies(root))
    assert how == "regenerate" or not world.on_disk(secret)


@pytest.mark.parametrize("slack_takes", ["streams", "cards", "neither"])
async def test_an_app_without_agent_features_shows_that_it_is_working(plain_app, world, look_up, slack_takes):
    slack, hold = world.slack, asyncio.Event()
    slack.agent_features = slack_takes == "streams"
    slack.fail("chat.postMessage", "invalid_blocks", times=int(slack_takes == "neither"))

    async def slow(request):
        await hold.wait()
        return "OK."

    world.model.script = slow
    question = await world.mention("hello")
    [reply] = await slack.until(lambda: slack.replies(question))
    assert "Thinking" in str(reply)
    hold.set()
    await world.idle()
    assert world.answers(question) == ["OK."]
    assert [card["status"] for card in cards(world, question)] == ["complete"] * (slack_takes == "streams")


@pytest.mark.parametrize("streams", [True, False])
async def test_the_sign_of_work_goes_if_no_text_follows(world, streams):
    world.slack.fail("agents.sessions.setStatus", "not_authorized", times=None)
    world.slack.agent_features = streams
    world.model.queue(Say("Never.", hold=asyncio.Event()))
    question = await world.mention("hello")
    await world.slack.until(lambda: cards(world, question))
    await world.slack.stop(BEN, GENERAL, question)
    await world.idle()
    assert world.answers(question) == ["_Stopped._"] and cards(world, question) == []
