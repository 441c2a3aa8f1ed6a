"""Serves the page on loopback, and refuses requests that come from other sites."""

import asyncio
import json
import socket
from contextlib import suppress
from pathlib import Path
from typing import Self
from urllib.parse import quote

from aiohttp import web
from aiohttp.typedefs import Handler
from pydantic import BaseModel, ValidationError

from playground.slack import LocalSlack
from playground.web.actions import Action, perform, person
from playground.web.last_request import LastRequest
from playground.web.searcher import Searcher
from playground.web.snapshot import Snapshots

MAX_UPLOAD_BYTES = 50 * 2**20
MAX_SEARCH_CHARACTERS = 500
_FRAME_SECONDS = 0.04
_KEPT_RECORDS = 200
_STATIC = Path(__file__).with_name("static")
# Stated here, since some systems register the wrong type for scripts.
_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
        "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"
    ),
    "Cache-Control": "no-store",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class _Search(BaseModel):
    text: str
    other: str = ""


class Page:
    """`model` is the real model's name and who runs it, or None for the stand-in."""

    def __init__(
        self,
        listener: socket.socket,
        slack: LocalSlack,
        last_request: LastRequest,
        data_dir: Path,
        model: tuple[str, str] | None,
    ) -> None:
        self.url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        self._listener = listener
        self._slack = slack
        self._last_request = last_request
        self._searcher = Searcher(data_dir)
        name, host = model or (None, None)
        self._setup = {
            "model": name,
            "modelHost": host,
            "dataDir": str(data_dir),
            "maxUpload": MAX_UPLOAD_BYTES,
        }
        self._snapshots = Snapshots(slack)
        self._assets = {path.name: path for path in _STATIC.iterdir() if path.suffix in _TYPES}
        self._watchers: dict[web.WebSocketResponse, asyncio.Event] = {}

    async def __aenter__(self) -> Self:
        app = web.Application(client_max_size=MAX_UPLOAD_BYTES, middlewares=[_own_page_only, _explain])
        app.on_response_prepare.append(_add_headers)
        app.router.add_get("/api/watch", self._watch)
        app.router.add_get("/api/request", self._show_request)
        app.router.add_post("/api/act", self._act)
        app.router.add_post("/api/search", self._search)
        app.router.add_post("/api/upload", self._upload)
        app.router.add_get("/files/{id}", self._download)
        app.router.add_get("/{name:[^/]*}", self._asset)
        self._runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.2)
        await self._runner.setup()
        await web.SockSite(self._runner, self._listener).start()
        self._unsubscribe = self._slack.subscribe(self._changed)
        self._last_request.on_change = self._changed
        return self

    async def __aexit__(self, *_: object) -> None:
        self._unsubscribe()
        await asyncio.gather(*(watcher.close() for watcher in self._watchers))
        await self._runner.cleanup()
        await self._searcher.close()

    def _changed(self) -> None:
        # The workspace records all its traffic for tests, so trim the records or memory would grow.
        del self._slack.calls[:-_KEPT_RECORDS], self._slack.envelopes[:-_KEPT_RECORDS]
        for stale in self._watchers.values():
            stale.set()

    async def _asset(self, request: web.Request) -> web.Response:
        if (path := self._assets.get(request.match_info["name"] or "index.html")) is None:
            raise web.HTTPNotFound
        return web.Response(body=path.read_bytes(), content_type=_TYPES[path.suffix], charset="utf-8")

    async def _watch(self, request: web.Request) -> web.WebSocketResponse:
        user = person(self._slack, request.query.get("user", ""))
        watcher = web.WebSocketResponse(compress=False, timeout=0.2)
        await watcher.prepare(request)
        self._watchers[watcher] = asyncio.Event()
        sender = asyncio.create_task(self._keep_current(watcher, self._watchers[watcher], user))
        try:
            async for _ in watcher:
                pass
        finally:
            sender.cancel()
            del self._watchers[watcher]
        return watcher

    async def _keep_current(self, watcher: web.WebSocketResponse, stale: asyncio.Event, user: str) -> None:
        sent = ""
        with suppress(ConnectionError):
            while True:
                stale.clear()
                state = json.dumps(
                    self._snapshots.of(user) | self._setup | {"requests": self._last_request.count}
                )
                if state != sent:
                    await watcher.send_str(sent := state)
                await asyncio.sleep(_FRAME_SECONDS)
                await stale.wait()

    async def _show_request(self, _: web.Request) -> web.Response:
        return web.json_response(self._last_request.shown)

    async def _act(self, request: web.Request) -> web.Response:
        action = Action.model_validate_json(await request.read())
        return web.json_response({"ts": await perform(self._slack, action, self._snapshots.votes)})

    async def _search(self, request: web.Request) -> web.Response:
        asked = _Search.model_validate_json(await request.read())
        if max(len(asked.text.strip()), len(asked.other)) > MAX_SEARCH_CHARACTERS:
            raise ValueError(f"Search for at most {MAX_SEARCH_CHARACTERS} characters.")
        report = await self._searcher.search(asked.text.strip(), asked.other)
        return web.Response(body=report, content_type="application/json")

    async def _upload(self, request: web.Request) -> web.Response:
        try:
            data = await request.read()
        except web.HTTPRequestEntityTooLarge:
            raise ValueError(f"The playground takes files of up to {MAX_UPLOAD_BYTES // 2**20} MB.") from None
        file = await self._slack.upload(request.query.get("name") or "file", data)
        return web.json_response({"id": file.id})

    async def _download(self, request: web.Request) -> web.Response:
        if (file := self._slack.files.get(request.match_info["id"])) is None:
            raise web.HTTPNotFound(text="This file was deleted.")
        saved_as = {"Content-Disposition": f"attachment; filename*=UTF-8''{quote(file.name, safe='')}"}
        return web.Response(body=file.data, content_type="application/octet-stream", headers=saved_as)


@web.middleware
async def _own_page_only(request: web.Request, handler: Handler) -> web.StreamResponse:
    """Refuses other sites, which can make a browser call loopback directly or by DNS rebinding."""
    host = request.headers.get("Host", "").lower()
    name, _, port = host.partition(":")  # any port, so that a tunnel works
    if name not in ("127.0.0.1", "localhost") or not (port or "80").isdigit():
        raise web.HTTPForbidden(text="The playground answers only at 127.0.0.1 and localhost.")
    if request.headers.get("Origin", f"http://{host}") != f"http://{host}":
        raise web.HTTPForbidden(text="The playground answers only its own page.")
    return await handler(request)


@web.middleware
async def _explain(request: web.Request, handler: Handler) -> web.StreamResponse:
    try:
        return await handler(request)
    except ValidationError:
        return web.Response(status=400, text="The playground could not read that request.")
    except ValueError as refusal:
        return web.Response(status=400, text=str(refusal))
    except TimeoutError:
        return web.Response(status=504, text="The bot did not respond within Slack's three seconds.")


async def _add_headers(_: web.Request, response: web.StreamResponse) -> None:
    response.headers.update(_HEADERS)
