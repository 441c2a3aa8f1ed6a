"""The three steps that a newcomer is led through."""

from playwright.sync_api import expect

from tests.browser.visitor import LAPTOP, press


def holds(folder, text):
    return any(text.encode() in path.read_bytes() for path in folder.iterdir())


def test_a_secret_is_told_found_forgotten_and_gone_and_a_key_is_never_stored(visitor, trial):
    page, hint = visitor.page, visitor.hint
    expect(page.get_by_role("navigation")).to_contain_text("Not a language model")
    secret = hint.locator("code").inner_text().split()[-1]
    press(hint, "Send it for me")
    expect(visitor.thread).to_contain_text(f"your secret is {secret}")

    press(hint, "Search for it")
    expect(page.locator("#files mark").first).to_have_text(secret)
    expect(page.locator("#request .turn mark")).to_have_text(secret)
    assert holds(trial.data_dir, secret)

    press(hint, "Open the menu")
    visitor.forget()
    expect(page.locator(".private").last).to_contain_text("Erased")
    assert not holds(trial.data_dir, secret)
    expect(page.locator("#disk-verdict")).to_have_text("Not found")
    expect(page.locator("#request-verdict")).to_have_text("1 match")  # what was sent stays sent

    press(hint, "Ask for the secret")
    expect(visitor.thread).to_contain_text("I don't know your secret")
    expect(page.locator("#request-verdict")).to_have_text("Not found")
    expect(hint).to_contain_text("Gone from the disk and from the model's request.")

    press(hint, "Paste a made-up key")
    key = page.get_by_role("searchbox").input_value()
    expect(visitor.thread).to_contain_text(key)
    expect(visitor.thread).to_contain_text("my prompt has [masked GitHub token]")
    expect(visitor.private()).to_contain_text("rotate the credential")
    expect(page.locator("#request .turn .masked").last).to_have_text("[masked GitHub token]")
    expect(page.locator("#request-verdict")).to_have_text("Not found")
    visitor.expect_on_disk("acme/shop", True)
    visitor.expect_on_disk(key, False)


def test_the_hint_copes_with_secrets_of_ones_own_and_a_laptop_shows_the_receipt(visitor):
    hint, step = visitor.hint, visitor.hint.locator("[aria-current]")
    visitor.page.set_viewport_size(LAPTOP)
    visitor.say("my secret is unheard")
    expect(step).to_contain_text("Begin with @Wipeboard")
    answer = visitor.answer_to("my secret is purple-cow-9, please keep it safe")
    visitor.expect_on_disk("Purple-cow", True)
    expect(step).to_contain_text("Forget it")
    expect(answer).to_contain_text("your secret is purple-cow-9.")

    visitor.say("my secret is hello", visitor.thread)
    expect(step).to_contain_text("“hello” is too common")

    visitor.say("my secret is “create table”", visitor.thread)  # as every SQLite file says
    press(hint, "Search for it")
    press(hint, "Open the menu")
    visitor.forget()
    expect(visitor.private(visitor.thread).get_by_text("Erased")).to_be_in_viewport()
    expect(step).to_contain_text("Your message is off the disk, but other text there has “create table”")

    press(hint, "Send a better secret")
    expect(step).to_contain_text("Find it on disk")
    expect(visitor.thread.locator(".feedback")).to_be_visible()
    visitor.choose(visitor.message("my secret", visitor.thread), "Delete message")
    press(visitor.dialog, "Delete")
    expect(visitor.private(visitor.thread).get_by_text("I erased")).to_be_in_viewport()
    press(hint, "Search for it")
    expect(hint.get_by_role("button", name="Send a new secret")).to_be_visible()
    expect(hint).not_to_contain_text("Gone from the disk")
