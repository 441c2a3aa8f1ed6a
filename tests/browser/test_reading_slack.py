"""Reading another channel."""

from playwright.sync_api import expect


def test_the_stand_in_catches_someone_up_on_another_channel(visitor):
    expect(visitor.answer_to("catch me up on #random")).to_contain_text("Noodles or tacos?")
    expect(visitor.answer_to("summarize #random: where do we eat?")).to_contain_text("I will book the table")
    expect(visitor.answer_to("what do you think of the above?")).to_contain_text("from #general")
