"""Says why a model call failed. The provider's own message is never shown, as it may quote the prompt."""

import re

import openai

_SENTENCES = {
    "no_key": "No model is set up, so ask whoever runs me to set OPENAI_API_KEY or OPENAI_BASE_URL.",
    "auth": "The model provider refused my API key, so ask whoever runs me to check OPENAI_API_KEY.",
    "forbidden": "My API key may not use this model, so ask whoever runs me to check its access.",
    "not_found": (
        "The model provider does not know this model, "
        "so ask whoever runs me to check the model's name and OPENAI_BASE_URL."
    ),
    "quota": "The model account is out of credit, so ask whoever runs me to check its billing.",
    "rate_limit": "The model provider is limiting my requests, so please ask again in a minute.",
    "timeout": "The model took too long to answer, so please ask again.",
    "unreachable": (
        "I could not reach the model, so please ask again, "
        "and if it keeps happening ask whoever runs me to check OPENAI_BASE_URL."
    ),
    "server": "The model provider had an error, so please ask again in a moment.",
    "cut_off": "The model's answer broke off before its end, so please ask again.",
    "garbled": (
        "The model server sent a reply that I could not read, "
        "so ask whoever runs me to check that OPENAI_BASE_URL is an OpenAI-compatible API."
    ),
    "filtered": "The model provider's content filter blocked this, so try other words.",
    "no_tools": (
        "This model cannot call tools, so ask whoever runs me to pick another model or turn my tools off."
    ),
    "rejected": "The model provider refused this request, so try other words.",
    "empty": "The model returned no answer, so please ask again, perhaps in other words.",
    "overlong": (
        "The model reached its limit on length before it gave an answer, "
        "so please ask again, perhaps for one part at a time."
    ),
    "overflow": "This is more than the model can read at once, so shorten it.",
}

_OVERFLOW = re.compile(
    r"context_length_exceeded|exceed_context_size|ContextWindowExceeded|maximum context length"
    r"|exceeds? the (available |model's )?context|prompt is too long|exceed the configured limit"
    r"|maximum model length|exceeds the maximum number of tokens|context length of only",
    re.IGNORECASE,
)
_BY_STATUS = {
    401: "auth",
    402: "quota",
    403: "forbidden",
    404: "not_found",
    408: "timeout",
    429: "rate_limit",
}


class ModelFailure(Exception):
    """`kind` is for logs and `sentence` for the thread. `rejected`: the request itself was refused."""

    def __init__(self, kind: str, *, rejected: bool = False) -> None:
        super().__init__(kind)
        self.kind = kind
        self.sentence = _SENTENCES[kind]
        self.rejected = rejected
        self.may_be_due_to_history = kind in ("filtered", "rejected", "overflow")


class ContextOverflow(ModelFailure):
    """The prompt does not fit the model's window. A shorter one may."""

    def __init__(self, kind: str = "overflow") -> None:
        super().__init__(kind, rejected=True)


def is_refusal(error: Exception) -> bool:
    """Whether the server reported the error, as opposed to a timeout or a broken connection."""
    return isinstance(error, openai.APIError) and not isinstance(error, openai.APIConnectionError)


def explain(error: Exception, *, started: bool) -> ModelFailure:
    """Turns the client's exception into a ModelFailure. `started`: part of the response had arrived."""
    if isinstance(error, TimeoutError):
        return ModelFailure("timeout")
    if isinstance(error, openai.APIConnectionError):
        return ModelFailure("cut_off" if started else "unreachable")
    said = f"{error} {getattr(error, 'body', '')}"
    status = getattr(error, "status_code", None)
    if status == 413 or _OVERFLOW.search(said):
        return ContextOverflow()
    if not isinstance(error, openai.APIError):
        return ModelFailure("server" if started else "garbled")
    if "insufficient_quota" in said:
        return ModelFailure("quota")
    if status not in (400, 422):
        return ModelFailure(_BY_STATUS.get(status or 0, "server"))
    if error.code in ("content_filter", "content_policy_violation"):
        return ModelFailure("filtered", rejected=True)
    return ModelFailure("no_tools" if "does not support tools" in said else "rejected", rejected=True)
