"""The loopback server."""

import contextlib
import json
import math
from email.utils import formatdate
from typing import Self

from aiohttp import web
from aiohttp.typedefs import Handler

from playground.slack.api import invoke
from playground.slack.api.chat import use_response_url
from playground.slack.api.files import begun_upload
from playground.slack.faults import Faults
from playground.slack.interactions import Interactions
from playground.slack.records import Refusal
from playground.slack.text import Json

_STRUCTURED = ("attachments", "blocks", "chunks", "files", "metadata", "prompts", "view")
_SIGNATURE = "1700000000-5f3a"
_SIGN_IN_PAGE = "<!DOCTYPE html><html><title>Slack</title><body>Sign in to your workspace</body></html>"


class LocalSlack(Interactions, Faults):
    """`async with LocalSlack(manifest) as slack` serves a workspace with that app installed."""

    async def __aenter__(self) -> Self:
        app = web.Application(client_max_size=2**30, middlewares=[self._report_refusals])
        app.router.add_route("*", "/api/{method}", self._serve_api)
        app.router.add_get(f"/link/{self.app_token}", self._serve_socket)
        app.router.add_post("/response/{id}", self._serve_response_url)
        app.router.add_post("/upload/{id}", self._serve_upload)
        app.router.add_get("/files-pri/{id}/{name:.*}", self._serve_download)
        app.router.add_get("/files-origin/{id}/{name:.*}", self._serve_download)
        app.router.add_get("/files-pri-safe/{id}", self._serve_signed_link)
        self._runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.05)
        await self._runner.setup()
        for _ in range(2):
            await web.TCPSite(self._runner, "127.0.0.1", 0, backlog=1024).start()
        self.url, self.signed_url = (f"http://127.0.0.1:{address[1]}" for address in self._runner.addresses)
        return self

    async def __aexit__(self, *_: object) -> None:
        self.heal()
        await self.drop_connections()
        await self._runner.cleanup()
        await self._stop_delivering()

    @web.middleware
    async def _report_refusals(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        if "Origin" in request.headers:  # any web page can make a browser post to loopback
            raise web.HTTPForbidden
        try:
            return await handler(request)
        except ConnectionError:  # the app went away while it was sending
            return web.Response(status=400)
        except Refusal as refusal:
            status = refusal.status
            if status >= 500:
                return web.Response(status=status, text="Server error")
            if status == 200 and not request.path.startswith("/api/"):
                status = 400
            body = {"ok": False, "error": refusal.error, **refusal.extra}
            response = web.json_response(body, status=status)
            if refusal.retry_after is not None:
                response.headers["Retry-After"] = str(math.ceil(refusal.retry_after))
            return response

    async def _serve_api(self, request: web.Request) -> web.Response:
        name, args = request.match_info["method"], await _arguments(request)
        in_body = args.pop("token", "")
        token = _bearer(request) or in_body
        result = await self.perform(name, args, lambda: invoke(self, name, token, args))
        headers = {"x-oauth-scopes": ",".join(self.scopes), "Date": formatdate(self.now(), usegmt=True)}
        return web.json_response({"ok": True, **result}, headers=headers)

    async def _serve_response_url(self, request: web.Request) -> web.Response:
        id, body = request.match_info["id"], await _arguments(request)
        await self.perform("response_url", body, lambda: use_response_url(self, id, body))
        return web.Response(text="ok")

    async def _serve_upload(self, request: web.Request) -> web.Response:
        id, data = request.match_info["id"], await request.read()

        def store() -> None:
            begun_upload(self, id).data = data

        await self.perform("upload", {"file": id}, store)
        return web.Response(text=f"OK - {len(data)}")

    async def _serve_download(self, request: web.Request) -> web.Response:
        id = request.match_info["id"]

        def fetch() -> web.Response:
            if _bearer(request) != self.bot_token or "files:read" not in self.scopes or not self.installed:
                return web.Response(text=_SIGN_IN_PAGE, content_type="text/html")
            if self.enterprise_id and request.path.startswith("/files-pri/"):
                return _redirect(request.raw_path.replace("/files-pri/", "/files-origin/", 1))
            is_for_viewing = not request.match_info["name"].startswith("download/")
            if is_for_viewing and id in self.files and self.files[id].mimetype == "application/pdf":
                return _redirect(f"{self.signed_url}/files-pri-safe/{id}?c={_SIGNATURE}")
            return self._content_of(id)

        return await self.perform("download", {"file": id}, fetch)

    async def _serve_signed_link(self, request: web.Request) -> web.Response:
        if request.query.get("c") != _SIGNATURE:
            raise web.HTTPForbidden
        return self._content_of(request.match_info["id"])

    def _content_of(self, id: str) -> web.Response:
        if (file := self.files.get(id)) is None:
            raise Refusal("file_not_found", status=404)
        kind = "text/html" if file.fields.get("mode") == "quip" else file.mimetype
        return web.Response(body=file.data, headers={"Content-Type": kind})


def _redirect(to: str) -> web.Response:
    return web.Response(status=302, headers={"Location": to})


def _bearer(request: web.Request) -> str:
    return request.headers.get("Authorization", "").removeprefix("Bearer").strip()


async def _arguments(request: web.Request) -> Json:
    args: Json = dict(request.query)
    if request.content_type != "application/json":
        args.update(await request.post())
    elif body := await request.read():
        try:
            args.update(json.loads(body))
        except (ValueError, TypeError):
            raise Refusal("invalid_json") from None
    for key in _STRUCTURED:
        if isinstance(args.get(key), str):
            with contextlib.suppress(ValueError):  # invalid JSON stays a string, which the method refuses
                args[key] = json.loads(args[key])
    return args
