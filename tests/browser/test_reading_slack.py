"""Reading another channel."""

from playwright.sync_api import expect

from tests.world import marker


def test_the_stand_in_catches_someone_up_on_another_channel(visitor):
    word = marker()
    visitor.visit("random")
    visitor.say(f"we eat at {word}")
    expect(visitor.message(word)).to_be_visible()
    visitor.visit("general")
    expect(visitor.answer_to("catch me up on #random")).to_contain_text(word)
    expect(visitor.answer_to("summarize #random: where do we eat?")).to_contain_text(word)
    expect(visitor.answer_to("what do you think of the above?")).to_contain_text("from #general")
