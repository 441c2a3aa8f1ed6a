"""An app's post that keeps changing holds up no answer, and the rule for edits still holds."""

import asyncio

import pytest

from playground.model import Call, Say
from tests.acting import command
from tests.world import CY, GENERAL, marker


class Ticker:
    """An app's post that changes during every request to the model."""

    def __init__(self, world, answer):
        self.world, self.answer, self.values = world, answer, [marker()]
        # Slack dates an edit to the second, and these come faster.
        world.slack.mark_edited = lambda m: setattr(m, "edited", {"user": m.user, "ts": world.slack.new_ts()})

    async def ask(self):
        self.post = await self.world.slack.post_as_app(GENERAL, f"Deploying {self.values[-1]}")
        self.world.model.script = self.respond
        await self.world.ask("how is it going?", thread=self.post)
        self.world.model.script = None

    async def respond(self, request):
        read = self.values[-1]
        self.values.append(marker())
        await asyncio.shield(self.world.slack.edit(self.post, f"Deploying {self.values[-1]}"))
        return self.answer(request, read)


@pytest.mark.parametrize("quotes", [False, True])
async def test_the_answer_finishes_and_is_kept_unless_it_quotes_what_an_edit_removed(world, quotes):
    own = marker()
    ticker = Ticker(world, lambda _, read: f"Deploying, {own} {read * quotes}")
    await ticker.ask()
    [answer] = world.answers(ticker.post)
    assert own in answer and len(world.model.requests) == 1
    assert not any(map(world.on_disk, ticker.values))
    assert "Today: 1 answer," in (await command(world, "usage")).text
    await world.ask("and now?", thread=ticker.post)
    assert (own in world.prompt) != quotes
    assert [value in world.prompt for value in ticker.values] == [False, True]


async def test_a_later_request_of_the_turn_reads_the_new_text(world):
    ticker = Ticker(
        world, lambda request, _: "OK." if request.tool_results else Call("calculate", {"expression": "1"})
    )
    await ticker.ask()
    assert world.answers(ticker.post) == ["OK."] and len(world.model.requests) == 2
    assert [value in world.prompt for value in ticker.values] == [False, True, False]


async def test_deletions_without_end_give_one_sentence(world, monkeypatch):
    monkeypatch.setattr("bot.turns.begin.MAX_RESTARTS", 3)
    root = await world.slack.post_as_app(GENERAL, "Alerts")
    posts = [await world.slack.post_as_app(GENERAL, f"alert {number}", root) for number in range(5)]

    async def delete_one(_):
        await asyncio.shield(world.slack.delete(posts.pop()))
        return Say("Never.", hold=asyncio.Event())

    world.model.script = delete_one
    await world.ask("what is wrong?", thread=root)
    [sentence] = world.answers(root)
    assert "kept being edited or deleted" in sentence and len(posts) == 2


@pytest.mark.parametrize("change", ["a person's edit", "a copy taken off an app's post"])
async def test_other_changes_restart_the_answer(world, secret, change):
    original = await world.slack.post(CY, GENERAL, secret)
    root = original
    if change != "a person's edit":
        root = await world.slack.post_as_app(GENERAL, "See", attachments=[world.slack.copy_of(original)])
    world.model.queue(Say(secret, hold=asyncio.Event()))
    await world.mention("what is it?", thread=root)
    await world.model.until(lambda: world.model.active)
    root.attachments, before = [], world.slack.payload_of(root)
    root.raw_text = "See"
    world.slack.mark_edited(root)
    await world.slack.emit(world.slack.change_event(root, before))
    await world.idle()
    assert len(world.model.requests) == 2 and secret not in world.prompt and not world.on_disk(secret)
