"""The commands that only print: help, manifest and graph."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from click.testing import CliRunner
from yarl import URL

from handlers.cli.main import main
from tests.outcomes import refusal
from tests.world import MANIFEST


def wipeboard(*arguments, **variables):
    return CliRunner().invoke(main, arguments, env=variables, catch_exceptions=False)


def manifest(*options, **variables):
    """What is printed, which the link must carry too."""
    printed = wipeboard("manifest", *options, **variables).stdout
    link = URL(printed.split()[-1])
    assert (link.host, link.query["new_app"]) == ("api.slack.com", "1")
    assert json.loads(link.query["manifest_json"]) == yaml.safe_load(printed)
    return yaml.safe_load(printed)


def test_help_loads_none_of_the_slow_libraries():
    command = [
        sys.executable,
        "-X",
        "importtime",
        "-c",
        "from handlers.cli.main import main; main()",
        "--help",
    ]
    done = subprocess.run(command, check=True, capture_output=True, text=True)
    loaded = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert "click" in loaded
    assert not loaded & {"aiohttp", "asyncio", "langchain_core", "pydantic", "slack_sdk", "sqlalchemy"}
    assert "..." not in done.stdout.partition("Commands:")[2], "a command's summary is cut short"
    assert all(f"\n  {name} " in done.stdout for name in main.commands)


def test_manifest_is_the_shipped_one():
    assert manifest() == MANIFEST


def test_manifest_has_the_configured_command():
    Path(".env").write_text("WIPEBOARD_COMMAND=Memo")
    assert [slash["command"] for slash in manifest()["features"]["slash_commands"]] == ["/memo"]


def test_a_plain_manifest_has_no_agent_features():
    plain = manifest("--plain")
    for feature in ("agent_view", "assistant:write", "agent_session_stopped", "search:read", "app_context"):
        assert feature in str(MANIFEST)
        assert feature not in str(plain)
    assert plain["features"]["shortcuts"] == MANIFEST["features"]["shortcuts"]


@pytest.mark.parametrize(
    "url", ["https://bot.example", "bot.example/", " HTTPS://Bot.Example/slack/events/ ", "bot.example:443"]
)
def test_a_url_turns_socket_mode_into_http(url):
    printed = manifest("--url", url)
    settings = printed["settings"]
    assert settings["socket_mode_enabled"] is False
    assert {
        settings["event_subscriptions"]["request_url"],
        settings["interactivity"]["request_url"],
        printed["features"]["slash_commands"][0]["url"],
    } == {"https://bot.example/slack/events"}


@pytest.mark.parametrize("url", ["http://bot.example", "", "my bot", "https://", "bot.example:port"])
def test_a_url_that_slack_would_refuse(url):
    assert "public https:// address" in refusal(wipeboard("manifest", "--url", url))


def test_graph_needs_no_settings():
    drawn = wipeboard("graph").stdout
    for edge in ("__start__ --> agent", "agent -.-> tools", "tools --> agent", "delete_messages --> __end__"):
        assert edge in drawn
