"""The slash commands that show, export and erase."""

import asyncio
import time

import pytest

from handlers.listeners.commands.table import COMMANDS
from playground.model import Call, Say
from tests.acting import asks, command, confirm, confirmed, export_me, press
from tests.world import ADA, BEN, CY, GENERAL, RANDOM, marker


async def note(world, text, **where):
    world.model.queue(Call("remember", {"quote": text}))
    return await world.ask(f"remember {text}", **where)


async def test_help_names_every_command_however_it_is_asked_for(world):
    for text in ("", "  HELP ", "`help`", "Help.", "help forget", "/wipeboard help"):
        reply = await command(world, text, BEN)
        assert [c.name for c in COMMANDS if f"`/wipeboard {c.name}" not in reply.text] == ["help"], text
    assert world.slack.messages(GENERAL) == []


async def test_an_unknown_command_gets_the_nearest_one(world):
    guesses = {"histroy": "history", "export": "export me", "set promt hi": "set prompt"}
    for text, near in (guesses | {"mute": "set answer", "reset prompt": "set prompt reset"}).items():
        assert f"Did you mean `/wipeboard {near}`?" in (await command(world, text)).text
    assert "`/wipeboard forget all`" in (await command(world, "clear")).text
    assert "`/wipeboard status` shows" in (await command(world, "keep", BEN)).text
    assert "To ask me something, mention" in (await command(world, "what is the capital of Peru?")).text


async def test_status_says_what_is_held_and_where_text_goes(world):
    await note(world, "tea at four")
    text = (await command(world, "status", CY)).text
    assert "1 question, 1 answer and 1 note" in text and "newest 200 messages" in text and "Next trim" in text
    outside, inside = text.split("Sent outside")[1].split("no outside service")
    assert "at 127.0.0.1" in outside and "Open-Meteo: `get_weather`" in outside
    assert "`web_search`" in outside and "`fetch_page`" in outside
    assert "`calculate`" in inside and "`calculate`" not in outside


async def test_after_forget_all_nothing_is_found_by_search_history_or_export(world):
    secret, kept = marker(), marker()
    await note(world, secret)
    await world.ask(kept, channel=RANDOM)

    async def places():
        world.model.queue(Call("recall", {"query": "remember"}))
        await world.ask("search", user=CY)
        found = {
            "recall": world.model.requests[-1].tool_results[0],
            "prompt": world.prompt,
            "history": (await command(world, "history")).text,
            "notes": (await command(world, "notes")).text,
            "export": str(await export_me(world)),
        }
        return [name for name, text in found.items() if secret in text] + ["disk"] * world.on_disk(secret)

    assert await places() == ["recall", "prompt", "history", "notes", "export", "disk"]
    card = await command(world, "Forget  ALL")
    assert (await press(world, card, "cancel")).text.startswith("Cancelled") and world.on_disk(secret)
    assert (await confirmed(world, "forget all")).text.startswith("Erased 2 questions, 2 answers and 1 note")
    assert await places() == [] and world.on_disk(kept)


async def test_old_counts_are_shown_anew_instead_of_being_acted_on(world, monkeypatch):
    await world.ask("one")
    card = await command(world, "forget all")
    secret = marker()
    await world.ask(secret)
    with monkeypatch.context() as patch:
        patch.setattr("handlers.listeners.confirmation.FRESH_SECONDS", 0)
        await press(world, card, "confirm")
    assert "2 questions and 2 answers" in card.text and world.on_disk(secret)
    await confirm(world, card)
    assert not world.on_disk(secret)


