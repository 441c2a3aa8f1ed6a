"""The operator's settings, from the environment and `.env`."""

from pathlib import Path
from typing import Annotated, Literal

from platformdirs import user_data_path
from pydantic import BeforeValidator, Field, SecretStr
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict


def _split(value: object) -> object:
    return value.replace(",", " ").replace(";", " ").split() if isinstance(value, str) else value


Names = Annotated[tuple[str, ...], NoDecode, BeforeValidator(_split)]


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="WIPEBOARD_",
        env_file=".env",
        env_file_encoding="utf-8-sig",
        env_ignore_empty=True,
        extra="ignore",
        frozen=True,
        populate_by_name=True,
        hide_input_in_errors=True,
    )

    slack_bot_token: SecretStr | None = Field(None, validation_alias="SLACK_BOT_TOKEN")
    slack_app_token: SecretStr | None = Field(None, validation_alias="SLACK_APP_TOKEN")
    slack_signing_secret: SecretStr | None = Field(None, validation_alias="SLACK_SIGNING_SECRET")
    slack_api_url: str = Field("https://slack.com/api/", validation_alias="SLACK_API_URL")

    openai_api_key: SecretStr | None = Field(None, validation_alias="OPENAI_API_KEY")
    openai_base_url: str | None = Field(None, validation_alias="OPENAI_BASE_URL")
    model: str = "gpt-6-luna"
    models: Names = ()
    model_timeout_seconds: float = Field(120, gt=0)
    prompt_tokens: int = Field(32_000, ge=500)
    max_steps: int = Field(8, ge=1)
    vision: bool | None = None
    tracing: bool = False

    data_dir: Path = Field(default_factory=lambda: user_data_path("wipeboard"))
    database_url: SecretStr | None = None
    keep: int = Field(200, ge=1)
    max_age_days: int | None = Field(None, ge=1)
    trim_seconds: float = Field(600, gt=0)

    admins: Names = ()
    command: str = "/wipeboard"
    channels: Names = ()
    allow_guests: bool = True
    allow_outsiders: bool = False
    questions_per_minute: int = Field(20, ge=1)
    max_queued: int = Field(1000, ge=1)
    stale_seconds: float = Field(3600, gt=0)
    max_turns: int = Field(100, ge=1)

    tools: Names | None = None
    tool_timeout_seconds: float = Field(30, gt=0)
    approval_seconds: float = Field(3600, gt=0)
    knowledge_dir: Path | None = None
    mcp_config: Path | None = None
    searxng_url: str | None = None
    weather_url: str = "https://api.open-meteo.com/v1/forecast"
    geocoding_url: str = "https://geocoding-api.open-meteo.com/v1/search"
    weather_key: SecretStr | None = None

    host: str = "127.0.0.1"
    port: int = Field(3000, ge=0, le=65535)
    drain_seconds: float = Field(20, ge=0)
    log_level: Literal["debug", "info", "warning", "error"] = "info"
