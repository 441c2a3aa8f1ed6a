"""From an answer to what it read, and from deleting that to a thread with no trace of it."""

from playwright.sync_api import expect

from tests.browser.visitor import press
from tests.world import marker


def test_a_source_is_opened_and_deleted_and_the_notice_deletes_the_replies(visitor):
    word, thread = marker(), visitor.thread
    visitor.become("Cy")
    visitor.visit("Messages")
    visitor.say("/wipeboard new")
    expect(visitor.private()).to_be_visible()
    threads = visitor.channel.locator(".replies").count()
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
    expect(visitor.channel.locator(".replies")).to_have_count(threads)
