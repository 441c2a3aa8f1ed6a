"""The operator's `mcpServers` file."""

import json
import os
import re
from pathlib import Path
from typing import Annotated, Literal, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, BaseModel, Field, ValidationError, model_validator

from storage.errors import SetupError


def _expand(value: str) -> str:
    try:
        return re.sub(r"\$\{(\w+)\}", lambda match: os.environ[match[1]], value)
    except KeyError as error:
        raise ValueError(f"the environment variable {error.args[0]} is not set") from None


def _channel_id(value: str) -> str:
    if not re.fullmatch(r"[CGD][A-Z0-9]+", value):
        raise ValueError("use a channel's id, such as C0123456789, not its name")
    return value


class ServerConfig(BaseModel, coerce_numbers_to_str=True):
    type: Literal["stdio", "http", "streamable-http", "streamableHttp", "sse"] | None = None
    command: str = ""
    args: list[str] = []
    env: dict[str, Annotated[str, AfterValidator(_expand)]] = {}
    cwd: str | None = None
    url: str = ""
    headers: dict[str, Annotated[str, AfterValidator(_expand)]] = {}
    channels: list[Annotated[str, AfterValidator(_channel_id)]] = Field([], min_length=1)

    @model_validator(mode="before")
    @classmethod
    def _spelled_right(cls, entry: object) -> object:
        # Other clients' keys are ignored, but ignoring this one would offer the server everywhere.
        if isinstance(entry, dict) and any("chan" in key.lower() and key != "channels" for key in entry):
            raise ValueError('the key that limits a server is spelled "channels"')
        return entry

    @model_validator(mode="after")
    def _has_one_address(self) -> Self:
        if bool(self.command) == bool(self.url):
            raise ValueError('give either "command" or "url"')
        if self.url and not re.match(r"https?://[^/]", self.url):
            raise ValueError('"url" must start with http:// or https://')
        self.host  # noqa: B018  (raises on a malformed URL)
        return self

    @property
    def host(self) -> str | None:
        return urlsplit(self.url).hostname


def read_config(path: Path) -> dict[str, ServerConfig]:
    def refusal(problem: str) -> SetupError:
        return SetupError(f"MCP file {path}: {problem}. Fix it, or unset WIPEBOARD_MCP_CONFIG.")

    try:
        document = json.loads(path.expanduser().read_bytes())
    except OSError as error:
        raise refusal(f"it cannot be read ({error.strerror})") from None
    except json.JSONDecodeError as error:
        raise refusal(f"not valid JSON at line {error.lineno}, column {error.colno} ({error.msg})") from None
    except UnicodeError:
        raise refusal("it is not saved as UTF-8") from None
    entries = document.get("mcpServers") if isinstance(document, dict) else None
    if not isinstance(entries, dict):
        raise refusal('it needs an "mcpServers" object at the top')
    configs = {}
    for name, entry in entries.items():
        if isinstance(entry, dict) and entry.get("disabled") is True:
            continue
        try:
            configs[name] = ServerConfig.model_validate(entry)
        except ValidationError as error:
            first = error.errors()[0]
            message = "it must be an object" if first["type"] == "model_type" else first["msg"]
            where = json.dumps(".".join(map(str, (name, *first["loc"]))))
            raise refusal(f"in {where}, {message.removeprefix('Value error, ')}") from None
    return configs
