"""Keeps a bare `pytest` under three minutes, by leaving out the tests in slow.txt.

A path, -k, -m or --long runs all that it names, and CI runs both parts. A new test is quick until
`pytest tests --rewrite-slow` has timed it.
"""

from collections import defaultdict
from pathlib import Path

import pytest

LIST = Path(__file__).with_name("slow.txt")
QUICK_SHARE = 0.18  # of the whole suite's time


def pytest_addoption(parser):
    parser.addoption("--rewrite-slow", action="store_true", help="with `tests`, renew tests/slow.txt")


def pytest_configure(config):
    if config.option.rewrite_slow:
        if [Path(path).resolve() for path in config.option.file_or_dir] != [LIST.parent]:
            raise pytest.UsageError("--rewrite-slow must time every test: pytest tests --rewrite-slow")
        if not hasattr(config, "workerinput"):
            config.pluginmanager.register(Timer())


@pytest.hookimpl(tryfirst=True)  # before -m looks at the marks
def pytest_collection_modifyitems(config, items):
    listed = set(LIST.read_text().splitlines())
    slow = [item for item in items if function_of(item.nodeid) in listed]
    for item in slow:
        item.add_marker(pytest.mark.slow)
    if not names_tests(config):
        items[:] = [item for item in items if function_of(item.nodeid) not in listed]
        config.hook.pytest_deselected(items=slow)


def pytest_terminal_summary(terminalreporter, config):
    if not names_tests(config):
        terminalreporter.write_line(
            "The tests in tests/slow.txt were left out. `pytest tests` runs them too."
        )


def names_tests(config):
    option = config.option
    return config.args_source is config.ArgsSource.ARGS or option.keyword or option.markexpr or option.long


def function_of(test):
    return test.partition("[")[0]


class Timer:
    def __init__(self):
        self._seconds = defaultdict(float)

    def pytest_runtest_logreport(self, report):
        if not report.skipped:
            self._seconds[report.nodeid] += report.duration

    def pytest_sessionfinish(self):
        LIST.write_text("".join(f"{name}\n" for name in sorted(slow_among(self._seconds))))


def slow_among(seconds):
    """Each file keeps its quickest function. Then those with the quickest cases stay, up to the share."""
    cases = defaultdict(list)
    for test, time in seconds.items():
        cases[function_of(test)].append(time)
    of_file = {name.partition("::")[0]: name for name in sorted(cases, key=lambda name: -sum(cases[name]))}
    left = QUICK_SHARE * sum(seconds.values()) - sum(sum(cases.pop(name)) for name in of_file.values())
    for name in sorted(cases, key=lambda name: sum(cases[name]) / len(cases[name])):
        left -= sum(cases[name])
        if left < 0:
            yield name
