"""A new answer in place of the old one, by an edit and by each button."""

import pytest
from playwright.sync_api import expect

from tests.browser.visitor import press
from tests.world import marker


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
