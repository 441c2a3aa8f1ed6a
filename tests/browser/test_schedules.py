"""A reminder, from the question to its run."""

import pytest
from playwright.sync_api import expect

from tests.browser.visitor import press


@pytest.mark.long
def test_a_reminder_comes(visitor):
    card = visitor.ask("remind me in 1 minute to stretch")
    expect(card).to_contain_text("Runs once")
    visitor.page.screenshot(path="/tmp/sched-card.png")
    press(card, "Approve")
    visitor.say("/wipeboard schedules")
    expect(visitor.private()).to_contain_text("chedule")
    heading = visitor.message("Scheduled by")
    expect(heading).to_contain_text("Remind me to stretch", timeout=70_000)
    heading.get_by_text("1 reply").click()
    expect(visitor.thread).to_contain_text("This is your reminder to stretch.")
    press(visitor.ask("every weekday at 17:00, sum up this channel"), "Approve")
    expect(visitor.thread).to_contain_text("Scheduled.")
    visitor.say("/wipeboard schedules")
    expect(visitor.private()).to_contain_text("Monday")
    visitor.page.screenshot(path="/tmp/sched-run.png")
