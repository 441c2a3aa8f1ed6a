"""The operator's `mcpServers` file."""

import json
import os
import re
from collections.abc import Container
from pathlib import Path
from typing import Annotated, Literal, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, BaseModel, Field, ValidationError, model_validator

from storage.errors import SetupError

_VARIABLE = re.compile(r"\$\{(?:env:)?(?P<name>\w+)(?::-(?P<default>[^}]*))?\}")


def _expand(value: str, untouched: Container[str] = ()) -> str:
    def fill(match: re.Match[str]) -> str:
        name, default = match["name"], match["default"]
        if name in untouched:
            return match[0]
        if name not in os.environ and default is None:
            raise ValueError(f"the environment variable {name} is not set")
        return os.environ.get(name) or default or ""

    return _VARIABLE.sub(fill, value)


def _channel_id(value: str) -> str:
    if not re.fullmatch(r"[CGD][A-Z0-9]+", value):
        raise ValueError("use a channel's id, such as C0123456789, not its name")
    return value


_Filled = Annotated[str, AfterValidator(lambda value: _expand(value))]
_Place = Annotated[_Filled, AfterValidator(lambda value: os.path.expanduser(value))]  # noqa: PTH111


class _Switch(BaseModel):
    """Clients differ in how they turn a server off."""

    disabled: bool = False
    enabled: bool = True


class ServerConfig(BaseModel, coerce_numbers_to_str=True):
    type: Literal["stdio", "http", "streamable-http", "streamableHttp", "sse"] | None = None
    command: _Place = ""
    args: list[str] = []
    env: dict[str, _Filled] = {}
    cwd: _Place | None = None
    url: _Filled = ""
    headers: dict[str, _Filled] = {}
    channels: list[Annotated[str, AfterValidator(_channel_id)]] = Field([], min_length=1)

    @model_validator(mode="before")
    @classmethod
    def _spelled_right(cls, entry: object) -> object:
        # Unknown keys are ignored, but a misspelt "channels" would offer the server in every channel.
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

    @model_validator(mode="after")
    def _fill_arguments(self) -> Self:
        # Variables named in `env` stay unexpanded: mcp-remote expands them itself, so `ps` shows no secret.
        self.args = [_expand(argument, untouched=self.env) for argument in self.args]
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
        raise refusal(
            f"not valid JSON at line {error.lineno}, column {error.colno} ({error.msg}); "
            "JSON has no comments or trailing commas, and doubles each backslash"
        ) from None
    except UnicodeError:
        raise refusal("it is not saved as UTF-8") from None
    entries = document.get("mcpServers") if isinstance(document, dict) else None
    if not isinstance(entries, dict):
        raise refusal('it needs an "mcpServers" object at the top')
    configs = {}
    for name, entry in entries.items():
        try:
            switch = _Switch.model_validate(entry)
            if switch.enabled and not switch.disabled:
                configs[name] = ServerConfig.model_validate(entry)
        except ValidationError as error:
            first = error.errors()[0]
            message = "it must be an object" if first["type"] == "model_type" else first["msg"]
            where = json.dumps(".".join(map(str, (name, *first["loc"]))))
            raise refusal(f"in {where}, {message.removeprefix('Value error, ')}") from None
    return configs
