"""The page as a chat client."""

import pytest
from playwright.sync_api import expect

from tests.browser.visitor import press
from tests.world import marker

HTML = "<img src=/x onerror=alert(1)><script>alert(2)</script>&amp;"


def test_a_suggested_prompt_is_answered_in_markdown_and_the_dm_is_private(visitor):
    visitor.visit("Messages")
    press(visitor.channel, "What can you do?")
    expect(visitor.thread.get_by_role("columnheader").first).to_have_text("Say")
    visitor.become("Cy")
    expect(visitor.channel).not_to_contain_text("What can you do, and")
    expect(visitor.thread).to_be_hidden()


def test_stop_ends_a_stream_and_the_thread_goes_on_with_a_task_card(visitor):
    answer = visitor.ask("count slowly")
    expect(answer.locator(".streaming")).to_contain_text("1,")
    press(visitor.thread, "Stop")
    expect(answer).to_contain_text("(stopped)")
    expect(visitor.thread.get_by_role("button", name="Stop")).to_be_hidden()
    visitor.say("what is 12 * (3 + 4)?", visitor.thread)
    expect(visitor.thread.locator(".task.complete")).to_contain_text("Calculating 12 * (3 + 4)")
    expect(visitor.thread.get_by_role("article").last).to_contain_text("84")
    expect(answer).not_to_contain_text("200")


def test_what_people_and_the_model_write_stays_text(visitor):
    text = f"the code is {HTML} [a](javascript:alert(3)) ![b](/x.png) **bold**"
    visitor.say(f"@Wipeboard {text}")
    expect(visitor.thread.locator(".markdown strong")).to_have_text("bold")
    question, answer = visitor.thread.get_by_role("article").all()
    expect(question).to_contain_text(HTML)
    expect(answer).to_contain_text("<script>alert(2)</script>")
    visitor.expect_on_disk("<script>alert(2)", True)
    expect(visitor.page.locator("#request .turn mark").first).to_have_text("<script>alert(2)")
    expect(visitor.page.locator("body script, img:not([src='icon.svg']), [href^=javascript]")).to_have_count(
        0
    )


@pytest.mark.long
def test_only_the_author_edits_and_the_old_text_leaves_the_disk(visitor):
    old, new = marker(), marker()
    visitor.become("Ben")
    visitor.visit("random")
    visitor.answer_to(f"the door code is {old}")
    visitor.expect_on_disk(old, True)
    visitor.choose(visitor.message(old), "Edit message")
    expect(visitor.dialog.get_by_role("textbox")).to_have_value(f"@Wipeboard the door code is {old}")
    visitor.dialog.get_by_role("textbox").fill(f"@Wipeboard the door code is {new}")
    press(visitor.dialog, "Save")
    expect(visitor.message(new)).to_contain_text("(edited)")
    visitor.expect_on_disk(old, False)

    for name, offered in (("Cy", []), ("Ada", ["Delete message"])):
        visitor.become(name)
        press(visitor.message(new), "More actions")
        expect(
            visitor.page.get_by_role("menuitem").filter(has_text=" message").filter(has_not_text="Forget")
        ).to_have_text(offered)
        visitor.page.keyboard.press("Escape")


def test_a_file_is_read_downloaded_and_forgotten_with_its_deletion(visitor):
    word, name = marker(), "plän <b> #1.txt"
    upload = {"name": name, "mimeType": "text/plain", "buffer": word.encode()}
    visitor.channel.locator("[type=file]").set_input_files(upload)
    expect(visitor.answer_to("read this")).to_contain_text(word)
    with visitor.page.expect_download() as download:
        visitor.thread.get_by_role("link", name=name).click()
    assert download.value.path().read_text() == word
    visitor.expect_on_disk(word, True)
    press(visitor.thread, f"Delete {name}")
    press(visitor.dialog, "Delete")
    visitor.expect_on_disk(word, False)


def test_a_refused_message_stays_in_the_box(visitor):
    visitor.say("/wipebord status")
    expect(visitor.toast).to_have_text("/wipebord is not a command here. Try /wipeboard help.")
    expect(visitor.channel.get_by_role("textbox")).to_have_value("/wipebord status")


def test_the_keyboard_alone_asks_and_deletes(visitor):
    keys, word = visitor.page.keyboard, marker()
    keys.type("@wi")
    keys.press("Tab")
    keys.insert_text(f"the word is {word}")
    keys.press("Enter")
    expect(visitor.thread.locator(".feedback")).to_be_visible()
    keys.press("Shift+Tab")
    menu_button = visitor.message(word).get_by_role("button", name="More actions")
    expect(menu_button).to_be_focused()
    keys.press("Enter")
    keys.press("Escape")
    expect(menu_button).to_be_focused()
    for key in ("Enter", "End", "Enter"):
        keys.press(key)
    expect(visitor.dialog.get_by_role("button", name="Cancel")).to_be_focused()
    keys.press("Tab")
    keys.press("Enter")
    expect(visitor.channel).not_to_contain_text(word)
    expect(visitor.channel.locator(":focus")).to_have_count(1)


@pytest.mark.long
def test_a_phone_shows_the_thread_in_place_of_the_channel_until_a_receipt_comes(visitor):
    visitor.page.set_viewport_size({"width": 390, "height": 800})
    visitor.answer_to("the screen is small")
    expect(visitor.channel).to_be_hidden()
    assert visitor.page.evaluate("document.documentElement.scrollWidth") == 390
    visitor.choose(visitor.message("the screen", visitor.thread), "Forget this thread")
    press(visitor.dialog, "Forget")
    expect(visitor.private().get_by_text("Erased")).to_be_visible()
