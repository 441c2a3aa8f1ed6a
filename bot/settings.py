"""The operator's settings. A validator's message follows the variable's name, and never quotes its value."""

import re
from pathlib import Path
from typing import Annotated, Any, Literal

from platformdirs import user_data_path
from pydantic import AfterValidator, BeforeValidator, Field, SecretStr, model_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict
from yarl import URL

from bot.money.budgets import Budget, default_budget
from bot.money.stated_prices import checked_prices
from storage.keyring import HOW_TO_MAKE, decode_key

PREFIX = "WIPEBOARD_"
OPENAI_URL = "https://api.openai.com/v1"
MAX_PROMPT = 3000  # characters of standing instructions
_QUOTED = re.compile(r"""["'“‘](.*)["'”’]""", re.DOTALL)
_UNITS = {
    **dict.fromkeys(("", "s", "sec", "secs", "second", "seconds"), 1),
    **dict.fromkeys(("m", "min", "mins", "minute", "minutes"), 60),
    **dict.fromkeys(("h", "hour", "hours"), 3600),
    **dict.fromkeys(("d", "day", "days"), 86400),
}


def _listed(value: str) -> list[str]:
    return re.findall(r"""[^\s,;"'\[\]]+""", value)


def _names(value: object) -> object:
    return _listed(value) if isinstance(value, str) else value


def _count(value: object) -> object:
    if not isinstance(value, str):
        return value
    if not re.fullmatch(r"-?(\d+|\d{1,3}([,_ ]\d{3})+)", value):  # 1.000 is ambiguous: refuse it
        raise ValueError("must be a whole number")
    return re.sub("[,_ ]", "", value)


def _seconds(value: object) -> object:
    if not isinstance(value, str):
        return value
    match = re.fullmatch(r"(-?\d*\.?\d+) *([a-z]*)", value.lower())
    if not match or match[2] not in _UNITS:
        raise ValueError("must be a time, such as 30 (seconds), 10m or 2h")
    return float(match[1]) * _UNITS[match[2]]


def _or_off(value: object) -> object:
    return None if isinstance(value, str) and value.lower() in ("off", "none", "never") else value


def _days(value: object) -> object:
    if not isinstance(value := _or_off(value), str):
        return value
    if match := re.fullmatch(r"(\d+) *(d|days?)?", value.lower()):
        return match[1]
    raise ValueError("must be a number of days, such as 30, or off")


def checked_url(value: str) -> str:
    try:
        url = URL(value)
        valid = url.scheme in ("http", "https") and url.host and not re.search(r"[\s<>]", value)
    except ValueError:
        valid = False
    if not valid:
        raise ValueError("must be a URL that starts with http:// or https://")
    return value


def _api_root(value: str) -> str:
    return re.sub(r"/chat/completions/?$", "", value)


def _link_base(value: str) -> str:
    if "@" in URL(value).raw_authority:
        raise ValueError("must not hold a user or password, since its links are shown in Slack")
    if re.search("[?#]", value) and not value.endswith(("/", "=")):
        raise ValueError("must end where a file's path goes, so remove the part from its ? or #")
    return value


def checked_secret(value: SecretStr) -> SecretStr:
    if not re.fullmatch(r"[!-~]+", value.get_secret_value()):
        raise ValueError("holds a space or an unusual character, so copy it again")
    return value


def _keys(value: SecretStr) -> SecretStr:
    keys = [decode_key(each) for each in _listed(value.get_secret_value())]
    if not keys or None in keys:
        which = f", and entry {keys.index(None) + 1} of its {len(keys)} is not" if len(keys) > 1 else ""
        raise ValueError(f"must be 32 bytes in base64, as `{HOW_TO_MAKE}` prints them{which}")
    return value


def _command(value: str) -> str:
    name = value.lower().removeprefix("/")
    if not re.fullmatch(r"[\w-]{1,31}", name):
        raise ValueError("must be one word of at most 31 letters, such as /wipeboard")
    return f"/{name}"


