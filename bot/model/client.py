"""Calls to the language model."""

import asyncio
import os
from collections.abc import AsyncGenerator, Callable, Sequence
from contextlib import aclosing
from typing import Any, cast
from urllib.parse import urlsplit

import langsmith
import openai
from langchain_core.exceptions import IncompleteStreamError
from langchain_core.language_models import ModelProfile
from langchain_core.messages import AIMessage, AIMessageChunk, BaseMessage
from langchain_core.tools import BaseTool
from langchain_core.utils.function_calling import convert_to_openai_tool
from langchain_openai import ChatOpenAI
from pydantic import SecretStr

from bot.model.billable_requests import Attempt, RecordingClient, record_attempts
from bot.model.errors import ModelFailure, explain, is_refusal
from bot.model.response import Response, cut_calls
from bot.settings import OPENAI_URL, Settings

_CONNECT_SECONDS = 10
_MAX_CACHED_SCHEMAS = 1024


def set_tracing(enabled: bool) -> None:
    """Switch LangSmith tracing for the whole process, whatever the environment says."""
    langsmith.configure(enabled=enabled)
    # With tracing off, LangChain refuses to run at all while one of these retired switches is set.
    for retired in ("LANGCHAIN_TRACING", "LANGCHAIN_HANDLER"):
        os.environ.pop(retired, None)


class _Completions:
    """The SDK's `chat.completions` without its typed models, which ChatOpenAI turns back into dicts.

    The SDK would walk the whole prompt against its types on each call, and build a model for each token.
    """

    def __init__(self, client: openai.AsyncOpenAI) -> None:
        self._client = client

    async def create(self, **payload: Any) -> openai.AsyncStream[object]:
        return await self._client.post(
            "/chat/completions",
            body=payload,
            cast_to=object,
            stream=True,
            stream_cls=openai.AsyncStream[object],
        )


class _Chat(ChatOpenAI):
    def _convert_chunk_to_generation_chunk(self, chunk: dict[str, Any], *args: Any, **kwargs: Any) -> Any:
        """Fill in the keys that some servers leave out, cut huge tool calls, and keep the reasoning."""
        chunk["choices"] = chunk.get("choices") or []
        for choice in chunk["choices"]:
            choice["delta"] = choice.get("delta") or {}
            choice["delta"]["role"] = "assistant"
            for call in choice["delta"].get("tool_calls") or ():
                call.setdefault("index", None)
                call["function"] = call.get("function") or {}
            cut_calls(choice["delta"].get("tool_calls") or [])
        generation = super()._convert_chunk_to_generation_chunk(chunk, *args, **kwargs)
        if generation and chunk["choices"]:
            # ChatOpenAI drops these fields, but they count toward the cap and the estimate of usage.
            delta = chunk["choices"][0]["delta"]
            if reasoning := delta.get("reasoning_content") or delta.get("reasoning"):
                generation.message.additional_kwargs["reasoning"] = reasoning
        return generation

    async def untraced(self, messages: Sequence[BaseMessage], **options: Any) -> AsyncGenerator[Any]:
        """`astream` without the callbacks on each token and the merging of chunks at the end."""
        async for generation in self._astream(list(messages), **options):
            if generation.generation_info:
                generation.message.response_metadata.update(generation.generation_info)
            yield generation.message


