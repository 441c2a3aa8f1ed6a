"""A schedule, from its card to the list."""

from playwright.sync_api import expect

from tests.browser.visitor import press


def test_a_schedule_is_approved_listed_and_removed(visitor):
    card = visitor.ask("every weekday at 17:00, sum up this channel")
    expect(card).to_contain_text("At 17:00 on Monday through Friday")
    press(card, "Approve")
    expect(visitor.thread).to_contain_text("Scheduled.")
    visitor.say("/wipeboard schedules")
    press(visitor.private(), "Remove")
    expect(visitor.private()).to_contain_text("Removed.")
