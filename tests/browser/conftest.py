import os
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.browser.visitor import Visitor
from tests.trial import trial_process

PATIENCE_MILLISECONDS = 30_000
VIEWPORT = {"width": 1440, "height": 860}


# Not for the session: Playwright's event loop must be gone before the next async test.
@pytest.fixture(scope="package")
def browser():
    with sync_playwright() as playwright:
        program = shutil.which("chromium") or playwright.chromium.executable_path
        if not Path(program).exists():
            missing = "needs Chromium on PATH, or `playwright install chromium`"
            (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(missing)
        expect.set_options(timeout=PATIENCE_MILLISECONDS)
        context = playwright.chromium.launch(executable_path=program).new_context(viewport=VIEWPORT)
        context.set_default_timeout(PATIENCE_MILLISECONDS)
        yield context


@pytest.fixture(scope="package")
def trial(browser, tmp_path_factory):
    """One workspace for all the tests, so each looks only at what it wrote itself."""
    folder = tmp_path_factory.mktemp("trial")
    with trial_process(folder, WIPEBOARD_QUESTIONS_PER_MINUTE="1000") as process:
        yield process
        assert process.log.read_text() == ""


@pytest.fixture
def visitor(browser, trial):
    """Fails the test on a script error, a breach of the page's policy or a request to anywhere else."""
    problems = []
    with browser.new_page() as page:
        page.on("pageerror", lambda error: problems.append(error.stack))
        page.on("console", lambda said: "status of 400" in said.text or problems.append(said.text))
        page.on("request", lambda sent: sent.url.startswith(f"{trial.url}/") or problems.append(sent.url))
        page.goto(trial.url)
        expect(page.get_by_role("radio", name="Ada")).to_be_checked()
        yield Visitor(page)
    assert problems == []
