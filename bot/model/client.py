"""One request to one model, through LangChain's `astream`."""

import asyncio
import logging
import os
from collections.abc import AsyncGenerator, Awaitable, Callable, Sequence
from contextlib import aclosing, suppress
from typing import Any, cast

import langsmith
from langchain_core.messages import AIMessage, BaseMessage, SystemMessage
from langchain_core.runnables import RunnableBinding
from langchain_core.tools import BaseTool
from langchain_core.utils.function_calling import convert_to_openai_tool

from bot.model.chats import CACHE_MARK, Chat, Chats
from bot.model.errors import ModelFailure, explain, may_be_billed
from bot.model.hanging_up import hanging_up_if_abandoned
from bot.model.health import ModelHealth
from bot.model.history import arrange
from bot.model.prices import Prices
from bot.model.provider_data import data_of, has_reasoning
from bot.model.providers import configured_models, endpoint_of
from bot.model.response import Response, Screen
from bot.model.think_tags import ThinkFilter
from bot.model.tokens import Tokens
from bot.settings import Settings

OnUsage = Callable[[str, Tokens], None]  # with the model's name
OnRequest = Callable[[str, Sequence[BaseMessage], Sequence[dict[str, Any]]], None]  # model, messages, tools

_MAX_CACHED_SCHEMAS = 1024

log = logging.getLogger(__name__)


def set_tracing(enabled: bool) -> None:
    """Switch LangSmith tracing for the whole process, whatever the environment says."""
    langsmith.configure(enabled=enabled)
    # With tracing off, LangChain refuses to run at all while one of these retired switches is set.
    for retired in ("LANGCHAIN_TRACING", "LANGCHAIN_HANDLER"):
        os.environ.pop(retired, None)


class _Overlong(Exception):
    """Ends the reading of a response that has reached the cap."""


