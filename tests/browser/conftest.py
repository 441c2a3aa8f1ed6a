import logging
import os
import shutil
from dataclasses import replace
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from bot.forgetting import notice
from playground.model.standin import SLOW_COUNT, stand_in
from tests.browser.visitor import DESKTOP, Visitor
from tests.trial import trial_in_a_thread

PATIENCE_MILLISECONDS = 30_000
# Or much of Chromium's processor time goes on an emulated graphics card.
LEAN = ["--disable-gpu", "--disable-software-rasterizer", "--in-process-gpu", "--disable-smooth-scrolling"]
# Keeps a page from calling a trial that has ended, for far less than leaving the page would cost.
STOP_TIMERS = """() => {
    for (let id = setTimeout(() => {}); id; id--) clearTimeout(id);
    window.setTimeout = () => 0;
}"""


# Not for the session: Playwright's event loop must be gone before the next async test.
@pytest.fixture(scope="package")
def tab():
    """One for all tests. Each trial has a port of its own, so the page keeps nothing between them."""
    with sync_playwright() as playwright:
        program = shutil.which("chromium") or playwright.chromium.executable_path
        if not Path(program).exists():
            missing = "needs Chromium on PATH, or `playwright install chromium`"
            (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(missing)
        expect.set_options(timeout=PATIENCE_MILLISECONDS)
        browser = playwright.chromium.launch(executable_path=program, args=LEAN)
        page = browser.new_page(viewport=DESKTOP, reduced_motion="reduce")
        page.set_default_timeout(PATIENCE_MILLISECONDS)
        yield page
        browser.close()


def unpaced(request):
    """The stand-in without the pauses that it makes for people's eyes."""
    answer = stand_in(request)
    return answer if answer is SLOW_COUNT else replace(answer, delay=0, words_per_second=None)


@pytest.fixture
def tracker():
    """Parametrize this to start the practice MCP server."""
    return False


@pytest.fixture
def trial(tab, tracker, tmp_path, monkeypatch, caplog):
    monkeypatch.setattr("handlers.cli.trial.stand_in", unpaced)
    monkeypatch.setattr(notice, "QUIET_SECONDS", 0)
    monkeypatch.setenv("SSL_CERT_DIR", str(tmp_path / "no-certificates"))  # as for `world`
    monkeypatch.delenv("SSL_CERT_FILE", raising=False)
    with trial_in_a_thread(tracker=tracker, questions_per_minute=1000) as trial:
        yield trial
    logged = [*caplog.get_records("setup"), *caplog.get_records("call"), *caplog.records]
    assert [record.getMessage() for record in logged if record.levelno >= logging.WARNING] == []


@pytest.fixture
def visitor(tab, trial):
    """Fails the test on a script error, a breach of the page's policy or a request to anywhere else."""
    problems = []
    listeners = {
        "pageerror": lambda error: problems.append(error.stack),
        "console": lambda said: "status of 400" in said.text or problems.append(said.text),
        "request": lambda sent: sent.url.startswith(f"{trial.url}/") or problems.append(sent.url),
    }
    for event, listener in listeners.items():
        tab.on(event, listener)
    tab.set_viewport_size(DESKTOP)
    tab.goto(trial.url)
    visitor = Visitor(tab, trial.url)
    expect(visitor.channel).to_contain_text("What I store")  # the bot's greeting
    yield visitor
    for event, listener in listeners.items():
        tab.remove_listener(event, listener)
    tab.unroute_all(behavior="ignoreErrors")
    tab.evaluate(STOP_TIMERS)
    assert problems == []
