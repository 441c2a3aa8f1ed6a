"""The Block Kit that the bot really sends: private replies, buttons, dialogs and App Home."""

import json

from playwright.sync_api import expect

from tests.browser.visitor import press
from tests.world import marker


def test_a_command_replies_privately_and_erases_after_a_button(visitor):
    word = marker()
    visitor.visit("random")
    visitor.answer_to(f"the word is {word}")
    visitor.say("/wipeboard forget all")
    expect(visitor.private().get_by_role("button", name="Erase")).to_be_visible()
    visitor.expect_on_disk(word, True)

    visitor.become("Cy")
    expect(visitor.channel.locator(".private")).to_have_count(0)
    visitor.say("/wipeboard forget all")
    expect(visitor.private()).to_contain_text("admin")

    visitor.become("Ada")
    press(visitor.private(), "Erase")
    expect(visitor.private()).to_contain_text("Erased")
    visitor.expect_on_disk(word, False)


def test_a_tool_waits_until_the_asker_approves(visitor):
    visitor.become("Ben")
    card = visitor.ask("open a ticket: <b>tea</b>")
    expect(card).to_contain_text('"title": "<b>tea</b>"')
    visitor.become("Cy")
    press(card, "Approve")
    expect(visitor.page.locator(".private").last).to_contain_text("Only @Ben or")
    expect(visitor.thread).not_to_contain_text("Opened ticket")
    visitor.become("Ben")
    press(card, "Approve")
    expect(visitor.thread).to_contain_text("Opened ticket 1.")


def test_a_dialog_sends_what_was_ticked(visitor):
    word = marker()
    visitor.answer_to(f"the word is {word}")
    visitor.choose(visitor.message(word), "Forget this message")
    expect(visitor.dialog.get_by_role("radio").first).to_be_focused()
    visitor.page.keyboard.press("Escape")
    expect(visitor.dialog).to_be_hidden()
    visitor.choose(visitor.message(word), "Forget this message")
    visitor.dialog.get_by_role("checkbox").check()
    press(visitor.dialog, "Forget")
    expect(visitor.thread).not_to_contain_text("Got it")


def test_app_home_exports_a_file_and_shows_admins_more(visitor):
    word, home = marker(), visitor.page.locator("#home")
    visitor.become("Cy")
    visitor.answer_to(f"the word is {word}")
    visitor.visit("App Home")
    expect(home).to_contain_text("#general")
    expect(home.get_by_role("heading", name="Channels")).to_be_hidden()
    press(home, "Export my data")
    visitor.visit("Messages")
    with visitor.page.expect_download() as download:
        visitor.channel.get_by_role("link", name=".json").click()
    assert word in str(json.loads(download.value.path().read_bytes()))
    press(visitor.channel, "Delete the file")
    expect(visitor.channel.get_by_role("link", name=".json")).to_be_hidden()
    visitor.become("Ada")
    visitor.visit("App Home")
    expect(home.get_by_role("heading", name="Channels")).to_be_visible()