class Models:
    """The operator's models, each built at its first use."""

    def __init__(
        self,
        settings: Settings,
        *,
        prices: Prices | None = None,
        transport: Any = None,
        on_request: OnRequest | None = None,
        resends_in_words: bool = True,
    ) -> None:
        """`transport`, an httpx transport, takes the place of the network for OpenAI's library."""
        set_tracing(settings.tracing)
        os.environ.pop("LANGSMITH_GATEWAY", None)  # it would send text somewhere that `status` does not name
        self.health = ModelHealth(configured_models(settings))
        self.prices: Prices = prices or {}
        self._settings = settings
        self._on_request = on_request
        self._resends_in_words = resends_in_words
        self._builder = Chats(settings, transport)
        self._chats: dict[str, Chat] = {}
        self._schemas: dict[int, tuple[BaseTool, dict[str, Any]]] = {}
        self._starts_in_thought: set[str] = set()  # models whose chat template opens `<think>` for them

    def load(self) -> None:
        """Builds them all now, since importing a library takes seconds. Raises SetupError."""
        for name in configured_models(self._settings):
            self._chat(name)

    async def ask(
        self,
        name: str,
        messages: Sequence[BaseMessage],
        tools: Sequence[BaseTool] = (),
        *,
        screen: Screen | None = None,
        on_usage: OnUsage | None = None,
        gate: Callable[[], Awaitable[None]] | None = None,
    ) -> AIMessage:
        """One streamed response, with text or tool calls in it. Raises ModelFailure.

        If any call is malformed or cut off, all of them are in `invalid_tool_calls` and none may run.

        `on_usage` gets the model and the tokens of each request that the provider may bill, even if it
        fails or is cancelled. They are estimates where the provider gave no figures. `gate` is awaited before
        each request, and raises to prevent it.
        """
        chat, in_words = self._chat(name), not tools
        while True:
            if gate:
                await gate()
            thoughts = ThinkFilter(
                may_start_in_thought=chat.endpoint.may_have_chat_template,
                starts_in_thought=name in self._starts_in_thought,
            )
            response = Response(screen, thoughts)
            try:
                return await self._request(name, messages, tools, response, on_usage, in_words=in_words)
            except ModelFailure as failure:
                failure.provider = chat.endpoint.provider.prefix
                failure.has_shown_text = response.has_shown_text
                # A provider refuses its own signatures once the key or the model behind the name has changed.
                may_be_signatures = failure.kind == "rejected" and _has_signed_calls(messages)
                if in_words or response.has_output or not (may_be_signatures and self._resends_in_words):
                    raise
                log.warning(
                    "a model refused its earlier calls, so it is told them in words", extra={"model": name}
                )
                in_words = True
            finally:
                if thoughts.began_in_thought:
                    self._starts_in_thought.add(name)
                elif response.has_output:
                    self._starts_in_thought.discard(name)

    def sees_images(self, name: str) -> bool | None:
        """None for a model that LangChain does not know, unless the operator has said."""
        if self._settings.vision is not None:
            return self._settings.vision
        return (self._chat(name).model.profile or {}).get("image_inputs")

    def window(self, name: str) -> int | None:
        """How many tokens the model can read, if that is known."""
        return (self._chat(name).model.profile or {}).get("max_input_tokens")

    async def aclose(self) -> None:
        await self._builder.aclose()

    async def _request(
        self,
        name: str,
        messages: Sequence[BaseMessage],
        tools: Sequence[BaseTool],
        response: Response,
        on_usage: OnUsage | None,
        *,
        in_words: bool,
    ) -> AIMessage:
        endpoint = self._chat(name).endpoint
        if endpoint.lacks_key:
            raise ModelFailure("no_key")
        prompt = arrange(
            messages, endpoint, calls_in_words=in_words, sees_images=bool(self.sees_images(name))
        )
        try:
            await self._read(self._stream(name, prompt, tools), response)
        finally:
            if on_usage and response.is_billed:
                on_usage(name, response.tokens(messages))
        return response.message(messages, endpoint.identity, allow_calls=bool(tools))

    async def _read(self, stream: AsyncGenerator[AIMessage], response: Response) -> None:
        """Only visible text restarts the timeout, so a slow answer arrives but endless reasoning ends."""
        seconds, now = self._settings.model_timeout_seconds, asyncio.get_running_loop().time
        started = collecting = False
        renew_at = 0.0
        try:
            with suppress(_Overlong), hanging_up_if_abandoned():
                async with aclosing(stream), asyncio.timeout(seconds) as silence:
                    async for chunk in stream:
                        started = collecting = True
                        visible = response.add(chunk)
                        collecting = False
                        if response.overlong:
                            raise _Overlong
                        if visible and now() >= renew_at:  # restarting the timer for every token is slow
                            renew_at = now() + seconds / 100
                            silence.reschedule(renew_at + seconds)
        except Exception as error:
            if collecting:  # raised by the caller's screen
                raise
            response.is_billed = response.has_output or may_be_billed(error)
            failure = explain(error, started=started)
            if failure.kind == "garbled":  # or a fault of our own, so its type and place are worth having
                log.warning("could not read a model's reply", exc_info=error)
            raise failure from None

    def _stream(
        self, name: str, prompt: list[BaseMessage], tools: Sequence[BaseTool]
    ) -> AsyncGenerator[AIMessage]:
        chat, schemas = self._chat(name), [self._schema(tool) for tool in tools]
        if self._on_request:
            self._on_request(name, prompt, schemas)
        if chat.endpoint.api == "anthropic" and prompt[0].type == "system":
            # The request's own mark is at its end. This one lets other threads share the instructions.
            prompt[0] = SystemMessage([{"type": "text", "text": prompt[0].text, "cache_control": CACHE_MARK}])
        options = dict(chat.options)
        if tools:  # the binding's own `astream` would neither pass on our closing nor be as quick
            # The type is quoted, since pydantic would build a class for it at each request.
            binding = cast("RunnableBinding[Any, Any]", chat.model.bind_tools(schemas))
            options |= {**chat.tool_options, **binding.kwargs}
        return cast(AsyncGenerator[AIMessage], chat.model.astream(prompt, **options))

    def _chat(self, name: str) -> Chat:
        if name not in self._chats:
            self._chats[name] = self._builder.build(endpoint_of(name, self._settings))
        return self._chats[name]

    def _schema(self, tool: BaseTool) -> dict[str, Any]:
        # Tools are not hashable. The entry holds its tool, so the id cannot be reused.
        if id(tool) not in self._schemas:
            if len(self._schemas) >= _MAX_CACHED_SCHEMAS:
                self._schemas.clear()
            self._schemas[id(tool)] = tool, convert_to_openai_tool(tool)
        return self._schemas[id(tool)][1]


def _has_signed_calls(messages: Sequence[BaseMessage]) -> bool:
    """Or calls of an earlier version, whose ids and missing signatures some servers refuse."""
    return any(
        has_reasoning(message) or data_of(message) is None
        for message in messages
        if isinstance(message, AIMessage) and message.tool_calls
    )
