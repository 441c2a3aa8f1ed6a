"""The HTTP server: `/healthz`, `/metrics` and, in HTTP mode, `/slack/events`."""

import errno
import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from aiohttp import web
from cachetools import TTLCache
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from slack_bolt.adapter.aiohttp import to_aiohttp_response, to_bolt_request
from slack_sdk.signature import SignatureVerifier
from yarl import URL

from bot import metrics
from bot.settings import Settings
from handlers.manifest import EVENTS_PATH
from handlers.transport.dispatcher import ACK_SECONDS, Dispatcher
from handlers.transport.health import Health
from storage.errors import SetupError

MAX_BODY_BYTES = 2 * 2**20
SIGNATURE_SECONDS = 600  # one is valid for five minutes either side of its timestamp

log = logging.getLogger(__name__)


class _SlackRequests:
    def __init__(self, dispatcher: Dispatcher, signing_secret: str) -> None:
        self._dispatcher = dispatcher
        self._verifier = SignatureVerifier(signing_secret)
        self._seen: TTLCache[str, bool] = TTLCache(100_000, SIGNATURE_SECONDS)
        self._warned: TTLCache[str, bool] = TTLCache(1, 60)

    async def receive(self, request: web.Request) -> web.Response:
        signature = request.headers.get("x-slack-signature", "")
        # Bolt checks this too, but only after it has parsed the body.
        if not self._is_signed(
            await request.read(), request.headers.get("x-slack-request-timestamp"), signature
        ):
            self._note_refusal()
            raise web.HTTPUnauthorized
        try:
            parsed = await to_bolt_request(request)
        except (ValueError, AttributeError, TypeError):
            raise web.HTTPBadRequest from None
        # A repeated event is harmless. Slack never repeats a command or a click, so a repeat is a replay.
        if parsed.body.get("type") not in ("event_callback", "url_verification"):
            if signature in self._seen:
                return web.Response()
            self._seen[signature] = True
        return await to_aiohttp_response(await self._dispatcher.dispatch(parsed))

    def _is_signed(self, body: bytes, timestamp: str | None, signature: str) -> bool:
        try:
            return self._verifier.is_valid(body, timestamp, signature)
        except (ValueError, TypeError, OverflowError):  # the SDK raises these on malformed headers
            return False

    def _note_refusal(self) -> None:
        metrics.ERRORS.labels("signature").inc()
        if not self._warned:  # anyone can send these, so they must not fill the log
            self._warned["signature"] = True
            log.warning(
                "refused a request's signature; if Slack sent it, check SLACK_SIGNING_SECRET and the clock"
            )


@asynccontextmanager
async def serving(settings: Settings, health: Health, dispatcher: Dispatcher) -> AsyncIterator[str]:
    """Yields the base URL. Leaving it stops listening, then lets the requests in hand finish."""

    async def healthz(_: web.Request) -> web.Response:
        problems = await health.problems()
        body: dict[str, object] = {"ok": not problems, "problems": problems}
        if warnings := health.warnings():
            body["warnings"] = warnings
        return web.json_response(body, status=503 if problems else 200)

    async def report(_: web.Request) -> web.Response:
        metrics.HEALTHY.set(not await health.problems())
        return web.Response(body=generate_latest(), headers={"Content-Type": CONTENT_TYPE_LATEST})

    app = web.Application(client_max_size=MAX_BODY_BYTES)
    app.add_routes([web.get("/healthz", healthz), web.get("/metrics", report)])
    if settings.slack_signing_secret and not settings.slack_app_token:
        requests = _SlackRequests(dispatcher, settings.slack_signing_secret.get_secret_value())
        app.router.add_post(EVENTS_PATH, requests.receive)
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=ACK_SECONDS, auto_decompress=False)
    await runner.setup()
    try:
        await _listen(runner, settings.host, settings.port)
        host, port, *_ = runner.addresses[0]
        yield str(URL.build(scheme="http", host=host, port=port))
    finally:
        await runner.cleanup()


async def _listen(runner: web.AppRunner, host: str, port: int) -> None:
    try:
        await web.TCPSite(runner, host, port, backlog=1024).start()
    except (OSError, UnicodeError) as error:
        code = getattr(error, "errno", None)
        if code in (errno.EADDRINUSE, errno.EACCES):
            cause = "is in use" if code == errno.EADDRINUSE else "needs more privileges"
            raise SetupError(f"Port {port} on {host} {cause}. Set WIPEBOARD_PORT to another one.") from None
        raise SetupError(
            "WIPEBOARD_HOST is not an address of this machine. Use 127.0.0.1, or 0.0.0.0 for all of them."
        ) from None
