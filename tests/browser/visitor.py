"""Someone at the page."""

from playwright.sync_api import expect

DESKTOP = {"width": 1440, "height": 860}
LAPTOP = {"width": 1024, "height": 640}
PHONE = {"width": 375, "height": 630}


class Visitor:
    def __init__(self, page, url):
        self.page, self.url = page, url
        self.channel, self.thread = page.locator("#channel"), page.locator("#thread")
        self.dialog = page.get_by_role("dialog")
        self.toast, self.hint = page.locator("#toast"), page.locator("#hint")

    def become(self, name):
        self.page.get_by_role("radio", name=name).check()
        expect(self.page.locator("body")).to_have_attribute("data-user", f"U{name.upper()}")

    def visit(self, place):
        press(self.page.get_by_role("navigation"), place)

    def say(self, text, pane=None):
        box = (pane or self.channel).get_by_role("textbox")
        box.fill(text)
        box.press("Enter")

    def attach(self, *files):
        """Each is a name and its bytes."""
        chosen = [{"name": name, "mimeType": "text/plain", "buffer": data} for name, data in files]
        self.channel.locator("[type=file]").set_input_files(chosen)

    def elsewhere(self, name, **action):
        """Acts in #general from another tab, by default to post."""
        action = {"type": "send", "user": f"U{name.upper()}", "channel": "CGENERAL", **action}
        assert self.page.request.post(f"{self.url}/api/act", data=action).ok

    def ask(self, text):
        """Starts a thread. Returns the bot's reply, which may not be complete yet."""
        self.say(f"@Wipeboard {text}")
        expect(self.thread.get_by_role("article").first).to_contain_text(text)
        return self.thread.get_by_role("article").nth(1)

    def answer_to(self, text):
        answer = self.ask(text)
        expect(answer.locator(".feedback")).to_be_visible()
        return answer

    def message(self, text, pane=None):
        return (pane or self.channel).get_by_role("article").filter(has_text=text).first

    def private(self, pane=None):
        return (pane or self.channel).locator(".private").last

    def choose(self, message, item):
        message.hover()
        press(message, "More actions")
        self.page.get_by_role("menuitem", name=item).click()

    def forget(self):
        """In the menu that is open."""
        self.page.get_by_role("menuitem", name="Forget this message").click()
        self.dialog.locator("[type=submit]").click()

    def expect_on_disk(self, text, found):
        self.page.get_by_role("searchbox").fill(text)
        expect(self.page.locator("#disk-verdict")).to_contain_text("match" if found else "Not found")


def press(within, name):
    within.get_by_role("button", name=name, exact=True).click()
