"""Reads the operator's settings, and says in one line what is wrong with them."""

import os
from collections.abc import Collection
from difflib import get_close_matches
from io import StringIO
from pathlib import Path

import click
from charset_normalizer import from_bytes
from dotenv import dotenv_values
from dotenv.parser import parse_stream
from pydantic import ValidationError

from bot.model.providers import OPENAI, configured_models, endpoint_of
from bot.settings import OPENAI_URL, PREFIX, Settings, variable_of
from handlers.ids import is_id
from handlers.model_setup import require_provider
from storage.errors import SetupError

ENV_FILE = Path(".env")
VARIABLES = [variable_of(field) for field in Settings.model_fields]
_ANY_CASE = (
    PREFIX,
    "SLACK_",
    "OPENAI_",
    "ANTHROPIC_",
    "GOOGLE_",
    "GEMINI_",
    "AWS_",
    "LANGSMITH_",
    "LANGCHAIN_",
)
_UNICODE = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "utf_32_le", "utf_32_be"]
# When one of these is missing, the error names any near miss, so no warning is needed.
_CREDENTIALS = ("SLACK_BOT_TOKEN", "SLACK_APP_TOKEN", "SLACK_SIGNING_SECRET", "OPENAI_API_KEY")
_OF_OTHER_PROVIDERS = ("ANTHROPIC_", "GOOGLE_", "GEMINI_")  # likewise, and most set-ups use none of them

FIRST_STEPS = """\
Wipeboard is not set up yet. There are three steps:

  1. Run `wipeboard manifest`, open the link that it prints, and install the app in your workspace.
  2. Put these in a file named .env in this folder, or in the environment:
       SLACK_BOT_TOKEN=xoxb-...   (the app's OAuth & Permissions page)
       SLACK_APP_TOKEN=xapp-...   (Basic Information, App-Level Tokens, with connections:write)
       OPENAI_API_KEY=...         (or OPENAI_BASE_URL and WIPEBOARD_MODEL, or see docs/models.md)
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
    if _means_another_server(settings):
        # Without a key, no command can send a prompt to OpenAI. `require_model` explains why it is missing.
        return settings.model_copy(update={"openai_api_key": None})
    return settings


def load_env_file() -> None:
    """Adds `.env` to the environment, where LangSmith, proxies and MCP files find their variables too."""
    given = _names_given()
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
            + _hint("SLACK_BOT_TOKEN")
        )
    return token


def require_transport(settings: Settings) -> None:
    if settings.slack_app_token is None and settings.slack_signing_secret is None:
        raise SetupError(
            "SLACK_APP_TOKEN is not set. Generate one with connections:write under Basic Information, "
            "App-Level Tokens, or set SLACK_SIGNING_SECRET for HTTP mode."
            + _hint("SLACK_APP_TOKEN", "SLACK_SIGNING_SECRET")
        )
    if settings.slack_app_token and not settings.slack_app_token.get_secret_value().startswith("xapp-"):
        raise SetupError(
            "SLACK_APP_TOKEN does not start with xapp-. Copy it from Basic Information, App-Level Tokens."
        )


def require_model(settings: Settings, name: str) -> None:
    if _means_another_server(settings) and endpoint_of(name, settings).provider is OPENAI:
        raise SetupError(
            "OPENAI_API_BASE is not a setting, so prompts would go to OpenAI. Did you mean OPENAI_BASE_URL? "
            f"To use OpenAI, set OPENAI_BASE_URL to {OPENAI_URL}."
        )
    require_provider(name, settings, _hint)


def require_ready(settings: Settings) -> None:
    """All that can be checked without the network."""
    bot_token(settings)
    require_transport(settings)
    for name in configured_models(settings):
        require_model(settings, name)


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


def _names_given() -> set[str]:
    return {name.upper() for name, value in os.environ.items() if value}


def _means_another_server(settings: Settings) -> bool:
    """Other programs take their model server from OPENAI_API_BASE, so the operator may expect us to."""
    return not settings.openai_base_url and "OPENAI_API_BASE" in _names_given()


def _closest(name: str, cutoff: float) -> str | None:
    return next(iter(get_close_matches(name.upper(), VARIABLES, n=1, cutoff=cutoff)), None)


def _near_misses(present: Collection[str]) -> dict[str, str]:
    """Maps each unknown name that is very like an unset setting to that setting."""
    closest = {name: _closest(name, 0.9) for name in sorted(present) if name not in VARIABLES}
    return {name: meant for name, meant in closest.items() if meant and meant not in present}


def _not_a_setting(name: str, meant: str | None) -> str:
    remedy = f"Did you mean {meant}?" if meant else "Remove it, or see docs/settings.md for the names."
    return f"{name} is not a setting. {remedy}"


def _hint(*missing: str) -> str:
    near = _near_misses(_names_given())
    return "".join(f" {_not_a_setting(name, meant)}" for name, meant in near.items() if meant in missing)


def _check_names(saved: Collection[str], given: Collection[str]) -> None:
    """Stops at a misspelling under our prefix, since a misspelt limit would silently not apply.

    Any other name may belong to another program. So may an unknown WIPEBOARD_ name in the environment,
    where Kubernetes adds some, so there only a near miss counts.
    """
    for name in sorted(saved):
        if name.startswith(PREFIX) and name not in VARIABLES:
            raise SetupError(_not_a_setting(name, _closest(name, 0.75)))
    for name, meant in _near_misses({*saved, *given}).items():
        if name.startswith(PREFIX):
            raise SetupError(_not_a_setting(name, meant))
        if meant not in _CREDENTIALS and not meant.startswith(_OF_OTHER_PROVIDERS):
            click.echo(f"Warning: {_not_a_setting(name, meant)}", err=True)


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
