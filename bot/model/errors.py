"""Says why a model call failed. The provider's own message is never shown, as it may quote the prompt."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

from langchain_core import exceptions as neutral

from bot.model.providers import BY_PREFIX

_ASK = "so ask whoever runs me to"
_SENTENCES = {
    "no_key": f"No model is set up, {_ASK} set {{key}} or {{url}}.",
    "auth": f"The model provider refused my API key, {_ASK} check {{key}}.",
    "forbidden": f"My API key may not use this model, {_ASK} check its access.",
    "not_found": f"The model provider does not know this model, {_ASK} check the model's name and {{url}}.",
    "quota": f"The model account is out of credit, {_ASK} check its billing.",
    "rate_limit": "The model provider is limiting my requests, so please ask again in a minute.",
    "timeout": "The model took too long to answer, so please ask again.",
    "unreachable": (
        "I could not reach the model, so please ask again, "
        "and if it keeps happening ask whoever runs me to check {url}."
    ),
    "server": "The model provider had an error, so please ask again in a moment.",
    "cut_off": "The model's answer broke off before its end, so please ask again.",
    "garbled": f"The model server sent a reply that I could not read, {_ASK} check {{url}}.",
    "filtered": "The model provider's content filter blocked this, so try other words.",
    "no_tools": f"This model cannot call tools, {_ASK} pick another model or turn my tools off.",
    "bad_tool": f"The model provider refused one of my tools, {_ASK} run `wipeboard doctor`.",
    "no_images": f"This model does not take images, {_ASK} set WIPEBOARD_VISION to false.",
    "needs_responses": f"This model needs the Responses API, {_ASK} set WIPEBOARD_MODEL_API to responses.",
    "bad_effort": f"This model refused its reasoning effort, {_ASK} check WIPEBOARD_REASONING.",
    "rejected": "The model provider refused this request, so try other words.",
    "empty": "The model returned no answer, so please ask again, perhaps in other words.",
    "overlong": (
        "The model reached its limit on length before it gave an answer, "
        "so please ask again, perhaps for one part at a time."
    ),
    "overflow": "This is more than the model can read at once, so shorten it.",
}
# For the operator, in `doctor` and App Home.
_REMEDIES = {
    "no_key": "No key is set. Set {key}.",
    "auth": "The server refused the key. Check {key}.",
    "forbidden": "The key may not use this model. Check its access, or WIPEBOARD_MODEL.",
    "not_found": "No such model or path on the server. Check WIPEBOARD_MODEL, {url} and the API in use.",
    "quota": "The account is out of credit. Check its billing.",
    "rate_limit": "The server is limiting requests. Try again in a minute.",
    "timeout": "The model took too long. Check the server, or raise WIPEBOARD_MODEL_TIMEOUT_SECONDS.",
    "unreachable": "Cannot reach the model. Check the network and {url}.",
    "garbled": "The reply was not a model's stream. Check {url}.",
    "overlong": "The model wrote without end and never answered. Check the server, or WIPEBOARD_MODEL.",
    "overflow": "The request overflows the model's window. Raise that, or offer less with WIPEBOARD_TOOLS.",
    "no_tools": "This model cannot call tools. Change WIPEBOARD_MODEL, or set WIPEBOARD_TOOLS to none.",
    "bad_tool": "The server refused a tool's schema. Leave the tool out with WIPEBOARD_TOOLS.",
    "needs_responses": "This model needs the Responses API. Set WIPEBOARD_MODEL_API to responses.",
    "bad_effort": "The model refused the reasoning effort. Change or remove WIPEBOARD_REASONING.",
}
_OTHER_REMEDY = "The model's server failed ({kind}). See its log, and check WIPEBOARD_MODEL."
_PASSING = ("rate_limit", "unreachable", "server", "cut_off")
_OF_THE_SETUP = ("no_key", "auth", "forbidden", "not_found", "quota", "garbled")
_OF_THE_OPTIONS = ("no_tools", "needs_responses", "bad_effort")
_OF_THE_REQUEST = ("rejected", "filtered", "no_images", "bad_tool", *_OF_THE_OPTIONS)

# LangChain's exceptions do not tell these causes apart, and every server words them in its own way.
_BY_WORDS = {
    "overflow": (
        "context_length_exceeded|exceed_context_size|ContextWindowExceeded|maximum context length"
        "|exceeds? the (available |model's )?context|(prompt|input) is too long|exceed the configured limit"
        "|maximum model length|exceeds the maximum number of tokens|context length (of|is) only"
        "|longer than the model's context length|exceed context limit|maximum allowed length"
    ),
    "filtered": "content_filter|content_policy_violation|invalid_prompt|was flagged",
    "quota": (
        "insufficient[_ ](quota|balance|credit|fund)|credit balance|credits are depleted|out of credit"
        "|billing_(error|hard_limit|not_active|disabled)|(enable|requires) billing|PAYMENT_INSTRUMENT"
        "|spend(ing)? (cap|limit)|specified (workspace )?API usage limits|budget has been exceeded"
    ),
    "auth": "API[_ ]key[_ ](not valid|invalid|expired)|security token|UnrecognizedClient|ExpiredToken",
}
# These two can also come inside a stream, with no status.
_IN_STREAM_BY_WORDS = {
    "rate_limit": "rate_limit|throttlingException",
    "rejected": "invalid_encrypted_content",
}
_REFUSALS_BY_WORDS = {
    "no_tools": "(does not|doesn't) support tool|enable-auto-tool-choice|requires --jinja|support tool use",
    "needs_responses": "v1/responses",
    "bad_effort": r"reasoning[._]effort|thinking.?level|output_config\.effort",
    "bad_tool": r"invalid_function_parameters|schema for function|input_?schema|function_declarations",
    "no_images": "(support|unknown variant).{0,40}image|image.{0,40}(support|not enabled)|not a multimodal",
    "not_found": "model identifier is invalid|on-demand throughput isn|model_not_found|not a valid model",
}
_QUOTES_THE_PROMPT = re.compile(r"""['"]\w*(?:input|generation)['"]\s*:""")
_BY_TYPE: Mapping[type[BaseException], str] = {
    neutral.ContextOverflowError: "overflow",
    neutral.ModelAuthenticationError: "auth",
    neutral.ModelPermissionDeniedError: "forbidden",
    neutral.ModelNotFoundError: "not_found",
    neutral.ModelRateLimitError: "rate_limit",
    neutral.ModelInvalidRequestError: "rejected",
    neutral.ModelAPIError: "server",
}
# For what has no such exception: some statuses everywhere, and every one at Bedrock.
_BY_STATUS = {
    400: "rejected",
    401: "auth",
    402: "quota",
    403: "forbidden",
    404: "not_found",
    408: "timeout",
    413: "overflow",
    422: "rejected",
    429: "rate_limit",
}
# The providers' libraries use four HTTP clients between them, some of which may not be installed.
_CONNECTION_FAILED = re.compile("Connect|Proxy|SSL|Timeout")
_CONNECTION_LOST = re.compile("Disconnect|ConnectionReset|ConnectionClosed|Protocol|Payload|Read|ClientOS")