@pytest.mark.settings(keep=2)
async def test_forget_me_reaches_every_channel_and_the_echo_of_a_trimmed_message(world):
    trimmed, echo, private, theirs = (marker() for _ in range(4))
    question = await world.ask(trimmed)
    world.model.queue(Say(echo))
    await world.ask(theirs, user=CY, thread=question)
    await world.ask(private, channel=world.slack.dm(BEN))
    await world.trim()
    assert not world.on_disk(trimmed) and world.on_disk(echo) and world.on_disk(private)
    await confirmed(world, "forget me", BEN, RANDOM)
    assert not world.on_disk(echo) and not world.on_disk(private) and world.on_disk(theirs)
    await world.ask("I am back", thread=question)
    assert world.answers(question)[-1] == "OK."


async def test_export_me_sends_ones_own_part_by_dm(world):
    world.model.queue(Call("calculate", {"expression": "6*7"}), Say("Zweiundvierzig ✓"))
    await world.ask("six by seven")
    await note(world, "tea at four", channel=world.slack.dm(BEN))
    await world.ask("not Ben's", user=CY)
    await world.ask("in a channel that he then leaves", channel=RANDOM)
    world.slack.channels[RANDOM].members.remove(BEN)
    thinking = asyncio.Event()
    world.model.queue(Say("Later.", hold=thinking))
    await world.mention("still waiting")

    data = await export_me(world)
    thinking.set()
    assert [m["text"].removeprefix("<@UBOT> ") for m in data["messages"]] == [
        "six by seven",
        "Zweiundvierzig ✓",
        "remember tea at four",
        "OK.",
        "still waiting",
    ]
    use = {"tool": "calculate", "arguments": {"expression": "6*7"}, "result": "42"}
    assert data["messages"][1]["tool_uses"] == [use]
    assert [n["text"] for n in data["notes"]] == ["tea at four"] and data["left_out"] == 2
    assert "left out 2 more" in world.slack.privates(BEN)[-1].text
    assert world.slack.messages(world.slack.dm(BEN))[-2].files == world.slack.uploads

    world.slack.fail("files.getUploadURLExternal", "file_uploads_disabled")
    assert "`file_uploads_disabled`" in (await command(world, "export me", BEN)).text


async def test_an_export_can_be_deleted_from_slack_again(world):
    slack = world.slack
    await export_me(world)
    [file], offer = slack.uploads, slack.messages(slack.dm(BEN))[-1]
    slack.fail("files.delete", "internal_error")
    await slack.click(BEN, offer, "delete_export")
    await slack.until(lambda: "did not delete the file" in slack.privates(BEN)[-1].text)
    assert file.id in slack.files
    await slack.click(BEN, offer, "delete_export")
    await slack.until(lambda: offer.text == "I deleted the export file.")
    assert file.id not in slack.files


@pytest.mark.settings(keep=2)
async def test_a_note_is_removed_by_its_author_and_not_by_a_bystander(world):
    secret = marker()
    await note(world, secret)
    await world.ask("newer", user=CY)
    await world.trim()
    listing = await command(world, "notes", CY)
    assert secret in listing.text
    assert "Only a note's author" in (await press(world, listing, "remove_note")).text

    listing = await command(world, "notes", BEN)
    card = await press(world, listing, "remove_note")
    assert "*1 note*" in card.text and world.on_disk(secret)
    await confirm(world, card)
    assert not world.on_disk(secret)
    assert "already gone" in (await press(world, listing, "remove_note")).text


async def test_notes_come_in_pages(world):
    words = [f"word{number:02}" for number in range(12)]
    first, *others = (Call("remember", {"quote": word}) for word in words)
    world.model.queue(Call(first.name, first.args, also=others))
    await world.ask("remember each of " + " ".join(words))
    page = await command(world, "notes")
    newest = [word for word in words if word in page.text]
    await press(world, page, "older")
    assert len(newest) == 10 and sorted(newest + [word for word in words if word in page.text]) == words


