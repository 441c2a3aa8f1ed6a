"""Which provider a model's name means, and where its requests go. It imports no provider's library."""

import os
import re
from dataclasses import dataclass
from typing import Literal
from urllib.parse import urlsplit

from pydantic import SecretStr

from bot.settings import OPENAI_URL, Settings

Api = Literal["chat", "responses", "anthropic", "google_genai", "bedrock_converse"]

_OPENAI_HOST = re.compile(r"(.+\.)?api\.openai\.com")
_AZURE_HOST = re.compile(r".+\.(openai|cognitiveservices|services\.ai)\.azure\.(com|us|cn)")


@dataclass(frozen=True)
class Provider:
    prefix: str  # of a model's name, before the colon
    title: str
    key_variable: str
    url_variable: str
    package: str
    extra: str = ""  # of Wipeboard, which installs the package


OPENAI = Provider("", "OpenAI", "OPENAI_API_KEY", "OPENAI_BASE_URL", "langchain_openai")
ANTHROPIC = Provider(
    "anthropic", "Anthropic", "ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL", "langchain_anthropic", "anthropic"
)
GOOGLE = Provider(
    "google_genai", "Google", "GOOGLE_API_KEY", "GOOGLE_GEMINI_BASE_URL", "langchain_google_genai", "google"
)
BEDROCK = Provider(
    "bedrock_converse", "Amazon Bedrock", "the AWS credentials", "AWS_REGION", "langchain_aws", "bedrock"
)
BY_PREFIX = {provider.prefix: provider for provider in (OPENAI, ANTHROPIC, GOOGLE, BEDROCK)}


@dataclass(frozen=True)
class Endpoint:
    provider: Provider
    api: Api
    model: str  # without the prefix
    url: str  # empty where the AWS library works it out from the region
    key: SecretStr | None
    is_custom: bool  # the operator gave the URL

    @property
    def host(self) -> str:
        return urlsplit(self.url).hostname or ""

    @property
    def at_openai(self) -> bool:
        return bool(_OPENAI_HOST.fullmatch(self.host))

    @property
    def may_have_chat_template(self) -> bool:
        return self.is_custom and not self.at_openai

    @property
    def lacks_key(self) -> bool:
        """A server of the operator's own may need none, and AWS has many places for credentials."""
        return not self.key and self.provider is not BEDROCK and (self.at_openai or not self.is_custom)

    @property
    def recipient(self) -> str:
        """Who gets the text, in words for people."""
        return self.host if self.is_custom else self.provider.title

    @property
    def identity(self) -> str:
        """Down to the model and the port, since one gateway can stand before several providers."""
        return f"{self.api} {urlsplit(self.url).netloc.rpartition('@')[2]} {self.model}"


def endpoint_of(name: str, settings: Settings) -> Endpoint:
    prefix, colon, model = name.partition(":")
    provider = BY_PREFIX.get(prefix.lower(), OPENAI) if colon else OPENAI
    if provider is ANTHROPIC:
        url, key = settings.anthropic_base_url, settings.anthropic_api_key
        return Endpoint(provider, "anthropic", model, url or "https://api.anthropic.com", key, bool(url))
    if provider is GOOGLE:
        url, key = settings.google_base_url, settings.google_api_key or settings.gemini_api_key
        default = "https://generativelanguage.googleapis.com"
        return Endpoint(provider, "google_genai", model, url or default, key, bool(url))
    if provider is BEDROCK:
        url = os.environ.get("AWS_ENDPOINT_URL_BEDROCK_RUNTIME") or os.environ.get("AWS_ENDPOINT_URL", "")
        return Endpoint(provider, "bedrock_converse", model, url, None, bool(url))
    url = settings.openai_base_url or OPENAI_URL
    host = urlsplit(url).hostname or ""
    at_azure = _AZURE_HOST.fullmatch(host) and urlsplit(url).path.rstrip("/") == "/openai/v1"
    has_responses = at_azure or _OPENAI_HOST.fullmatch(host)
    api = settings.model_api or ("responses" if has_responses else "chat")
    return Endpoint(provider, api, name, url, settings.openai_api_key, bool(settings.openai_base_url))


def configured_models(settings: Settings) -> list[str]:
    return list(dict.fromkeys([settings.model, *settings.models, *settings.fallback_models]))


def with_fallbacks(name: str, settings: Settings) -> list[str]:
    """Every model that may get the text of a channel that uses this one."""
    return list(dict.fromkeys([name, *settings.fallback_models]))
