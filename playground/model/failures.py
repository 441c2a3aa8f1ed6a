"""Common failures in each provider's own words, as in `model.queue(failures.overloaded("anthropic"))`."""

from typing import Literal

from playground.model.request import CHARS_PER_TOKEN, Api, Request
from playground.model.responses import Fail

OverflowStyle = Literal["openai", "llama.cpp", "vllm", "sglang"]


def bad_key(api: Api) -> Fail:
    match api:
        case "anthropic":
            return Fail(401, "invalid x-api-key")
        case "gemini":
            message = "API key not valid. Please pass a valid API key."
            reason = {"@type": "type.googleapis.com/google.rpc.ErrorInfo", "reason": "API_KEY_INVALID"}
            error = {"code": 400, "message": message, "status": "INVALID_ARGUMENT", "details": [reason]}
            return Fail(400, message, body={"error": error})
        case "bedrock":
            message = "The security token included in the request is invalid."
            return Fail(403, message, code="UnrecognizedClientException")
    return Fail(401, "Incorrect API key provided.", code="invalid_api_key")


def out_of_credit(api: Api | Literal["openrouter", "deepseek"]) -> Fail:
    quota = "You exceeded your current quota, please check your plan and billing details."
    match api:
        case "anthropic":
            return Fail(
                400,
                "Your credit balance is too low to access the Anthropic API. Please go to Plans & Billing to "
                "upgrade or purchase credits.",
            )
        case "gemini":
            return Fail(
                429, "Your prepayment credits are depleted. Please go to AI Studio to manage billing."
            )
        case "bedrock":
            return Fail(
                403,
                "Model access is denied due to INVALID_PAYMENT_INSTRUMENT:A valid payment instrument must be "
                "provided.",
            )
        case "openrouter":
            message = "Insufficient credits. Add more using https://openrouter.ai/settings/credits"
            return Fail(402, message, body={"error": {"message": message, "code": 402}})
        case "deepseek":
            return Fail(402, "Insufficient Balance", code="invalid_request_error")
    error = {"message": quota, "type": "insufficient_quota", "param": None, "code": "insufficient_quota"}
    return Fail(429, quota, body={"error": error})


def rate_limited(api: Api, retry_after: float | None = None) -> Fail:
    messages = {
        "anthropic": "This request would exceed the rate limit for your organization.",
        # Google words a limit for each minute as OpenAI words an empty account.
        "gemini": "You exceeded your current quota, please check your plan and billing details.",
        "bedrock": "Too many requests, please wait before trying again.",
    }
    if api in messages:
        return Fail(429, messages[api], retry_after=retry_after)
    message = "Rate limit reached on tokens per min (TPM). Please try again later."
    return Fail(429, message, code="rate_limit_exceeded", retry_after=retry_after)


def overloaded(api: Api) -> Fail:
    match api:
        case "anthropic":
            return Fail(529, "Overloaded")
        case "gemini":
            return Fail(503, "The model is overloaded. Please try again later.")
        case "bedrock":
            return Fail(503, "Bedrock is unable to process your request.")
    return Fail(503, "The engine is currently overloaded, please try again later.")


def image_refused(api: Api) -> Fail:
    messages = {
        "chat": "Invalid content type. image_url is only supported by certain models.",
        "responses": "This model does not support image inputs.",
        "anthropic": "This model does not support image input.",
        "gemini": "Image input modality is not enabled for this model",
        "bedrock": "This model doesn't support the image content block that you provided.",
    }
    return Fail(400, messages[api])


def overflow(request: Request, limit_chars: int, style: OverflowStyle = "openai") -> Fail:
    """`style` tells apart the servers that speak OpenAI's formats."""
    used, limit = -(-len(request.text) // CHARS_PER_TOKEN), limit_chars // CHARS_PER_TOKEN
    match request.api, style:
        case "anthropic", _:
            return Fail(400, f"prompt is too long: {used} tokens > {limit} maximum")
        case "gemini", _:
            return Fail(
                400, f"The input token count ({used}) exceeds the maximum number of tokens allowed ({limit})."
            )
        case "bedrock", _:
            return Fail(
                400, "The model returned the following errors: Input is too long for requested model."
            )
        case _, "llama.cpp":
            message = (
                f"request ({used} tokens) exceeds the available context size ({limit} tokens), "
                "try increasing it"
            )
            error = {"code": 400, "message": message, "type": "exceed_context_size_error"}
            return Fail(400, message, body={"error": error | {"n_prompt_tokens": used, "n_ctx": limit}})
        case _, "vllm":
            message = (
                f"You passed {used} input tokens and requested 0 output tokens. However, the model's context "
                f"length is only {limit} tokens, resulting in a maximum input length of {limit} tokens. "
                "Please reduce the length of the input prompt."
            )
            error = {"message": message, "type": "BadRequestError", "param": "input_tokens", "code": 400}
            return Fail(400, message, body={"error": error})
        case _, "sglang":
            message = f"The input ({used} tokens) is longer than the model's context length ({limit} tokens)."
            error = {"message": message, "type": "BadRequestError", "param": None, "code": 400}
            return Fail(400, message, body={"object": "error"} | error)
        case "responses", _:  # found only after the stream has begun
            message = (
                "Your input exceeds the context window of this model. Please adjust your input and try again."
            )
            return Fail(
                200 if request.stream else 400, message, code="context_length_exceeded", param="input"
            )
    message = (
        f"This model's maximum context length is {limit} tokens. However, your messages resulted in "
        f"{used} tokens. Please reduce the length of the messages."
    )
    return Fail(400, message, code="context_length_exceeded", param="messages")
