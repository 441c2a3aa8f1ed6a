"""The page keeps the person's place, and what concerns them in view."""

from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from tests.browser.visitor import LAPTOP, PHONE, Visitor, press
from tests.trial import trial_in_a_thread

PAGE_SIZE = "({width: document.documentElement.scrollWidth, height: document.documentElement.scrollHeight})"


def test_a_reload_keeps_the_person_their_place_and_progress_and_a_vote_is_their_own(visitor):
    page, thread = visitor.page, visitor.thread
    vote, box = thread.locator(".feedback button").first, thread.get_by_role("textbox")
    visitor.become("Ben")
    visitor.visit("random")
    press(visitor.hint, "Send it for me")
    press(visitor.hint, "Search for it")
    vote.click()
    expect(vote).to_have_attribute("aria-pressed", "true")
    expect(visitor.hint.locator(".done")).to_have_count(2)
    secret = page.get_by_role("searchbox").input_value()
    box.fill("half a thought")

    page.reload()
    expect(page.get_by_role("radio", name="Ben")).to_be_checked()
    expect(page.locator("#channel-name")).to_have_text("#random")
    expect(box).to_have_value("half a thought")
    expect(vote).to_have_attribute("aria-pressed", "true")
    expect(page.get_by_role("searchbox")).to_have_value(secret)
    expect(visitor.hint.locator(".done")).to_have_count(2)

    visitor.become("Cy")
    expect(vote).to_have_attribute("aria-pressed", "false")
    expect(box).to_have_value("")


def test_no_reply_takes_a_box_away_from_someone_who_writes_in_it(visitor):
    page, thread, held = visitor.page, visitor.thread, []
    press(visitor.message("The launch review"), "Reply in thread")
    visitor.say("who takes notes?")
    post = visitor.message("who takes notes?")
    thread.get_by_role("textbox").fill("I will be ")
    visitor.elsewhere("Ben", text="I do", ts=post.get_attribute("data-ts"))
    expect(post).to_contain_text("1 reply")
    page.keyboard.insert_text("late")
    page.keyboard.press("Enter")
    expect(thread.locator(".blocks")).to_contain_text(["The launch review", "I will be late"])

    # Nor does the bot's answer, in the thread or where the thread would cover the channel.
    page.route("**/api/act", lambda route: held.append(route))
    for pane, question in ((thread, "my cat is Tom"), (visitor.channel, "my dog is Rex")):
        with page.expect_request("**/api/act"):
            visitor.say(f"@Wipeboard {question}")
        pane.get_by_role("textbox").fill("and then")
        held.pop().continue_()
        expect(visitor.message(question)).to_contain_text("1 reply")
        expect(pane.get_by_role("textbox")).to_be_focused()
        expect(pane.get_by_role("textbox")).to_have_value("and then")
        page.keyboard.press("Escape")
        page.set_viewport_size(LAPTOP)

    # Nor does the deletion of the thread.
    post = visitor.message("Sign-ups")
    ts = post.get_attribute("data-ts")
    press(post, "Reply in thread")
    page.keyboard.insert_text("well done")
    visitor.elsewhere("Cy", type="delete", ts=ts)
    expect(thread).to_contain_text("This thread was deleted.")
    expect(thread.get_by_role("textbox")).to_be_focused()


def test_on_a_phone_the_box_the_hint_and_the_receipt_are_in_view(visitor):
    page, hint = visitor.page, visitor.hint
    page.set_viewport_size(PHONE)
    expect(visitor.channel.get_by_role("textbox")).to_be_in_viewport(ratio=1)
    expect(hint.get_by_role("button", name="Send it for me")).to_be_in_viewport(ratio=1)
    press(hint, "Send it for me")
    expect(visitor.thread.locator(".feedback")).to_be_in_viewport()
    expect(visitor.channel).to_be_hidden()

    press(hint, "Search for it")
    expect(page.locator("#files mark").first).to_be_in_viewport()
    press(hint, "Open the menu")
    visitor.forget()
    expect(page.locator(".private:visible").get_by_text("Erased")).to_be_in_viewport()
    expect(page.locator("textarea:visible")).to_be_in_viewport(ratio=1)
    expect(hint.get_by_role("button", name="Ask for the secret")).to_be_in_viewport(ratio=1)
    press(visitor.thread, "Close thread")
    expect(visitor.private().get_by_text("Erased")).to_be_in_viewport()
    assert page.evaluate(PAGE_SIZE) == PHONE

    # Someone who scrolls back stays there.
    visitor.private().hover()
    page.mouse.wheel(0, -2000)
    expect(visitor.message("The launch review")).to_be_in_viewport(ratio=1)
    visitor.elsewhere("Ben", text="any news?")
    expect(visitor.message("any news?")).to_be_attached()
    expect(visitor.message("The launch review")).to_be_in_viewport(ratio=1)


@pytest.mark.long
def test_a_new_trial_on_the_same_port_starts_the_page_afresh(tab):
    with trial_in_a_thread() as first:
        tab.goto(first.url)
        Visitor(tab, first.url).become("Ben")
    expect(tab.locator("#offline")).to_be_visible()
    with trial_in_a_thread(port=urlsplit(first.url).port):
        expect(tab.get_by_role("radio", name="Ada")).to_be_checked()
        tab.goto("about:blank")
