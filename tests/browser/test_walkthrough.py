"""The three steps that a newcomer is led through."""

import pytest
from playwright.sync_api import expect

from tests.browser.visitor import press
from tests.world import marker


def holds(folder, text):
    return any(text.encode() in path.read_bytes() for path in folder.iterdir())


def test_a_secret_is_told_found_forgotten_and_gone(visitor, trial):
    page, hint = visitor.page, visitor.page.locator("#hint")
    expect(page.get_by_role("navigation")).to_contain_text("Not a language model")
    visitor.become("Ben")
    visitor.visit("Messages")  # no other test's secret is here
    secret = hint.locator("code").inner_text().split()[-1]
    press(hint, "Send it for me")
    expect(visitor.thread).to_contain_text(f"your secret is {secret}")

    press(hint, "Search for it")
    expect(page.locator("#files mark").first).to_have_text(secret)
    expect(page.locator("#request .turn mark")).to_have_text(secret)
    assert holds(trial.data_dir, secret)

    press(hint, "Open the menu")
    page.get_by_role("menuitem", name="Forget this message").click()
    visitor.dialog.locator("[type=submit]").click()
    expect(page.locator(".private").last).to_contain_text("Erased")
    assert not holds(trial.data_dir, secret)
    expect(page.locator("#disk-verdict")).to_have_text("Not found")
    expect(page.locator("#request-verdict")).to_have_text("1 match")  # what was sent stays sent

    press(hint, "Ask for the secret")
    expect(visitor.thread).to_contain_text("I don't know your secret")
    expect(page.locator("#request-verdict")).to_have_text("Not found")
    expect(hint).to_contain_text("Gone from the disk and from the model's request.")


@pytest.mark.long
def test_the_hint_starts_over_when_the_secret_went_before_it_was_found(visitor):
    hint, secret = visitor.page.locator("#hint"), marker()
    visitor.answer_to(f"my secret is {secret}")
    visitor.choose(visitor.message(secret), "Delete message")
    press(visitor.dialog, "Delete")
    visitor.expect_on_disk(secret, False)
    expect(hint.get_by_role("button", name="Send a new secret")).to_be_visible()
    expect(hint).not_to_contain_text("Gone from the disk")
