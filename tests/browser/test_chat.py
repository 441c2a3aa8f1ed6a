"""The page as a chat client."""

import pytest
from playwright.sync_api import expect

from tests.browser.visitor import press
from tests.world import marker

HTML = "<img src=/x onerror=alert(1)><script>alert(2)</script>&amp;"


def test_markdown_streams_until_stop_and_what_is_written_stays_text(visitor):
    thread = visitor.thread
    visitor.visit("Messages")
    press(visitor.channel, "What can you do?")
    expect(thread.get_by_role("columnheader").first).to_have_text("Say")
    visitor.become("Cy")
    expect(visitor.channel).not_to_contain_text("What can you do, and")
    expect(thread).to_be_hidden()

    visitor.visit("general")
    answer = visitor.ask("count slowly")
    expect(answer.locator(".streaming")).to_contain_text("1,")
    press(thread, "Stop")
    expect(answer).to_contain_text("(stopped)")
    expect(thread.get_by_role("button", name="Stop")).to_be_hidden()
    visitor.say("what is 12 * (3 + 4)?", thread)
    expect(thread.locator(".task.complete")).to_contain_text("Calculating 12 * (3 + 4)")
    expect(thread.get_by_role("article").last).to_contain_text("84")
    expect(answer).not_to_contain_text("200")

    visitor.say(f"@Wipeboard the code is {HTML} [a](javascript:alert(3)) ![b](/x.png) **bold**")
    expect(thread.locator(".markdown strong")).to_have_text("bold")
    question, answer = thread.get_by_role("article").all()
    expect(question).to_contain_text(HTML)
    expect(answer).to_contain_text("<script>alert(2)</script>")
    visitor.expect_on_disk("<script>alert(2)", True)
    expect(visitor.page.locator("#request .turn mark").first).to_have_text("<script>alert(2)")
    injected = visitor.page.locator("body script, img:not([src='icon.svg']), [href^=javascript]")
    expect(injected).to_have_count(0)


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


def test_the_keyboard_alone_asks_and_deletes_and_a_refused_message_stays_in_the_box(visitor):
    keys, word = visitor.page.keyboard, marker()
    keys.insert_text("/wipebord status")
    keys.press("Enter")
    expect(visitor.toast).to_have_text("/wipebord is not a command here. Try /wipeboard help.")
    expect(visitor.channel.get_by_role("textbox")).to_have_value("/wipebord status")
    keys.press("ControlOrMeta+a")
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


def test_the_channel_last_open_is_reported_and_other_channels_are_read(visitor):
    thread = visitor.thread
    visitor.visit("random")
    visitor.visit("Messages")
    visitor.say("search this channel for lunch")
    expect(thread).to_contain_text("The team lunch is on Friday")
    expect(thread).not_to_contain_text("#general")
    expect(thread).not_to_contain_text("Link to those")

    visitor.visit("general")
    expect(visitor.answer_to("catch me up on #random")).to_contain_text("Noodles or tacos?")
    expect(visitor.answer_to("what do you think of the above?")).to_contain_text("from #general")
    expect(visitor.answer_to("summarize #random: where do we eat?")).to_contain_text("Noodles or tacos?")
    task = thread.locator(".task")
    expect(task).to_contain_text("Summarizing a channel")
    task.get_by_role("link", name="Message of").first.click()
    expect(thread).not_to_contain_text("Summarizing a channel")
    expect(thread).to_contain_text("#random")