class Models:
    """Every model behind the operator's endpoint, over one pool of connections."""

    def __init__(self, settings: Settings, *, transport: Any = None) -> None:
        """`transport`, an httpx transport, takes the place of the network."""
        set_tracing(settings.tracing)
        self._settings = settings
        # Always pass a URL, or the libraries would take one from other environment variables.
        self._url = (settings.openai_base_url or OPENAI_URL).strip()
        self._at_openai = f".{urlsplit(self._url).hostname}".endswith(".api.openai.com")
        self._key = settings.openai_api_key.get_secret_value().strip() if settings.openai_api_key else ""
        self._client = openai.AsyncOpenAI(
            api_key=self._key or "none",
            base_url=self._url,
            # Only a backstop: `_read` enforces the operator's timeout, which also spans the SDK's retries.
            timeout=openai.Timeout(settings.model_timeout_seconds * 2, connect=_CONNECT_SECONDS),
            http_client=RecordingClient(transport=transport),
        )
        self._chats: dict[str, _Chat] = {}
        self._schemas: dict[int, tuple[BaseTool, dict[str, Any]]] = {}
        self._chat(settings.model)

    async def ask(
        self,
        name: str,
        messages: Sequence[BaseMessage],
        tools: Sequence[BaseTool] = (),
        *,
        on_text: Callable[[str], None] | None = None,
        on_usage: Callable[[int, int], None] | None = None,
        allow_calls: bool = True,
    ) -> AIMessage:
        """One streamed response, with text or tool calls in it. Raises ModelFailure.

        If any call is malformed or cut off, all of them are in `invalid_tool_calls` and none may run.

        `on_usage` gets the input and output tokens of each request that the provider may bill, even if it
        fails or is cancelled. They are estimates where the provider gave no figures.
        """
        if self._at_openai and not self._key:
            raise ModelFailure("no_key")
        response = Response(on_text)
        attempts: list[Attempt] = []
        try:
            with record_attempts(attempts):
                await self._read(self._stream(name, messages, tools, allow_calls), response, attempts)
        finally:
            for attempt in attempts:
                if on_usage and attempt.billable:
                    # The SDK retries only until a response begins, so all output belongs to the last attempt.
                    received = response if attempt is attempts[-1] else Response(None)
                    on_usage(*received.tokens(messages))
        if tools and not allow_calls and response.only_calls:
            # Some servers ignore `tool_choice`.
            return await self.ask(name, messages, on_text=on_text, on_usage=on_usage, allow_calls=False)
        return response.message(messages, allow_calls=allow_calls)

    def sees_images(self, name: str) -> bool:
        if self._settings.vision is not None:
            return self._settings.vision
        return bool(self._profile(name).get("image_inputs"))

    def window(self, name: str) -> int | None:
        """How many tokens the model can read, if that is known."""
        return self._profile(name).get("max_input_tokens")

    async def aclose(self) -> None:
        await self._client.close()

    async def _read(
        self, stream: AsyncGenerator[AIMessageChunk], response: Response, attempts: list[Attempt]
    ) -> None:
        """Only visible text restarts the timeout, so a slow answer arrives but endless reasoning ends."""
        seconds, now = self._settings.model_timeout_seconds, asyncio.get_running_loop().time
        started = collecting = False
        renew_at = 0.0
        try:
            async with aclosing(stream), asyncio.timeout(seconds) as silence:
                async for chunk in stream:
                    started = collecting = True
                    visible = response.add(chunk)
                    collecting = False
                    if response.overlong:
                        return
                    if visible and now() >= renew_at:  # restarting the timer for every token is slow
                        renew_at = now() + seconds / 100
                        silence.reschedule(renew_at + seconds)
        except Exception as error:
            if collecting:  # raised by the caller's `on_text`
                raise
            if isinstance(error, IncompleteStreamError):
                raise ModelFailure("cut_off") from None
            if is_refusal(error) and not response.has_output:
                attempts[-1].refused = True  # some servers refuse with status 200 and an error event
            raise explain(error, started=started) from None
        if not started:
            raise ModelFailure("garbled")

    def _stream(
        self, name: str, messages: Sequence[BaseMessage], tools: Sequence[BaseTool], allow_calls: bool
    ) -> AsyncGenerator[AIMessageChunk]:
        chat = self._chat(name)
        options: dict[str, Any] = {}
        if tools:
            options["tools"] = [self._schema(tool) for tool in tools]
            if not allow_calls:
                options["tool_choice"] = "none"
            if "gpt-6" in name.lower() and not chat.use_responses_api:
                options["reasoning_effort"] = "none"  # or Chat Completions refuses these models' tools
        if self._settings.tracing:
            return cast(AsyncGenerator[AIMessageChunk], chat.astream(messages, **options))
        return chat.untraced(messages, **options)

    def _profile(self, name: str) -> ModelProfile:
        return self._chat(name).profile or {}

    def _chat(self, name: str) -> _Chat:
        if name not in self._chats:
            chat = _Chat(
                model=name,
                base_url=self._url,
                api_key=SecretStr(self._key or "none"),
                root_async_client=self._client,
                async_client=_Completions(self._client),
                client=object(),  # a placeholder, so that ChatOpenAI builds no unused blocking client
                use_responses_api=None if self._at_openai else False,
                store=False if self._at_openai else None,
                stream_usage=True,
                require_finish_signal=True,
                stream_chunk_timeout=None,  # it would start a task for each token, and `_read` has a timeout
            )
            if self._at_openai and name.startswith("gpt-6"):
                efforts = (chat.profile or {}).get("reasoning_effort_levels", ())
                chat.use_responses_api = "none" not in efforts
            self._chats[name] = chat
        return self._chats[name]

    def _schema(self, tool: BaseTool) -> dict[str, Any]:
        # Tools are not hashable. The entry holds its tool, so the id cannot be reused.
        if id(tool) not in self._schemas:
            if len(self._schemas) >= _MAX_CACHED_SCHEMAS:
                self._schemas.clear()
            self._schemas[id(tool)] = tool, convert_to_openai_tool(tool)
        return self._schemas[id(tool)][1]
