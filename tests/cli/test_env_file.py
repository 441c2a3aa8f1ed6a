"""A .env as people save and type it gives the same settings, or an error that names the cause."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from handlers.configuration import load_settings
from storage.errors import SetupError
from tests.process import WIPEBOARD

CLEAN = """\
SLACK_BOT_TOKEN=xoxb-1-abc
WIPEBOARD_ADMINS=U01ADA,U02BEN
WIPEBOARD_KEEP=1500
WIPEBOARD_MAX_AGE_DAYS=30
WIPEBOARD_TRIM_SECONDS=120
WIPEBOARD_ALLOW_GUESTS=false
WIPEBOARD_COMMAND=/memo
"""


def each_line(form):
    return "".join(form.format(*line.split("=")) + "\n" for line in CLEAN.splitlines())


SAVED = {
    "clean": CLEAN.encode(),
    "crlf": CLEAN.replace("\n", "\r\n").encode(),
    "cr": CLEAN.replace("\n", "\r").encode(),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "powershell": CLEAN.replace("\n", "\r\n").encode("utf-16"),
    **{name: CLEAN.encode(name) for name in ("utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be")},
    "symbols": f"# ───── 設定 🔑 ─────\n{CLEAN}PASSWORD='{'!%&*+^~|' * 40}'\n".encode(),
    "no last newline": CLEAN.rstrip().encode(),
    "export": each_line("export {}={}").encode(),
    "double quotes": each_line('{}="{}"').encode(),
    "single quotes": each_line("{}='{}'").encode(),
    "smart quotes": each_line("{}=“{}”").encode(),
    "spaces": each_line("  {} = {}\t ").encode(),
    "no-break spaces": each_line("{}\u00a0=\u00a0{}\u00a0").encode(),
    "comments": each_line("# café\n\n{}={} # as agreed").encode(),
    "lower case": CLEAN.replace("WIPEBOARD_KEEP", "wipeboard_keep").encode(),
    "empty values": f"{CLEAN}WIPEBOARD_PORT=\nWIPEBOARD_MODEL=''\n".encode(),
    "other programs": f"{CLEAN}POSTGRES_PASSWORD=x\nSLACK_WEBHOOK=y\n".encode(),
}


def load(saved):
    Path(".env").write_bytes(saved if isinstance(saved, bytes) else saved.encode())
    return load_settings()


def error_of(saved):
    with pytest.raises(SetupError) as error:
        load(saved)
    (line,) = str(error.value).splitlines()
    return line


@pytest.mark.parametrize("form", SAVED)
def test_every_way_of_saving_gives_the_same_settings(form):
    settings = load(SAVED[form])
    assert settings.slack_bot_token.get_secret_value() == "xoxb-1-abc"
    assert settings.model_dump(exclude_unset=True, exclude={"slack_bot_token"}) == {
        "admins": ("U01ADA", "U02BEN"),
        "keep": 1500,
        "max_age_days": 30,
        "trim_seconds": 120,
        "allow_guests": False,
        "command": "/memo",
    }


@pytest.mark.parametrize(
    ("line", "field", "value"),
    [
        ("WIPEBOARD_ADMINS=U01ADA, U02BEN,", "admins", ("U01ADA", "U02BEN")),
        ("WIPEBOARD_ADMINS=U01ADA; U02BEN", "admins", ("U01ADA", "U02BEN")),
        ('WIPEBOARD_ADMINS=["U01ADA", "U02BEN"]', "admins", ("U01ADA", "U02BEN")),
        ("WIPEBOARD_KEEP=1,500", "keep", 1500),
        ("WIPEBOARD_MAX_AGE_DAYS=30 days", "max_age_days", 30),
        ("WIPEBOARD_MAX_AGE_DAYS=Off", "max_age_days", None),
        ("WIPEBOARD_TRIM_SECONDS=2m", "trim_seconds", 120),
        ("WIPEBOARD_ALLOW_GUESTS=No", "allow_guests", False),
        ("WIPEBOARD_COMMAND=Memo", "command", "/memo"),
        ("WIPEBOARD_LOG_LEVEL=WARN", "log_level", "warning"),
        ("WIPEBOARD_DATA_DIR=~/bot", "data_dir", Path.home() / "bot"),
        (r"WIPEBOARD_DATA_DIR=C:\new\bot", "data_dir", Path(r"C:\new\bot")),
        (
            "OPENAI_BASE_URL=http://127.0.0.1:9/v1/chat/completions",
            "openai_base_url",
            "http://127.0.0.1:9/v1",
        ),
    ],
)
def test_values_as_people_type_them(line, field, value):
    assert getattr(load(line), field) == value


@pytest.mark.parametrize(
    ("saved", "message"),
    [
        ("WIPEBOARD_KEEP=0", "WIPEBOARD_KEEP must be greater than or equal to 1"),
        ("WIPEBOARD_KEEP=1.500", "WIPEBOARD_KEEP must be a whole number"),
        ("WIPEBOARD_PORT=http", "WIPEBOARD_PORT must be a whole number"),
        ("WIPEBOARD_MAX_AGE_DAYS=2 weeks", "WIPEBOARD_MAX_AGE_DAYS must be a number of days"),
        ("WIPEBOARD_TRIM_SECONDS=nan", "WIPEBOARD_TRIM_SECONDS must be a time"),
        ("WIPEBOARD_TRACING=maybe", "WIPEBOARD_TRACING must be true or false"),
        ("WIPEBOARD_LOG_LEVEL=trace", "must be 'debug', 'info', 'warning' or 'error'"),
        ("WIPEBOARD_COMMAND=two words", "WIPEBOARD_COMMAND must be one word"),
        ("WIPEBOARD_ADMINS=@ada", "WIPEBOARD_ADMINS takes ids, not names"),
        ("WIPEBOARD_CHANNELS=general", "WIPEBOARD_CHANNELS takes ids, not names"),
        ("WIPEBOARD_CHANNELS=#general", "WIPEBOARD_CHANNELS takes ids, not names"),
        ("OPENAI_BASE_URL=localhost:11434/v1", "OPENAI_BASE_URL must be a URL that starts with http"),
        ("OPENAI_API_KEY=sk-hunter2 sk", "OPENAI_API_KEY holds a space"),
        ("WIPEBOARD_KEPP=5", "WIPEBOARD_KEPP is not a setting. Did you mean WIPEBOARD_KEEP?"),
        ("WIPEBOARD_COLOUR_SCHEME=5", "WIPEBOARD_COLOUR_SCHEME is not a setting. Remove it"),
        ('A=1\n\nSLACK_BOT_TOKEN="xoxb-hunter2\n', "Line 3 of .env cannot be read"),
        ("A=1\r\nSLACK_BOT_TOKEN: xoxb-hunter2\r\n", "Line 2 of .env cannot be read"),
        ("A=1\r\n\r\nxoxb-hunter2\r\n", "Line 3 of .env cannot be read"),
        ('WIPEBOARD_DATA_DIR="C:\\new\\bot"', "WIPEBOARD_DATA_DIR holds a control character"),
        ("WIPEBOARD_DATA_DIR=/srv/café".encode("cp1252"), "Save it as UTF-8"),
        ("WIPEBOARD_DATA_DIR=/srv/café\n".encode("cp1252"), "Save it as UTF-8"),
    ],
)
def test_a_mistake_is_named_and_its_value_is_not_quoted(saved, message):
    line = error_of(saved)
    assert message in line
    assert "hunter2" not in line


def test_a_misspelling_under_our_prefix_stops_us_in_the_environment_too():
    os.environ["WIPEBOARD_MAX_AGE_DAY"] = "5"
    assert "Did you mean WIPEBOARD_MAX_AGE_DAYS?" in error_of("")


@pytest.mark.parametrize(
    ("name", "meant"), [("WIPEBORD_KEEP", "WIPEBOARD_KEEP"), ("OPENAI_BASE_URI", "OPENAI_BASE_URL")]
)
def test_a_near_miss_of_an_optional_setting_under_another_prefix_is_a_warning(name, meant, capsys):
    assert load(f"{name}=hunter2").keep == 200
    assert capsys.readouterr().err == f"Warning: {name} is not a setting. Did you mean {meant}?\n"


def test_no_command_gets_a_key_for_openai_while_another_server_may_be_meant():
    saved = "OPENAI_API_KEY=sk-test\nOPENAI_API_BASE=http://127.0.0.1:9/v1\n"
    assert load(saved).openai_api_key is None
    assert load(f"{saved}OPENAI_BASE_URL=http://127.0.0.1:9/v1").openai_api_key


def test_the_environment_wins_unless_it_is_empty():
    os.environ |= {"WIPEBOARD_KEEP": "7", "WIPEBOARD_COMMAND": ""}
    settings = load(CLEAN)
    assert (settings.keep, settings.command) == (7, "/memo")


def test_quotes_and_newlines_that_docker_and_secret_files_leave():
    os.environ |= {"WIPEBOARD_KEEP": '"7"', "SLACK_BOT_TOKEN": "xoxb-1\n"}
    settings = load_settings()
    assert (settings.keep, settings.slack_bot_token.get_secret_value()) == (7, "xoxb-1")


def test_the_variables_that_kubernetes_adds_for_a_service_named_wipeboard():
    os.environ |= {
        "WIPEBOARD_PORT": "tcp://127.0.0.1:80",
        "WIPEBOARD_PORT_80_TCP": "tcp://127.0.0.1:80",
        "WIPEBOARD_SERVICE_HOST": "127.0.0.1",
        "WIPEBOARD_SERVICE_PORT": "80",
    }
    assert load_settings().port == 3000


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_an_empty_file_is_no_error(encoding):
    assert load("".encode(encoding)).keep == 200


def test_a_virtualenv_named_env_is_no_error():
    Path(".env").mkdir()
    assert load_settings().keep == 200


@pytest.mark.skipif(sys.platform != "linux", reason="other systems always use Unicode")
def test_a_locale_that_cannot_spell_a_value():
    Path(".env").write_bytes("WIPEBOARD_DATA_DIR=/srv/café".encode())
    done = subprocess.run(
        [WIPEBOARD, "manifest"], env={"LC_ALL": "C", "PYTHONUTF8": "0"}, capture_output=True
    )
    assert done.stderr.startswith(b"Error: WIPEBOARD_DATA_DIR has a character that this locale lacks")
