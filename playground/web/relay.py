"""Stands between the bot and its model, so that the inspector can show the last request."""

import json
import secrets
import time
from collections.abc import Callable
from typing import Any, Self

import aiohttp
from aiohttp import web
from yarl import URL

Json = dict[str, Any]

_MAX_BODY_BYTES = 100 * 2**20
_OF_ONE_HOP = {"connection", "content-encoding", "content-length", "host", "keep-alive", "transfer-encoding"}


class Relay:
    """Forwards requests to `upstream` with `added` in their bodies. Keeps the last body, and no API key."""

    def __init__(self, upstream: str, added: Json | None = None) -> None:
        self.upstream = URL(upstream)
        self.url = ""
        self.count = 0
        self.on_request: Callable[[], None] = lambda: None
        self._added = added or {}
        self._last: tuple[float, Json] | None = None

    async def __aenter__(self) -> Self:
        prefix = f"/{secrets.token_hex(16)}"  # no web page can guess it
        app = web.Application(client_max_size=_MAX_BODY_BYTES)
        app.router.add_route("*", prefix + "/{path:.*}", self._pass_on)
        self._runner = web.AppRunner(app, access_log=None, handler_cancellation=True, shutdown_timeout=0.1)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0).start()
        self.url = f"http://127.0.0.1:{self._runner.addresses[0][1]}{prefix}"
        self._http = aiohttp.ClientSession(
            timeout=aiohttp.ClientTimeout(),  # no timeout, since the bot has its own
            connector=aiohttp.TCPConnector(limit=0),
            trust_env=self.upstream.host not in ("127.0.0.1", "localhost", "::1"),
        )
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._runner.cleanup()
        await self._http.close()

    def last(self) -> Json | None:
        """When the last request was sent, and its body."""
        return {"at": self._last[0], "body": self._last[1]} if self._last else None

    async def _pass_on(self, request: web.Request) -> web.StreamResponse:
        data = await request.read()
        if request.content_type == "application/json" and data:
            body = json.loads(data) | self._added
            data = json.dumps(body).encode() if self._added else data
            self._last, self.count = (time.time(), body), self.count + 1
            self.on_request()
        url = (self.upstream / request.match_info["path"]).with_query(self.upstream.query)
        unsent = _OF_ONE_HOP | {"accept-encoding"}
        headers = [(name, value) for name, value in request.headers.items() if name.lower() not in unsent]
        response = web.StreamResponse()
        try:
            async with self._http.request(request.method, url, data=data, headers=headers) as answer:
                response.set_status(answer.status)
                response.headers.extend(
                    (name, value) for name, value in answer.headers.items() if name.lower() not in _OF_ONE_HOP
                )
                await response.prepare(request)
                async for chunk in answer.content.iter_any():
                    await response.write(chunk)
        except (aiohttp.ClientError, ConnectionError):
            if request.transport:  # break the bot's connection too, as if there were no relay
                request.transport.abort()
        return response
