"""`wipeboard try`: the unmodified bot, in a local workspace that leaves nothing behind."""

import asyncio
import json
import os
import secrets
import signal
import socket
import threading
import webbrowser
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import click
from langchain_core.messages import BaseMessage, convert_to_openai_messages
from pydantic import SecretStr

from bot.model.prices import STAND_IN
from bot.model.providers import OPENAI, endpoint_of
from bot.settings import Settings
from handlers.configuration import load_settings
from handlers.logs import configure_logging
from handlers.manifest import tailored_manifest
from handlers.service import running_bot
from playground import tickets
from playground.model import LocalModel, Request, Response
from playground.model.standin import stand_in
from playground.slack import LocalSlack
from playground.web import LastRequest, Page
from storage.errors import SetupError

_STOP_SIGNALS = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]
_SMALL_TALK = [
    ("UBEN", "CGENERAL", "The launch review is on Thursday at 10. Bring your numbers."),
    ("UCY", "CGENERAL", "Sign-ups are up 18% since the new onboarding!"),
    ("UCY", "CRANDOM", "The team lunch is on Friday. Noodles or tacos?"),
    ("UBEN", "CRANDOM", "Tacos, and I will book the table."),
]


@dataclass(frozen=True)
class Trial:
    url: str
    slack: LocalSlack
    data_dir: Path


def run_trial(port: int, open_browser: bool) -> None:
    settings = load_settings()
    # Info lines would bury the page's address, so they are shown only if the operator asks.
    configure_logging(settings.log_level if "log_level" in settings.model_fields_set else "warning")
    with suppress(asyncio.CancelledError, KeyboardInterrupt):
        asyncio.run(_serve(settings, port, open_browser))


async def _serve(settings: Settings, port: int, open_browser: bool) -> None:
    task, loop = asyncio.current_task(), asyncio.get_running_loop()
    assert task
    for number in _STOP_SIGNALS:
        with suppress(NotImplementedError):  # on Windows, where Ctrl-C cancels the task by itself
            loop.add_signal_handler(number, lambda: task.cancelling() or task.cancel())
    async with open_trial(settings, port) as trial:
        stand_in_note = "a rule-based stand-in, not a language model (set OPENAI_API_KEY or OPENAI_BASE_URL)"
        click.echo(
            f"Wipeboard's playground is at {trial.url}\n"
            f"  Model: {settings.model if _has_model(settings) else stand_in_note}\n"
            f"  Data:  {trial.data_dir}\n"
            "Ctrl-C stops it and removes the data."
        )
        if open_browser:  # a text browser does not return until it is closed
            threading.Thread(target=webbrowser.open, args=[trial.url], daemon=True).start()
        await asyncio.Event().wait()


@asynccontextmanager
async def open_trial(configured: Settings, port: int = 0, *, tracker: bool = True) -> AsyncIterator[Trial]:
    """`tracker` is the practice MCP server, which takes a second to start."""
    async with AsyncExitStack() as stack:
        enter = stack.enter_async_context
        listener = stack.enter_context(_listen(port))
        data_dir = Path(stack.enter_context(TemporaryDirectory(prefix="wipeboard-try-")))
        slack = await enter(_workspace(configured.command))
        settings = _isolated(configured, slack, data_dir)
        if tracker and not configured.mcp_config:
            settings = settings.model_copy(update={"mcp_config": stack.enter_context(_practice_tools())})
        if not _has_model(configured):
            model = await enter(_stand_in_server())
            settings = _with_stand_in(settings, model)
        for user, channel, text in _SMALL_TALK:
            await slack.post(user, channel, text, deliver=False)
        last_request = LastRequest()
        await enter(running_bot(settings, on_model_request=partial(_show_request, last_request)))
        await slack.invite_bot("CGENERAL", wait=False)  # so that it says hello
        real_model = (settings.model, endpoint_of(settings.model, settings).recipient)
        page = await enter(
            Page(listener, slack, last_request, data_dir, real_model if _has_model(configured) else None)
        )
        yield Trial(page.url, slack, data_dir)


