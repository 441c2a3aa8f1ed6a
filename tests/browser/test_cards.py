"""Task cards and the thread's status."""

from playwright.sync_api import expect

from tests.browser.visitor import press
from tests.world import marker


def test_a_thread_says_that_it_waits_for_an_approval(visitor):
    card, waiting = visitor.ask("open a ticket: milk"), visitor.page.locator("#suspended")
    expect(waiting).to_be_visible()
    press(card, "Deny")
    expect(waiting).to_be_hidden()


def test_a_card_links_its_sources(visitor):
    word = marker()
    visitor.answer_to(f"the word is {word}")
    visitor.answer_to("summarize this channel")
    task = visitor.thread.locator(".task")
    expect(task).to_contain_text("Summarizing this channel")
    task.get_by_role("link", name="Message of").first.click()
    expect(visitor.thread).not_to_contain_text("Summarizing this channel")
