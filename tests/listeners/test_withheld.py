"""What people are told when the reader leaves out items that it could not check against Slack."""

from bot.memory.reader import ChannelNotes, Reader
from tests.acting import command, press
from tests.world import BEN

BECAUSE = "because Slack did not let me check them for deletions just now."


def withhold(monkeypatch, method, change):
    read = getattr(Reader, method)

    async def changed(*args):
        return change(await read(*args))

    monkeypatch.setattr(Reader, method, changed)


async def test_a_page_that_is_all_withheld_does_not_pass_for_empty_memory(world, monkeypatch):
    for number in range(6):
        await world.ask(f"question {number}")
    withhold(monkeypatch, "history", lambda page: page._replace(shown=[], withheld=len(page.shown)))
    page = await command(world, "history")
    assert f"I left out 10 messages {BECAUSE}" in page.text and "3 to 12 of 12" in page.text
    assert f"I left out 2 messages {BECAUSE}" in (await press(world, page, "older")).text


async def test_notes_and_exports_say_how_much_was_withheld(world, monkeypatch):
    assert "left out" not in (await command(world, "export me", BEN)).text
    withhold(monkeypatch, "notes", lambda _: ChannelNotes([], 1))
    withhold(monkeypatch, "export_own", lambda data: data | {"withheld": 3})
    reply = await command(world, "notes")
    assert reply.text.startswith("I left out 1 note because") and "no notes" not in reply.text
    assert f"I left out 3 items {BECAUSE}" in (await command(world, "export me", BEN)).text
