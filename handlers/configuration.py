"""Reads the operator's settings, and says in one line what is wrong with them."""

import os
import re
from collections.abc import Collection
from difflib import get_close_matches
from io import StringIO
from pathlib import Path

from charset_normalizer import from_bytes
from dotenv import dotenv_values
from dotenv.parser import parse_stream
from pydantic import ValidationError

from bot.settings import PREFIX, Settings, variable_of
from handlers.ids import is_id
from storage.errors import SetupError

ENV_FILE = Path(".env")
VARIABLES = [variable_of(field) for field in Settings.model_fields]
_ANY_CASE = (PREFIX, "SLACK_", "OPENAI_", "LANGSMITH_", "LANGCHAIN_")
_UNICODE = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "utf_32_le", "utf_32_be"]
_OTHER_NAMES = {"OPENAI_API_BASE": "OPENAI_BASE_URL"}  # ignoring it would send the prompts to OpenAI

FIRST_STEPS = """\
Wipeboard is not set up yet. There are three steps:

  1. Run `wipeboard manifest`, open the link that it prints, and install the app in your workspace.
  2. Put these in a file named .env in this folder, or in the environment:
       SLACK_BOT_TOKEN=xoxb-...   (the app's OAuth & Permissions page)
       SLACK_APP_TOKEN=xapp-...   (Basic Information, App-Level Tokens, with connections:write)
       OPENAI_API_KEY=...         (or OPENAI_BASE_URL and WIPEBOARD_MODEL, for another server)
  3. Run `wipeboard doctor` to check them, then `wipeboard run`.

To see it work first, with no keys and no Slack: wipeboard try"""


def load_settings() -> Settings:
    load_env_file()
    try:
        settings = Settings()
    except ValidationError as error:
        raise SetupError(_explain(error)) from None
    _require_ids("admins", settings.admins, "UW", "member ids, such as U0123ABCD (profile, Copy member ID)")
    _require_ids("channels", settings.channels, "CGD", "channel ids, such as C0123ABCD (channel details)")
    return settings


def load_env_file() -> None:
    """Adds `.env` to the environment, where LangSmith, proxies and MCP files find their variables too."""
    given = {name.upper() for name, value in os.environ.items() if value}
    saved = _read_env_file()
    _check_names(saved, given)
    for name, value in saved.items():
        if value and name.upper() not in given:
            try:
                os.environ[name] = value
            except UnicodeError:
                raise SetupError(
                    f"{name} has a character that this locale lacks. Set LC_ALL=C.UTF-8."
                ) from None


def is_blank(settings: Settings) -> bool:
    return not (settings.slack_bot_token or settings.slack_app_token or settings.slack_signing_secret)


def bot_token(settings: Settings) -> str:
    token = settings.slack_bot_token.get_secret_value() if settings.slack_bot_token else ""
    other = settings.slack_app_token.get_secret_value() if settings.slack_app_token else ""
    if token.startswith("xapp-") and other.startswith("xoxb-"):
        raise SetupError(
            "SLACK_BOT_TOKEN and SLACK_APP_TOKEN are swapped. The bot's token starts with xoxb-."
        )
    if token.startswith("xoxe."):
        raise SetupError(
            "SLACK_BOT_TOKEN is a token that expires. Use an app without token rotation, "
            "and its xoxb- token from the OAuth & Permissions page."
        )
    if not token.startswith("xoxb-"):
        raise SetupError(
            f"SLACK_BOT_TOKEN {'does not start with xoxb-' if token else 'is not set'}. "
            "Copy the Bot User OAuth Token from the app's OAuth & Permissions page into .env."
        )
    return token


def require_transport(settings: Settings) -> None:
    if settings.slack_app_token is None and settings.slack_signing_secret is None:
        raise SetupError(
            "SLACK_APP_TOKEN is not set. Generate one with connections:write under Basic Information, "
            "App-Level Tokens, or set SLACK_SIGNING_SECRET for HTTP mode."
        )
    if settings.slack_app_token and not settings.slack_app_token.get_secret_value().startswith("xapp-"):
        raise SetupError(
            "SLACK_APP_TOKEN does not start with xapp-. Copy it from Basic Information, App-Level Tokens."
        )


def require_model(settings: Settings) -> None:
    url = settings.openai_base_url
    if not settings.openai_api_key and (not url or re.match(r"https://([\w-]+\.)?api\.openai\.com\b", url)):
        raise SetupError(
            "No model is set up. Set OPENAI_API_KEY, or for another server OPENAI_BASE_URL "
            "and WIPEBOARD_MODEL."
        )


def require_ready(settings: Settings) -> None:
    """All that can be checked without the network."""
    bot_token(settings)
    require_transport(settings)
    require_model(settings)


def database_url(settings: Settings) -> str | None:
    return settings.database_url.get_secret_value() if settings.database_url else None


def _read_env_file() -> dict[str, str]:
    try:
        data = ENV_FILE.read_bytes()
    except (FileNotFoundError, IsADirectoryError):  # .env is also a common name for a virtualenv
        return {}
    except OSError as error:
        raise SetupError(f"Cannot read {ENV_FILE} ({error.strerror}). Check its permissions.") from None
    # The high threshold keeps the library from rejecting tokens and passwords as too unlike prose.
    decoded = from_bytes(data, cp_isolation=_UNICODE, threshold=100, preemptive_behaviour=False).best()
    if decoded is None:
        raise SetupError(f"{ENV_FILE} is not Unicode text. Save it as UTF-8.")
    text = str(decoded)
    for entry in parse_stream(StringIO(text)):
        source = entry.original.string
        if entry.error or "\0" in source or (entry.key and entry.value is None):
            line = entry.original.line + source[: -len(source.lstrip())].count("\n")
            raise SetupError(
                f"Line {line} of {ENV_FILE} cannot be read. Write NAME=value, and close any quotes. "
                "Save it as UTF-8 if it is in another encoding."
            )
    return {
        name.upper() if name.upper().startswith(_ANY_CASE) else name: value or ""
        for name, value in dotenv_values(stream=StringIO(text)).items()
    }


def _check_names(saved: Collection[str], given: Collection[str]) -> None:
    """A misspelt limit would silently not apply. Others may share the environment, so it gets more leeway."""
    present = {*saved, *given}
    for name in sorted(present - set(VARIABLES)):
        ours = name in saved and name.startswith(PREFIX)
        close = get_close_matches(name.upper(), VARIABLES, n=1, cutoff=0.75 if ours else 0.9)
        meant = _OTHER_NAMES.get(name) or next(iter(close), None)
        if ours or (meant and meant not in present):
            remedy = (
                f"Did you mean {meant}?" if meant else "Remove it, or see docs/settings.md for the names."
            )
            raise SetupError(f"{name} is not a setting. {remedy}")


def _explain(error: ValidationError) -> str:
    first = error.errors()[0]
    field = str(first["loc"][0])
    name = variable_of(field) if field in Settings.model_fields else field
    if first["type"] == "bool_parsing":
        rule = "must be true or false"
    elif first["type"] == "int_parsing":
        rule = "must be a whole number"
    else:
        rule = first["msg"].removeprefix("Value error, ").replace("Input should", "must")
    return f"{name} {rule}. Correct it in {ENV_FILE} or the environment."


def _require_ids(field: str, values: Collection[str], initials: str, wanted: str) -> None:
    if not all(is_id(value, initials) for value in values):
        raise SetupError(f"{variable_of(field)} takes ids, not names. List {wanted}.")
