"""Says in one line what a configured model lacks. It needs no network."""

from collections.abc import Callable
from importlib.util import find_spec

from bot.model.providers import BEDROCK, OPENAI, endpoint_of
from bot.settings import Settings, checked_secret, checked_url
from storage.errors import SetupError


def require_provider(name: str, settings: Settings, hint: Callable[[str], str]) -> None:
    """`hint` gives a sentence on any misspelling of a missing variable."""
    endpoint = endpoint_of(name, settings)
    provider = endpoint.provider
    if provider is OPENAI:
        if not endpoint.lacks_key:
            return
        cause = "No model is set up."
        if name != settings.model or ":" in name:
            cause = f"The model {name} has no provider's prefix, such as anthropic:, so it needs OpenAI."
        raise SetupError(
            f"{cause} Set OPENAI_API_KEY, or for another server OPENAI_BASE_URL and WIPEBOARD_MODEL."
            + hint("OPENAI_API_KEY")
        )
    if not endpoint.model:
        raise SetupError(f"The model {name} lacks a name. Write it right after the colon, with no space.")
    if find_spec(provider.package) is None:
        raise SetupError(
            f"The model {name} needs the {provider.extra} extra. Add `--extra {provider.extra}` to `uv run`, "
            f"or install Wipeboard with `pip install '.[{provider.extra}]'`."
        )
    if endpoint.lacks_key:
        raise SetupError(
            f"The model {name} needs a key. Set {provider.key_variable}.{hint(provider.key_variable)}"
        )
    if provider is not BEDROCK:
        _require(provider.url_variable, lambda: checked_url(endpoint.url))
        _require(provider.key_variable, lambda: endpoint.key and checked_secret(endpoint.key))


def _require(variable: str, check: Callable[[], object]) -> None:
    try:
        check()
    except ValueError as error:
        raise SetupError(f"{variable} {error}. Correct it in .env or the environment.") from None