class ModelFailure(Exception):
    """`kind` is for logs and `sentence` for the thread. `rejected`: the request itself was refused."""

    def __init__(self, kind: str, provider: str = "", *, rejected: bool = False) -> None:
        super().__init__(kind)
        self.kind = kind
        self.provider = provider  # its prefix
        self.rejected = rejected
        self.may_be_due_to_history = kind in ("filtered", "rejected", "overflow")
        self.is_passing = kind in _PASSING  # the same request may work in a moment
        # No question is to blame, so another model may do better.
        self.is_outage = kind in (*_PASSING, "timeout", *_OF_THE_SETUP, *_OF_THE_OPTIONS)
        self.has_shown_text = False  # people saw the beginning of the response
        self.retry_after: float | None = None  # seconds, if the provider said

    @property
    def sentence(self) -> str:
        return self._filled(_SENTENCES[self.kind])

    @property
    def remedy(self) -> str:
        return self._filled(_REMEDIES.get(self.kind, _OTHER_REMEDY))

    def _filled(self, text: str) -> str:
        provider = BY_PREFIX[self.provider]
        return text.format(kind=self.kind, key=provider.key_variable, url=provider.url_variable)


class ContextOverflow(ModelFailure):
    """The prompt does not fit the model's window. A shorter one may."""

    def __init__(self, kind: str = "overflow") -> None:
        super().__init__(kind, rejected=True)