def _place(value: Path) -> Path:
    if re.search(r"[\x00-\x1f]", str(value)):  # in double quotes, "C:\new" holds a newline
        raise ValueError("holds a control character, so write it without double quotes")
    try:
        return value.expanduser()
    except RuntimeError:
        raise ValueError("starts with an unknown home folder") from None


def _level(value: object) -> object:
    return {"warn": "warning"}.get(value.lower(), value.lower()) if isinstance(value, str) else value


def _api(value: object) -> object:
    if not isinstance(value, str):
        return value
    letters = re.sub("[^a-z]", "", value.lower()).removesuffix("s")
    return {"chatcompletion": "chat", "response": "responses"}.get(letters, value.lower())


def _effort(value: object) -> object:
    return (
        {"off": "none", "false": "none"}.get(value.lower(), value.lower())
        if isinstance(value, str)
        else value
    )


def _switch(value: object) -> object:
    if not isinstance(value, str):
        return value
    return {"on": "mask", "true": "mask", "false": "off"}.get(value.lower(), value.lower())


def _prompt(value: str) -> str:
    if len(value) > MAX_PROMPT:
        raise ValueError(f"has {len(value):,} characters, and can have {MAX_PROMPT:,}")
    return value


Effort = Literal["none", "minimal", "low", "medium", "high", "xhigh", "max"]
Names = Annotated[tuple[str, ...], NoDecode, BeforeValidator(_names)]
Count = Annotated[int, Field(le=10**9), BeforeValidator(_count)]
Seconds = Annotated[float, Field(le=10**9), BeforeValidator(_seconds)]
Days = Annotated[Annotated[int, Field(ge=1, le=36_500)] | None, BeforeValidator(_days)]
Url = Annotated[str, AfterValidator(checked_url)]
Secret = Annotated[SecretStr, AfterValidator(checked_secret)]
Place = Annotated[Path, AfterValidator(_place)]


