"""`history` and `forget` with filters."""

import re

import pytest

from playground.model import Call, Say
from tests.acting import asks, command, confirm, confirmed, press, receipts
from tests.world import ADA, BEN, CY, GENERAL, RANDOM, marker


class Talk:
    """Ben asks, Cy asks in another thread, and Ben follows up."""

    @classmethod
    async def of(cls, world):
        talk = cls()
        talk.words = {name: marker() for name in ("q1", "a1", "q2", "tool", "a2", "q3", "a3")}
        words, talk.world = talk.words, world
        world.model.queue(
            Say(words["a1"]), Call("recall", {"query": words["tool"]}), Say(words["a2"]), Say(words["a3"])
        )
        talk.first = await world.ask(words["q1"])
        talk.second = await world.ask(words["q2"], user=CY)
        talk.third = await world.ask(words["q3"], thread=talk.first)
        return talk

    def named_in(self, text):
        return " ".join(name for name, word in self.words.items() if word in text)

    @property
    def on_disk(self):
        return " ".join(name for name, word in self.words.items() if self.world.on_disk(word))


@pytest.fixture
async def talk(world):
    return await Talk.of(world)


async def test_filters_narrow_each_other_however_they_are_typed(world, talk):
    link = world.slack.permalink
    reply = link(world.slack.replies(talk.first)[0]).replace("&", "&amp;")
    expected = {
        "": "q1 a1 q2 a2 q3 a3",
        f"from:<@{BEN}|ben b>": "q1 q3",
        f"FROM: <@{CY}>": "q2",
        "from:@ben": "q1 q3",
        f"<@{BEN}|ben> last 1": "q3",
        f"from <@{CY}> and type:human": "q2",
        "from:“Cy”": "q2",
        "from:me": "q2",
        "from:@Wipeboard last:1": "a3",
        f"from:<@{BEN}> from:<@{CY}>": "q1 q2 q3",
        f"from:<@{BEN}> type:human": "q1 q3",
        f"from:<@{BEN}> type:ai": "",
        f"from:<@{ADA}>": "",
        f"from:<@{BEN}> id:{talk.second.ts}": "",
        f"–from:<@{BEN}>,  type:Human": "q2",
        "type:ai": "a1 a2 a3",
        "type:human|answers\u00a0last:3": "a2 q3 a3",
        "type:tool": "tool",
        "-type:ai": "q1 q2 tool q3",
        "type:ai -type:ai": "",
        "last:2 type:human": "q2 q3",
        f"id:{talk.second.ts}": "q2",
        f"id:{talk.second.ts} type:tool": "tool",
        f"id:<{reply}>": "a1",
        f"<{link(talk.second)}|{link(talk.second)}>": "q2",
        f"-id:{link(talk.first)} type:human": "q2 q3",
        "id:1500000000.000001": "",
    }
    found = {text: talk.named_in((await command(world, f"history {text}", CY)).text) for text in expected}
    assert found == expected


async def test_a_wrong_filter_gets_the_cause_and_an_example_and_erases_nothing(world, talk):
    elsewhere = world.slack.permalink(await world.slack.post(BEN, RANDOM, "hi"))
    causes = {
        "": "Say what to forget",
        "everything": "cannot read `everything`",
        "from:": "cannot read",
        "last:1 and": "cannot read `and`",
        f"last:1 or <@{CY}>": f"cannot read `or @{CY}`",
        "last:2 please": "cannot read `please`",
        "from:@nobody": "anyone called `nobody`",
        "type:robot": "not a type",
        "-type:ai": "keeps the answer",
        "last:0": "whole number",
        "last:-1": "whole number",
        "-last:1": "no `-`",
        "last:1 last:2": "one number",
        "id:yesterday": "Copy link",
        f"id:<{elsewhere}>": "another conversation",
        f"from:<@{ADA}> last:5": "Nothing that I hold here matches",
        "all from:me": "takes nothing after it",
        "type:ai " * 21: "20 filters at most",
        "x" * 4000: "1,500 characters",
    }
    for text, cause in causes.items():
        reply = await command(world, f"forget {text}")
        assert cause in reply.text and not asks(reply), text
        assert "`/wipeboard " in reply.text or elsewhere in text
    assert talk.on_disk == "q1 a1 q2 tool a2 q3 a3"


