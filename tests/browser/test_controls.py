"""The Block Kit that the bot really sends: private replies, buttons, dialogs and App Home."""

import json

import pytest
from playwright.sync_api import expect

from tests.browser.visitor import press
from tests.world import marker


def test_a_dialog_sends_what_was_ticked_and_a_command_erases_after_a_button(visitor):
    word = marker()
    visitor.answer_to("the sky is blue")
    visitor.choose(visitor.message("the sky"), "Forget this message")
    expect(visitor.dialog.get_by_role("radio").first).to_be_focused()
    visitor.page.keyboard.press("Escape")
    expect(visitor.dialog).to_be_hidden()
    visitor.choose(visitor.message("the sky"), "Forget this message")
    visitor.dialog.get_by_role("checkbox").check()
    press(visitor.dialog, "Forget")
    expect(visitor.thread).not_to_contain_text("Got it")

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


@pytest.mark.parametrize("tracker", [True])
def test_a_call_waits_until_the_asker_denies_or_approves_it(visitor):
    thread, waiting = visitor.thread, visitor.page.locator("#suspended")
    visitor.become("Ben")
    card = visitor.ask("open a ticket: milk")
    expect(waiting).to_be_visible()
    press(card, "Deny")
    expect(waiting).to_be_hidden()
    expect(thread.locator(".markdown").last).to_have_text("All right, I did not run it.")

    card = visitor.ask("open a ticket: <b>tea</b>")
    expect(card).to_contain_text('"title": "<b>tea</b>"')
    visitor.become("Cy")
    press(card, "Approve")
    expect(visitor.page.locator(".private").last).to_contain_text("Only @Ben or")
    expect(thread).not_to_contain_text("Opened ticket")
    visitor.become("Ben")
    press(card, "Approve")
    expect(thread).to_contain_text("Opened ticket 1.")

    card = visitor.ask("every weekday at 17:00, sum up this channel")
    expect(card).to_contain_text("At 17:00 on Monday through Friday")
    press(card, "Approve")
    expect(thread).to_contain_text("/wipeboard schedules removes it")
    expect(thread).not_to_contain_text("You cannot")
    visitor.say("/wipeboard schedules")
    press(visitor.private(), "Remove")
    expect(visitor.private()).to_contain_text("Removed.")


def test_app_home_refreshes_takes_a_form_exports_a_file_and_shows_admins_more(visitor):
    word, home = marker(), visitor.page.locator("#home")
    visitor.visit("App Home")
    expect(home.get_by_role("heading", name="Channels")).to_be_visible()
    visitor.become("Cy")
    expect(home).to_contain_text("Write it")
    expect(home.get_by_role("heading", name="Channels")).to_be_hidden()
    expect(home).not_to_contain_text("#general")
    visitor.elsewhere("Cy", text=f"@Wipeboard the word is {word}")
    expect(visitor.page.locator("#request")).to_contain_text(word)
    visitor.visit("App Home")
    expect(home).to_contain_text("#general")

    press(home, "Write it")
    visitor.dialog.get_by_role("textbox").fill("My team is Payments")
    press(visitor.dialog, "Save")
    expect(home).to_contain_text("My team is Payments")
    press(home, "Export my data")
    visitor.visit("Messages")
    with visitor.page.expect_download() as download:
        visitor.channel.get_by_role("link", name=".json").click()
    assert word in str(json.loads(download.value.path().read_bytes()))
    press(visitor.channel, "Delete the file")
    expect(visitor.channel.get_by_role("link", name=".json")).to_be_hidden()
    visitor.say("what is my team?")
    expect(visitor.thread).to_contain_text("Your team is Payments.")


def test_a_source_is_opened_and_deleted_and_the_notice_deletes_the_replies(visitor):
    word, thread = marker(), visitor.thread
    visitor.visit("Messages")
    visitor.say(f"my locker is {word}")
    expect(thread).to_contain_text(f"your locker is {word}")
    visitor.say("what is my locker?")
    expect(thread.get_by_role("article").first).to_contain_text("what is my locker?")
    answer = thread.get_by_role("article").nth(1)
    expect(answer.locator(".feedback")).to_be_visible()

    visitor.choose(answer, "What did it read?")
    earlier = visitor.private(thread).locator(".section", has_text="Earlier in the conversation")
    earlier.get_by_role("link").nth(1).click()
    expect(thread.get_by_role("article").first).to_contain_text(f"my locker is {word}")

    visitor.choose(visitor.message(word, thread), "Delete message")
    press(visitor.dialog, "Delete")
    expect(visitor.private()).to_contain_text("I erased 1 question and 2 answers.")
    press(visitor.private(), "Delete those 2 replies")
    expect(visitor.private()).to_contain_text("I deleted 2 replies")
    expect(visitor.page.get_by_role("article").filter(has_text=word)).to_have_count(0)
    expect(visitor.channel.locator(".replies")).to_have_count(0)


@pytest.mark.long
def test_retry_an_edit_and_regenerate_each_replace_the_reply(visitor):
    old, new, thread = marker(), marker(), visitor.thread
    visitor.visit("Messages")
    visitor.say("hello")
    expect(thread.locator(".feedback")).to_be_visible()
    visitor.say("/wipeboard set budget 1")
    expect(visitor.private()).to_contain_text("may use 1")
    visitor.say(f"my locker is {old}")
    expect(thread).to_contain_text("has used its budget")
    visitor.say("/wipeboard set budget off")
    expect(visitor.private()).to_contain_text("no daily budget")

    visitor.message(old).locator(".replies").click()
    press(thread, "Retry")
    expect(thread).to_contain_text(f"your locker is {old}")
    expect(thread.locator(".feedback")).to_be_visible()

    visitor.choose(visitor.message(old), "Edit message")
    visitor.dialog.get_by_role("textbox").fill(f"my locker is {new}")
    press(visitor.dialog, "Save")
    expect(thread).to_contain_text(f"your locker is {new}")
    visitor.expect_on_disk(old, False)

    replaced = thread.get_by_role("article").nth(1).get_attribute("data-ts")
    press(thread, "Regenerate")
    expect(thread.get_by_role("article").nth(1)).not_to_have_attribute("data-ts", replaced)
    expect(thread).to_contain_text(f"your locker is {new}")
    expect(thread.get_by_role("article")).to_have_count(2)