class Settings(BaseSettings):
    """Read from the environment. `handlers.configuration` first adds `.env` to it."""

    model_config = SettingsConfigDict(
        env_prefix=PREFIX,
        env_ignore_empty=True,
        extra="ignore",
        frozen=True,
        populate_by_name=True,
        hide_input_in_errors=True,
    )

    slack_bot_token: Secret | None = Field(None, validation_alias="SLACK_BOT_TOKEN")
    slack_app_token: Secret | None = Field(None, validation_alias="SLACK_APP_TOKEN")
    slack_signing_secret: Secret | None = Field(None, validation_alias="SLACK_SIGNING_SECRET")
    slack_api_url: Url = Field("https://slack.com/api/", validation_alias="SLACK_API_URL")

    openai_api_key: Secret | None = Field(None, validation_alias="OPENAI_API_KEY")
    openai_base_url: Annotated[Url, AfterValidator(_api_root)] | None = Field(
        None, validation_alias="OPENAI_BASE_URL"
    )
    # Other programs use these five too, so they are checked only if one of our models needs them.
    anthropic_api_key: SecretStr | None = Field(None, validation_alias="ANTHROPIC_API_KEY")
    anthropic_base_url: str | None = Field(None, validation_alias="ANTHROPIC_BASE_URL")
    google_api_key: SecretStr | None = Field(None, validation_alias="GOOGLE_API_KEY")
    gemini_api_key: SecretStr | None = Field(None, validation_alias="GEMINI_API_KEY")
    google_base_url: str | None = Field(None, validation_alias="GOOGLE_GEMINI_BASE_URL")
    model: str = "gpt-6-luna"
    models: Names = ()
    fallback_models: Names = ()
    model_api: Annotated[Literal["chat", "responses"] | None, BeforeValidator(_api)] = None
    reasoning: Annotated[Effort | None, BeforeValidator(_effort)] = None
    model_timeout_seconds: Seconds = Field(120, gt=0)
    prompt_tokens: Count = Field(32_000, ge=500)
    max_steps: Count = Field(8, ge=1)
    vision: bool | None = None
    tracing: bool = False
    prompt: Annotated[str, AfterValidator(_prompt)] | None = None
    budget: Annotated[Budget | None, NoDecode, BeforeValidator(default_budget)] = None
    prices: Annotated[tuple[str, ...], NoDecode, BeforeValidator(checked_prices)] = ()

    data_dir: Place = Field(default_factory=lambda: user_data_path("wipeboard"))
    database_url: SecretStr | None = None
    takeover_seconds: Seconds = Field(10, ge=2)  # no less, since a heartbeat may be a second apart
    encryption_key: Annotated[SecretStr, AfterValidator(_keys)] | None = None  # one, or a list
    secrets: Annotated[Literal["mask", "off"], BeforeValidator(_switch)] = "mask"
    keep: Count = Field(200, ge=1)
    max_age_days: Days = None
    keep_limit: Annotated[Annotated[Count, Field(ge=1)] | None, BeforeValidator(_or_off)] = None
    age_limit_days: Days = None
    forget_leavers_days: Annotated[Annotated[int, Field(ge=0, le=36_500)] | None, BeforeValidator(_days)] = (
        None
    )
    backup_dir: Place | None = None
    backup_days: Annotated[int, Field(ge=1, le=36_500), BeforeValidator(_days)] = 7
    trim_seconds: Seconds = Field(600, gt=0)
    dm_idle_seconds: Seconds = Field(12 * 3600, gt=0)

    admins: Names = ()
    command: Annotated[str, AfterValidator(_command)] = "/wipeboard"
    channels: Names = ()
    apps: Names = ()
    allow_dms: bool = True
    allow_guests: bool = True
    allow_outsiders: bool = False
    questions_per_minute: Count = Field(20, ge=1)
    max_queued: Count = Field(1000, ge=1)
    stale_seconds: Seconds = Field(3600, gt=0)
    max_turns: Count = Field(100, ge=1)

    tools: Names | None = None
    tool_timeout_seconds: Seconds = Field(30, gt=0)
    approval_seconds: Seconds = Field(3600, gt=0)
    knowledge_dir: Place | None = None
    knowledge_url: Annotated[Url, AfterValidator(_link_base)] | None = None
    mcp_config: Place | None = None
    searxng_url: Url | None = None
    weather_url: Url = "https://api.open-meteo.com/v1/forecast"
    geocoding_url: Url = "https://geocoding-api.open-meteo.com/v1/search"
    weather_key: Secret | None = None

    host: str = "127.0.0.1"
    port: int = Field(3000, ge=0, le=65535)
    drain_seconds: Seconds = Field(20, ge=0)
    log_level: Annotated[Literal["debug", "info", "warning", "error"], BeforeValidator(_level)] = "info"

    @property
    def encryption_keys(self) -> list[bytes]:
        written = _listed(self.encryption_key.get_secret_value()) if self.encryption_key else []
        return [key for key in map(decode_key, written) if key]

    @model_validator(mode="before")
    @classmethod
    def _unwrap(cls, values: dict[str, Any]) -> dict[str, Any]:
        """Strips the quotes that Docker's --env-file keeps, and the newline of a secret read from a file."""
        bare = {key: _bare(value) if isinstance(value, str) else value for key, value in values.items()}
        if str(bare.get("port")).startswith("tcp://"):  # Kubernetes sets this for a Service named wipeboard
            del bare["port"]
        return {key: value for key, value in bare.items() if value != ""}


def _bare(value: str) -> str:
    quoted = _QUOTED.fullmatch(value.strip())
    return (quoted[1] if quoted else value).strip()


def variable_of(field: str) -> str:
    alias = Settings.model_fields[field].validation_alias
    return alias if isinstance(alias, str) else PREFIX + field.upper()