@pytest.mark.parametrize(
    ("filters", "counts", "left"),
    [
        (f"from:<@{CY}>", "1 question and 1 answer", "q1 a1 q3 a3"),
        ("type:ai", "3 answers", "q1 q2 q3"),
        ("type:tool", "1 tool call with its result", "q1 a1 q2 a2 q3 a3"),
        ("id:{third}", "1 question and 1 answer", "q1 a1 q2 tool a2"),
    ],
)
async def test_forget_erases_what_it_counted(world, talk, filters, counts, left):
    card = await command(world, "forget " + filters.format(third=talk.third.ts))
    assert f"*{counts}*" in card.text and card.blocks[-1]["elements"][0]["style"] == "danger"
    assert talk.on_disk == "q1 a1 q2 tool a2 q3 a3"
    assert (await confirm(world, card)).text.startswith(f"Erased {counts}.")
    assert talk.on_disk == left
    await world.ask("go on", thread=talk.second)
    assert set(talk.named_in(world.prompt).split()) <= set(left.split())


async def test_last_means_those_that_were_counted_even_after_new_talk_and_a_double_click(world, talk):
    card = await command(world, "forget last:2")
    later = marker()
    await world.ask(later, user=CY)
    with world.slack.hold("response_url"):  # so that the card keeps its button
        await confirm(world, card)
        await confirm(world, card, wait=False)
        await world.idle()
    assert len(receipts(world, card.user)) == 1
    assert talk.on_disk == "q1 a1 q2 tool a2" and world.on_disk(later)


async def test_forgetting_a_person_covers_what_was_only_read_from_slack(world):
    said, echo = marker(), marker()
    chatter = await world.slack.post(CY, GENERAL, said)
    world.model.queue(Say(echo))
    await world.ask("what is that?", thread=chatter)
    assert said in world.prompt and world.on_disk(echo)
    await confirmed(world, f"forget from:<@{CY}>")
    await world.ask("and now?", thread=chatter)
    assert said not in world.prompt and not world.on_disk(echo)


async def test_history_pages_and_shows_author_time_and_link(world):
    world.model.script = lambda request: "re " + re.findall(r"n\d+", request.question)[-1]
    root = await world.ask("n0")
    for number in range(1, 7):
        await world.mention(f"n{number}", thread=root)
    await world.idle()

    page = await command(world, "history", CY)
    assert "5 to 14 of 14 messages" in page.text
    assert re.findall(r"n\d\b", page.text) == [f"n{n}" for n in range(2, 7) for _ in "qa"]
    assert await press(world, page, "older") is page
    assert re.findall(r"n\d\b", page.text) == ["n0", "n0", "n1", "n1"] and "Older" not in page.text
    assert f"<@{BEN}> · <!date^{int(float(root.ts))}^" in page.text
    for message in (root, world.slack.replies(root)[0]):
        assert f"<{world.slack.permalink(message).replace('&', '&amp;')}|Open>" in page.text
    await press(world, page, "newer")
    assert "5 to 14" in page.text

    world.slack.channels[GENERAL].members.remove(CY)
    assert "only to its members" in (await press(world, page, "older")).text


async def test_history_does_not_show_what_was_deleted_while_the_bot_was_down(world, talk, monkeypatch):
    await world.stop()
    await world.slack.delete(talk.second, deliver=False)
    monkeypatch.setattr("bot.memory.reconcile.LISTINGS_PER_SWEEP", 0)
    await world.start()
    assert talk.named_in((await command(world, "history")).text) == "q1 a1 q3 a3"
