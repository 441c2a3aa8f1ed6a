"""The Web API client. Its errors become SlackFailures, which hold a code and never message text."""

import copy
import logging
import os
import re
import ssl
import weakref
from collections import Counter
from collections.abc import Awaitable
from contextlib import suppress
from email.utils import mktime_tz, parsedate_tz
from functools import cache
from typing import Any, cast
from urllib.request import proxy_bypass

import aiohttp
from slack_sdk.errors import SlackApiError, SlackClientError
from slack_sdk.http_retry.async_handler import AsyncRetryHandler
from slack_sdk.http_retry.builtin_async_handlers import AsyncRateLimitErrorRetryHandler
from slack_sdk.http_retry.request import HttpRequest
from slack_sdk.http_retry.response import HttpResponse
from slack_sdk.http_retry.state import RetryState
from slack_sdk.web.async_client import AsyncWebClient
from slack_sdk.web.async_slack_response import AsyncSlackResponse

from bot.ports.failures import RateLimited, SlackFailure
from handlers.slack.call_budget import CallBudget

RETRIES = 3
TIMEOUT_SECONDS = 30.0  # for each attempt, so the wait after a 429 does not count
_TEMPORARY_CODES = {
    "fatal_error",
    "internal_error",
    "org_login_required",
    "request_timeout",
    "service_unavailable",
    "team_added_to_org",
}
_RATE_CODES = {"ratelimited", "rate_limited"}
_REPEATABLE = re.compile(
    r"/(auth\.test|chat\.update|(chat|files)\.delete|\w+\.(info|history|replies|members|conversations))$"
)


class _ConnectionRetry(AsyncRetryHandler):
    """Repeats a request that never left, or one that does no harm if it arrives twice."""

    async def _can_retry_async(
        self,
        *,
        state: RetryState,
        request: HttpRequest,
        response: HttpResponse | None = None,
        error: Exception | None = None,
    ) -> bool:
        if isinstance(error, aiohttp.ClientConnectorError):
            return True
        return isinstance(error, aiohttp.ClientConnectionError) and bool(_REPEATABLE.search(request.url))


def make_client(
    token: str, base_url: str, session: aiohttp.ClientSession, budget: CallBudget | None = None
) -> AsyncWebClient:
    # The SDK logs bodies. This logger is outside the logging tree, so no configuration turns it on.
    silent = logging.Logger("slack_sdk", logging.CRITICAL + 1)
    client = AsyncWebClient(
        token=token,
        base_url=base_url,
        session=_with_timeout(session, budget),
        logger=silent,
        ssl=_certificates(path) if (path := os.environ.get("SSL_CERT_FILE")) else None,
        retry_handlers=[AsyncRateLimitErrorRetryHandler(RETRIES), _ConnectionRetry(1)],
    )
    if client.proxy and "://" not in client.proxy:  # other programs take a bare host and port
        client.proxy = f"http://{client.proxy.strip()}"
    return client


@cache
def _certificates(path: str) -> ssl.SSLContext:
    """aiohttp reads SSL_CERT_FILE when it is imported, which may be before `.env` is."""
    context = ssl.create_default_context()
    with suppress(OSError):  # it shows as a certificate that cannot be verified
        context.load_verify_locations(path)
    return context


async def obey_no_proxy(
    request: aiohttp.ClientRequest, send: aiohttp.ClientHandlerType
) -> aiohttp.ClientResponse:
    """The SDK ignores NO_PROXY, and sends files and responses to other hosts than the API's."""
    if request.proxy and proxy_bypass(f"{request.url.host}:{request.url.port}"):
        request.update_proxy(None, None, None)
    return await send(request)


def _with_timeout(session: aiohttp.ClientSession, budget: CallBudget | None) -> aiohttp.ClientSession:
    """A session on the same connections. The SDK ignores its own timeout when it is given a session."""
    timed = aiohttp.ClientSession(
        connector=session.connector,
        connector_owner=False,
        middlewares=[obey_no_proxy, budget.count] if budget else [obey_no_proxy],
        timeout=aiohttp.ClientTimeout(total=TIMEOUT_SECONDS),
    )
    weakref.finalize(session, timed.detach)  # it lasts as long as `session`, and needs no closing
    return timed


def impatient(client: AsyncWebClient) -> AsyncWebClient:
    """A copy of the client that fails at once on a 429, so that the caller decides whether to wait."""
    twin = copy.copy(client)
    twin.retry_handlers = [_ConnectionRetry(1)]
    return twin


def counting(client: AsyncWebClient, calls: Counter[str]) -> AsyncWebClient:
    """A copy of the client that counts its calls by method, as Slack's limits do."""
    twin = copy.copy(client)

    async def api_call(api_method: str, **arguments: Any) -> AsyncSlackResponse:
        calls[api_method] += 1
        return await client.api_call(api_method, **arguments)

    twin.api_call = api_call  # type: ignore[method-assign]
    return twin


async def call(request: Awaitable[AsyncSlackResponse]) -> dict[str, Any]:
    """The body of a successful call, as in `await call(client.auth_test())`. Raises SlackFailure."""
    return cast(dict[str, Any], (await _checked(request)).data)


async def call_with_time(request: Awaitable[AsyncSlackResponse]) -> tuple[dict[str, Any], int | None]:
    """Like `call`, and also the second in which Slack answered, by Slack's own clock."""
    response = await _checked(request)
    date = parsedate_tz(response.headers.get("Date"))
    return cast(dict[str, Any], response.data), mktime_tz(date) if date else None


async def _checked(request: Awaitable[AsyncSlackResponse]) -> AsyncSlackResponse:
    try:
        response = await request
    except SlackApiError as error:
        failure = _refusal(error.response)
    except aiohttp.ClientConnectorCertificateError:
        failure = SlackFailure("certificate")
    except (aiohttp.ClientProxyConnectionError, aiohttp.ClientHttpProxyError):
        failure = SlackFailure("proxy")
    except (aiohttp.ClientError, OSError, SlackClientError) as error:
        failure = SlackFailure("timeout" if isinstance(error, TimeoutError) else "network")
    except (AttributeError, ValueError):  # the SDK raises these when the body is not a JSON object
        failure = SlackFailure("bad_response")
    else:
        if isinstance(response.data, dict):
            return response
        failure = SlackFailure("bad_response")
    # Raised out here so that it is not chained to the SDK's error, which quotes the response.
    raise failure


def _refusal(response: object) -> SlackFailure:
    if not isinstance(response, AsyncSlackResponse):
        return SlackFailure("bad_response")
    code = str(response.data.get("error", "")) if isinstance(response.data, dict) else ""
    status = response.status_code
    if status == 429 or code in _RATE_CODES:
        wait = str(response.headers.get("Retry-After", ""))
        return RateLimited(int(wait) if wait.isdecimal() else 1)
    if not re.fullmatch(r"[a-z0-9_]{1,80}", code):
        return SlackFailure("bad_response" if status == 200 else f"http_{status}")
    return SlackFailure(code, lasting=status < 500 and code not in _TEMPORARY_CODES)