def explain(error: Exception, *, started: bool) -> ModelFailure:
    """Turns a library's exception into a ModelFailure. `started`: part of the response had arrived."""
    status, headers = _http_response(error)
    kind = _kind_of(error, status, started=started)
    if kind == "overflow":
        return ContextOverflow()
    failure = ModelFailure(kind, rejected=kind in _OF_THE_REQUEST)
    if headers.get("x-should-retry") == "false":
        failure.is_passing = False
    for header, per_second in (("retry-after", 1), ("retry-after-ms", 1000)):
        with suppress(KeyError, ValueError):
            failure.retry_after = max(0.0, float(headers[header]) / per_second)
    return failure


def may_be_billed(error: Exception) -> bool:
    """For a request that brought no output: whether the provider took it on nonetheless."""
    return isinstance(error, TimeoutError) or _has_cause(error, _CONNECTION_LOST)


def _kind_of(error: Exception, status: int | None, *, started: bool) -> str:
    if type(error) is TimeoutError:
        return "timeout"
    if _is_connection_error(error):
        return "cut_off" if started else "unreachable"
    said = _QUOTES_THE_PROMPT.split(f"{error} {getattr(error, 'body', '')}"[:4000], maxsplit=1)[0]
    if kind := _matching(_BY_WORDS, said) or (status in (None, 200) and _matching(_IN_STREAM_BY_WORDS, said)):
        return kind
    kind = next((kind for cause, kind in _BY_TYPE.items() if isinstance(error, cause)), None)
    kind = kind or _BY_STATUS.get(status or 0)
    if kind in ("rejected", "not_found", "server") or (kind is None and status):
        return _matching(_REFUSALS_BY_WORDS, said) or kind or "server"
    is_reported = hasattr(error, "body") or isinstance(error, neutral.ModelError)
    return kind or ("server" if started or is_reported else "garbled")


def _matching(patterns: Mapping[str, str], said: str) -> str | None:
    return next((kind for kind, words in patterns.items() if re.search(words, said, re.I)), None)


def _is_connection_error(error: Exception) -> bool:
    neutral_types = (neutral.ModelConnectionError, neutral.ModelTimeoutError, neutral.IncompleteStreamError)
    return isinstance(error, neutral_types) or _has_cause(error, _CONNECTION_LOST, _CONNECTION_FAILED)


def _has_cause(error: Exception, *names: re.Pattern[str]) -> bool:
    return any(name.search(type(cause).__name__) for cause in _causes(error) for name in names)


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error:
        yield error
        error = error.__cause__


def _http_response(error: Exception) -> tuple[int | None, Mapping[str, str]]:
    """The status and the headers, wherever the provider's library keeps them."""
    for cause in _causes(error):
        response: Any = getattr(cause, "response", None)
        if isinstance(response, dict):  # botocore
            meta = response.get("ResponseMetadata", {})
            return meta.get("HTTPStatusCode", 500), meta.get("HTTPHeaders", {})
        if response is not None:
            return getattr(response, "status_code", None) or getattr(
                response, "status", None
            ), response.headers
    return None, {}