async def test_keep_asks_only_when_something_would_go(world):
    oldest = marker()
    await world.ask(oldest)
    await world.ask("second", user=CY)
    assert "newest 1,000 messages" in (await command(world, "KEEP 1,000 messages")).text
    card = await command(world, "keep 3")
    assert "*1 question*" in card.text and "newest 1,000" in (await command(world, "keep")).text
    assert (await confirm(world, card)).text.startswith("Erased 1 question.")
    assert not world.on_disk(oldest) and "1 question and 2 answers" in (await command(world, "status")).text
    assert "newest 200 messages" in (await command(world, "status", channel=RANDOM)).text
    assert "newest 200 messages" in (await command(world, "keep reset")).text


@pytest.mark.settings(stale_seconds=100 * 86_400)
async def test_age_and_trim(world):
    old, new = marker(), marker()
    await world.ask(old, ts=f"{time.time() - 40 * 86_400:.6f}")
    assert "nothing to trim" in (await command(world, "trim")).text
    assert "for up to 42 days" in (await command(world, "age 6 weeks")).text and world.on_disk(old)
    await confirmed(world, "age 30d")
    assert not world.on_disk(old)
    assert "no age limit" in (await command(world, "age Off")).text

    await command(world, "keep 2")
    await world.ask(new)
    await world.ask("newest", user=CY)
    assert world.on_disk(new)
    await confirmed(world, "trim")
    assert not world.on_disk(new)


async def test_a_wrong_limit_gets_an_example_and_changes_nothing(world):
    wrong = ["keep 0", "keep -5", "keep 1.5", "keep 1.000", "keep ten", "keep 5 days", "keep " + "9" * 5000]
    wrong += ["age 0", "age 12h", "age 99999999", "set budget 0", "set budget 5€", "set budget $1.000"]
    for text in wrong:
        reply = await command(world, text)
        assert reply.text.startswith("I cannot use" if "budget" in text else "I need a number")
        assert "`/wipeboard " in reply.text and not asks(reply)
    assert "Nobody has erased or changed" in (await command(world, "audit")).text


async def test_the_audit_log_pages_and_holds_no_text(world):
    secret = marker()
    await world.delete(await world.ask(secret))
    await command(world, f"set prompt {secret}")
    for amount in range(10, 20):
        await command(world, f"keep {amount}")
    page = await command(world, "audit")
    assert f"<@{ADA}>: set keep to 19" in page.text and "set prompt" not in page.text
    await press(world, page, "older")
    assert "Slack: deleted, erased 1 question and 1 answer" in page.text and "set prompt" in page.text
    assert secret not in page.text


async def test_peoples_text_stays_text_in_every_reply(world):
    hostile = "<!channel> <https://evil.example|click> `*x* & <@UADA>"
    typed = hostile.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    world.model.queue(
        Call("remember", {"quote": "<!channel> <https://evil.example|click>"}), Say(hostile * 300)
    )
    await world.ask(typed)
    commands = ["history", "history type:tool", "notes", f"set prompt {typed}", "status", typed]
    commands += [f"{verb} {typed}" for verb in ("history", "keep", "set model", "set answer")]
    for text in commands:
        reply = await command(world, text)
        assert "evil.example" in reply.text, text
        markup = [block["text"] for block in reply.blocks if block["type"] == "section"]
        markup += [e for block in reply.blocks if block["type"] == "context" for e in block["elements"]]
        live = reply.raw_text + "".join(part["text"] for part in markup if part["type"] == "mrkdwn")
        assert "<!channel>" not in live and "<https://evil" not in live, text


async def test_a_reply_arrives_where_the_bot_is_not_invited_and_when_the_response_url_fails(world):
    secret = marker()
    await world.ask(secret)
    closed = world.slack.add_channel("GCLOSED", "closed", [BEN], "group", with_bot=False)
    assert "invite" in (await command(world, "status", BEN, closed)).text
    receipt = await confirmed(world, "forget me", BEN, closed)
    assert receipt.channel == world.slack.dm(BEN) and not world.on_disk(secret)
    world.slack.fail("response_url", 500)
    assert (await command(world, "help")).via == "ephemeral"