def _has_model(settings: Settings) -> bool:
    is_named_by_prefix = endpoint_of(settings.model, settings).provider is not OPENAI
    return bool(is_named_by_prefix or settings.openai_api_key or settings.openai_base_url)


def _listen(port: int) -> socket.socket:
    try:
        return socket.create_server(("127.0.0.1", port))
    except OSError as error:
        raise SetupError(
            f"Cannot listen on port {port} ({os.strerror(error.errno or 0)}). "
            "Choose another with --port, or leave it out for any free one."
        ) from None


def _workspace(command: str) -> LocalSlack:
    slack = LocalSlack(tailored_manifest(command))
    # Web pages can reach loopback too, so the tokens must not be ones that anybody knows.
    slack.bot_token, slack.app_token = f"xoxb-{secrets.token_hex(16)}", f"xapp-{secrets.token_hex(16)}"
    return slack


def _isolated(settings: Settings, slack: LocalSlack, data_dir: Path) -> Settings:
    """Replaces all that belongs to the real workspace and its deployment."""
    return settings.model_copy(
        update={
            "slack_bot_token": SecretStr(slack.bot_token),
            "slack_app_token": SecretStr(slack.app_token),
            "slack_signing_secret": None,
            "slack_api_url": slack.api_url,
            "data_dir": data_dir,
            "database_url": None,
            "backup_dir": None,
            "encryption_key": None,  # or the page's search of the files could never find anything
            "admins": (),
            "channels": (),
            "tracing": False,
            "host": "127.0.0.1",
            "port": 0,
            "drain_seconds": 0,
        }
    )


@contextmanager
def _practice_tools() -> Iterator[Path]:
    with TemporaryDirectory(prefix="wipeboard-try-tools-") as folder:
        config = Path(folder, "mcp.json")
        config.write_text(json.dumps(tickets.CONFIG))
        yield config


def _stand_in_server() -> LocalModel:
    def answer(request: Request) -> Response:
        model.requests.clear()  # the server keeps every request for tests, which would fill memory
        return stand_in(request)

    model = LocalModel(answer, api_key=secrets.token_hex(16))
    return model


def _with_stand_in(settings: Settings, model: LocalModel) -> Settings:
    return settings.model_copy(
        update={
            "openai_base_url": model.url,
            "openai_api_key": SecretStr(model.api_key or ""),
            "model": STAND_IN,
            "prices": (f"{STAND_IN}=2/10",),  # so that there is money to show
            "models": (),
            "fallback_models": (),
            "model_api": None,
            "reasoning": None,
            "tools": _offline_tools(settings) if settings.tools is None else settings.tools,
        }
    )


def _offline_tools(settings: Settings) -> tuple[str, ...]:
    """The tools that stay on this machine, and those that the operator has set up."""
    set_up = {
        "search_knowledge_base": settings.knowledge_dir,
        "web_search": settings.searxng_url,
        "fetch_page": settings.searxng_url,
        "*__*": settings.mcp_config,
        "get_weather": {"weather_url", "weather_key"} & settings.model_fields_set,
    }
    always = ["calculate", "recall", "remember", "summarize"]
    always += ["open_file", "query_table", "read_slack", "schedule", "search_slack", "send_file", "chart"]
    return (*always, *(name for name, on in set_up.items() if on))


def _show_request(
    last_request: LastRequest, model: str, messages: Sequence[BaseMessage], tools: Sequence[dict[str, Any]]
) -> None:
    shown = []
    for message in messages:
        is_signed = message.type == "ai" and isinstance(message.content, list)
        plain = message.model_copy(update={"content": message.text}) if is_signed else message
        [entry] = convert_to_openai_messages([plain])
        if is_signed or (message.type == "ai" and message.additional_kwargs):
            entry["provider_data"] = [message.content, message.additional_kwargs]
        shown.append(entry)
    # Through JSON, since a signature may be bytes.
    last_request.note(
        json.loads(json.dumps({"model": model, "messages": shown, "tools": tools}, default=str))
    )
