"""Each bad set-up ends in one line that names the cause and the remedy."""

import socket
import sqlite3
from contextlib import closing

import pytest

from storage.errors import SetupError
from tests.outcomes import refusal
from tests.process import bot_process
from tests.world import CLOSED_PORT

pytestmark = [pytest.mark.sqlite_only, pytest.mark.socket_only]


async def failure_of(world, **options):
    with pytest.raises(SetupError) as failure:
        await world.start(**options)
    (line,) = str(failure.value).splitlines()
    return line


async def test_with_nothing_set_up_run_prints_the_three_steps(cli):
    result = await cli("run", SLACK_BOT_TOKEN=None, SLACK_APP_TOKEN=None, SLACK_SIGNING_SECRET=None)
    assert result.exit_code == 1
    for words in ("1. Run `wipeboard manifest`", "2. Put these in", "3. Run `wipeboard doctor`"):
        assert words in result.stderr
    assert "wipeboard try" in result.stderr


@pytest.mark.parametrize(
    ("variables", "cause", "remedy"),
    [
        ({"SLACK_BOT_TOKEN": None}, "SLACK_BOT_TOKEN is not set", "OAuth & Permissions"),
        ({"SLACK_BOT_TOKEN": "xoxp-hunter2"}, "does not start with xoxb-", "Bot User OAuth Token"),
        ({"SLACK_BOT_TOKEN": "xoxe.xoxb-hunter2"}, "expires", "without token rotation"),
        ({"SLACK_BOT_TOKEN": "xapp-hunter2", "SLACK_APP_TOKEN": "xoxb-hunter2"}, "swapped", "xoxb-"),
        ({"SLACK_BOT_TOKEN": "xoxb-hunter2\u200b"}, "SLACK_BOT_TOKEN holds a space", "copy it again"),
        ({"SLACK_APP_TOKEN": "hunter2"}, "does not start with xapp-", "App-Level Tokens"),
        ({"SLACK_APP_TOKEN": None, "SLACK_SIGNING_SECRET": None}, "SLACK_APP_TOKEN is not set", "HTTP mode"),
        ({"OPENAI_API_KEY": None, "OPENAI_BASE_URL": None}, "No model is set up", "OPENAI_API_KEY"),
        (
            {"SLACK_BOT_TOKEN": None, "SLACK_BOT_TOKN": "hunter2"},
            "SLACK_BOT_TOKN",
            "Did you mean SLACK_BOT_TOKEN?",
        ),
        (
            {"SLACK_APP_TOKEN": None, "SLACK_SIGNING_SECRET": None, "SLACK_API_TOKEN": "hunter2"},
            "SLACK_API_TOKEN",
            "Did you mean SLACK_APP_TOKEN?",
        ),
        (
            {"OPENAI_API_KEY": None, "OPENAI_BASE_URL": None, "OPENAI_APIKEY": "hunter2"},
            "OPENAI_APIKEY",
            "Did you mean OPENAI_API_KEY?",
        ),
        (
            {"OPENAI_BASE_URL": None, "OPENAI_API_BASE": CLOSED_PORT},
            "OPENAI_API_BASE",
            "Did you mean OPENAI_BASE_URL?",
        ),
    ],
)
async def test_a_missing_or_misplaced_key_is_named_before_any_call(
    stopped_world, cli, variables, cause, remedy
):
    line = refusal(await cli("run", **variables))
    assert cause in line
    assert remedy in line
    assert "hunter2" not in line
    assert stopped_world.slack.calls == []
    assert not stopped_world.folder.exists()


@pytest.mark.parametrize("name", ["SLACK_API_TOKEN", "OPENAI_API_BASE"])
async def test_another_programs_variable_does_not_stop_a_command_that_needs_neither(cli, name):
    plain = await cli("manifest", SLACK_APP_TOKEN=None, OPENAI_BASE_URL=None)
    result = await cli("manifest", SLACK_APP_TOKEN=None, OPENAI_BASE_URL=None, **{name: CLOSED_PORT})
    assert (result.exit_code, result.output) == (0, plain.output)


async def test_the_process_exits_with_one_line_when_slack_refuses_its_token(stopped_world):
    async with bot_process(stopped_world, slack_bot_token="xoxb-hunter2") as bot:
        await bot.spawn()
        assert await bot.ended() == 1
    assert bot.output == (
        "Error: Slack refused SLACK_BOT_TOKEN (invalid_auth). "
        "Copy the Bot User OAuth Token from the app's OAuth & Permissions page.\n"
    )


@pytest.mark.parametrize(
    ("options", "cause", "remedy"),
    [
        ({"slack_app_token": "xapp-wrong"}, "Slack refused SLACK_APP_TOKEN", "connections:write"),
        ({"slack_api_url": CLOSED_PORT}, "Cannot reach Slack", "Check the network"),
        ({"mcp_config": "absent.json"}, "absent.json", "WIPEBOARD_MCP_CONFIG"),
        ({"knowledge_dir": "absent"}, "absent", "WIPEBOARD_KNOWLEDGE_DIR"),
    ],
)
async def test_a_failed_start_names_its_cause_and_frees_the_folder(stopped_world, options, cause, remedy):
    line = await failure_of(stopped_world, **options)
    assert cause in line
    assert remedy in line
    stopped_world.options.clear()
    await stopped_world.start()


async def test_a_port_in_use(stopped_world):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        line = await failure_of(stopped_world, port=port)
    assert line == f"Port {port} on 127.0.0.1 is in use. Set WIPEBOARD_PORT to another one."


async def test_a_data_folder_that_cannot_be_written(stopped_world, tmp_path):
    (tmp_path / "file").touch()  # permissions would not stop root
    line = await failure_of(stopped_world, data_dir=tmp_path / "file" / "data")
    assert line.startswith(f"Cannot write to {tmp_path / 'file' / 'data'}")
    assert "Set WIPEBOARD_DATA_DIR" in line


async def test_a_data_folder_that_another_bot_uses(world):
    assert f"Another Wipeboard is using {world.folder}. Stop it" in await failure_of(world)
    assert world.answers(await world.ask("Still there?")) == ["OK."]


async def test_a_database_from_a_newer_version_is_left_alone(world, cli):
    await world.stop()
    path = world.folder / "wipeboard.db"
    with closing(sqlite3.connect(path, isolation_level=None)) as database:
        database.execute("UPDATE alembic_version SET version_num = '9999'")
    before = path.read_bytes()
    assert "newer Wipeboard (schema 9999). Upgrade Wipeboard" in await failure_of(world)
    assert "newer Wipeboard" in refusal(await cli("forget", "--user=UBEN", "--yes"))
    assert path.read_bytes() == before


async def test_a_file_that_is_no_database(stopped_world):
    stopped_world.folder.mkdir()
    (stopped_world.folder / "wipeboard.db").write_text("not a database " * 100)
    line = await failure_of(stopped_world)
    assert "file is not a database" in line
    assert "restore a backup" in line


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        ("mysql://ada:hunter2@127.0.0.1:9/bot", "must look like postgresql://"),
        ("postgresql://ada:hunter2@127.0.0.1:9/bot", "Cannot reach PostgreSQL"),
    ],
)
async def test_a_wrong_database_url_is_not_quoted(stopped_world, url, cause):
    line = await failure_of(stopped_world, database_url=url)
    assert cause in line
    assert "hunter2" not in line
