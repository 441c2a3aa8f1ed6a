"""Builds LangChain's chat model for each provider. A provider's library is imported only if it is used."""

import re
from collections.abc import Callable
from contextlib import AsyncExitStack
from dataclasses import dataclass, field
from typing import Any, get_args

from langchain_core.language_models import BaseChatModel
from pydantic import SecretStr

from bot.model.providers import ANTHROPIC, BEDROCK, GOOGLE, Endpoint
from bot.settings import Effort, Settings
from storage.errors import SetupError

CONNECT_SECONDS = 10
CACHE_MARK = {"type": "ephemeral"}

_NO_KEY = SecretStr("none")  # the libraries insist on a key, or else look for one in the environment
_EFFORTS: tuple[str, ...] = get_args(Effort)
_NO_TOOLS_WHILE_REASONING = re.compile(r"gpt-(5\.[6-9]|[6-9])", re.IGNORECASE)  # on Chat Completions


@dataclass(frozen=True)
class Chat:
    endpoint: Endpoint
    model: BaseChatModel
    options: dict[str, Any] = field(default_factory=dict)  # for every request
    tool_options: dict[str, Any] = field(default_factory=dict)  # for those with tools


class Chats:
    """Every library gets its URL and key from us, and makes no retries: `Fallbacks` decides on those."""

    def __init__(self, settings: Settings, transport: Any = None) -> None:
        self._settings = settings
        self._transport = transport
        # Only a backstop, since the client enforces the operator's timeout.
        self._read_seconds = settings.model_timeout_seconds * 2
        self._openai_client: Any = None
        self._resources = AsyncExitStack()

    def build(self, endpoint: Endpoint) -> Chat:
        builders: dict[object, Callable[[Endpoint], Chat]] = {
            ANTHROPIC: self._anthropic,
            GOOGLE: self._google,
            BEDROCK: self._bedrock,
        }
        try:
            return builders.get(endpoint.provider, self._openai)(endpoint)
        except OSError:
            raise SetupError(
                "Cannot set up a model's connection (certificate). Check SSL_CERT_FILE."
            ) from None

    async def aclose(self) -> None:
        await self._resources.aclose()

    def _openai(self, endpoint: Endpoint) -> Chat:
        import openai
        from langchain_openai import ChatOpenAI

        from bot.model.chat_completions import ChatCompletionsAdapter

        key, is_responses = endpoint.key or _NO_KEY, endpoint.api == "responses"
        if self._openai_client is None:  # all these models share one URL, and so one pool of connections
            self._openai_client = openai.AsyncOpenAI(
                api_key=key.get_secret_value(),
                base_url=endpoint.url,
                max_retries=0,
                timeout=openai.Timeout(self._read_seconds, connect=CONNECT_SECONDS),
                http_client=openai.DefaultAioHttpClient(transport=self._transport),
            )
            self._resources.push_async_callback(self._openai_client.close)
        if is_responses:
            _ = self._openai_client.responses  # imports that part of the SDK now, and not in the first turn
        model = ChatOpenAI(
            model=endpoint.model,
            base_url=endpoint.url,
            api_key=key,
            root_async_client=self._openai_client,
            async_client=ChatCompletionsAdapter(self._openai_client),
            client=object(),  # a placeholder, so that ChatOpenAI builds no unused blocking client
            use_responses_api=is_responses,
            output_version="responses/v1" if is_responses else "v0",
            store=False if is_responses or endpoint.at_openai else None,
            stream_usage=True,
            stream_chunk_timeout=None,  # it would start a task for each token
        )
        profile = model.profile or {}
        options = self._effort(model, unlisted=not profile)
        if is_responses and profile.get("reasoning_output"):
            options["include"] = ["reasoning.encrypted_content"]  # nothing is stored, so it must come to us
        must_not_reason = (
            not is_responses and not options and _NO_TOOLS_WHILE_REASONING.search(endpoint.model)
        )
        return Chat(endpoint, model, options, {"reasoning_effort": "none"} if must_not_reason else {})

    def _anthropic(self, endpoint: Endpoint) -> Chat:
        import anthropic
        from langchain_anthropic import ChatAnthropic

        http = anthropic.DefaultAsyncHttpxClient()
        self._resources.push_async_callback(http.aclose)
        model = ChatAnthropic(
            model=endpoint.model,
            base_url=endpoint.url,
            api_key=endpoint.key or _NO_KEY,
            http_async_client=http,
            max_retries=0,
            timeout=anthropic.Timeout(self._read_seconds, connect=CONNECT_SECONDS),
            stream_chunk_timeout=None,
            output_version="v0",
        )
        options = self._effort(model)
        if options and self._settings.reasoning != "none":
            options["thinking"] = {"type": "adaptive"}
        elif options:  # with an effort alone, LangChain would turn thinking on
            options = {"output_config": {"effort": options["reasoning_effort"]}}
        return Chat(endpoint, model, options | {"cache_control": CACHE_MARK})

    def _google(self, endpoint: Endpoint) -> Chat:
        from langchain_google_genai import ChatGoogleGenerativeAI

        model = ChatGoogleGenerativeAI(
            model=endpoint.model,
            base_url=endpoint.url,
            api_key=endpoint.key or _NO_KEY,
            vertexai=False,
            use_interactions_api=False,  # that API stores conversations at Google
            max_retries=1,  # it counts attempts
            output_version="v0",
        )
        self._resources.push_async_callback(model.aclose)
        return Chat(endpoint, model, self._effort(model))

    def _bedrock(self, endpoint: Endpoint) -> Chat:
        from bot.model.bedrock import bedrock_model

        model = bedrock_model(endpoint, CONNECT_SECONDS, self._read_seconds, self._settings.max_turns)
        self._resources.callback(model.client.close)
        cache = (model.profile or {}).get("cache") or {}
        caching = {"cache_control": CACHE_MARK} if cache.get("explicit") else {}  # the others refuse marks
        return Chat(endpoint, model, self._effort(model) | caching)

    def _effort(self, model: BaseChatModel, *, unlisted: bool = False) -> dict[str, Any]:
        """One setting serves every model, so each gets the nearest level that it has, if it has any."""
        wanted, levels = self._settings.reasoning, (model.profile or {}).get("reasoning_effort_levels", [])
        known = [level for level in _EFFORTS if level in levels]
        if wanted is None or not (known or unlisted):
            return {}
        candidates = [level for level in known if level != "none" or wanted == "none"] or [wanted]
        nearest = min(candidates, key=lambda level: abs(_EFFORTS.index(level) - _EFFORTS.index(wanted)))
        return {"reasoning_effort": nearest}
