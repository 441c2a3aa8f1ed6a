"""The form for `about me`, and the channel that the page reports as being on screen."""

from playwright.sync_api import expect

from tests.browser.visitor import press
from tests.world import marker


def test_about_me_from_the_form_and_a_search_of_the_channel_last_open(visitor):
    word = marker()
    visitor.become("Cy")
    visitor.visit("App Home")
    press(visitor.page, "Write it")
    visitor.dialog.get_by_role("textbox").fill("My team is Payments")
    press(visitor.dialog, "Save")
    expect(visitor.page.locator("#home")).to_contain_text("My team is Payments")

    visitor.visit("random")
    visitor.say(f"lunch is at {word}")
    expect(visitor.message(word)).to_be_visible()
    visitor.visit("Messages")
    visitor.say("what is my team?")
    expect(visitor.thread).to_contain_text("Your team is Payments.")
    visitor.say("search this channel for lunch")
    expect(visitor.thread).to_contain_text(f"lunch is at {word}")
    expect(visitor.thread).not_to_contain_text("#general")
    visitor.say("/wipeboard about me reset")
    expect(visitor.private()).to_contain_text("Done.")
