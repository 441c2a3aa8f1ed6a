"""Fetching a shared file without showing the token to anyone but Slack."""

import re
from dataclasses import replace
from typing import Literal

import aiohttp
from slack_sdk.web.async_client import AsyncWebClient
from yarl import URL

from bot.ports.failures import FileRefused, SlackFailure
from bot.ports.reading import SharedFile
from handlers.slack.client import call, obey_no_proxy
from handlers.slack.files import read_file

_REDIRECTS = 5
_TIMEOUT = aiohttp.ClientTimeout(total=60)
_CANVAS_MARK = b"quip-canvas-content"
_SIGN_IN_WORDS = re.compile(rb"\b(sign|log)[ _-]?in", re.IGNORECASE)
_GONE = "it has been deleted"
_HIDDEN = "the workspace's free plan hides it"
_NO_ACCESS = "Slack does not let me open it"
_NO_SCOPE = "the app lacks the files:read scope, so add it and reinstall the app"
_OUTSIDE = "it is stored outside Slack"
_FAILED = "it could not be fetched from Slack"
_REFUSALS = {"file_deleted": _GONE, "missing_scope": _NO_SCOPE}


class _ShutOut(Exception):
    """Slack's file host wants us to sign in. It does not say why."""


async def download(
    client: AsyncWebClient, session: aiohttp.ClientSession, file: SharedFile, max_bytes: int
) -> tuple[SharedFile, bytes]:
    """No bytes for a file that has its `text`."""
    if not file.text and (not file.url or file.kind == "email"):  # an event may leave out an email's text
        file = await file_info(client, file.id)
    if file.text:
        return file, b""
    _check_size(file.size, max_bytes)
    try:
        return file, await _fetch(client, session, file, max_bytes)
    except (aiohttp.ClientError, OSError, ValueError):
        raise FileRefused(_FAILED) from None
    except _ShutOut:
        await file_info(client, file.id)  # the Web API does say why
        raise FileRefused(_NO_ACCESS) from None


async def file_info(client: AsyncWebClient, file_id: str) -> SharedFile:
    try:
        record = (await call(client.files_info(file=file_id))).get("file") or {}
    except SlackFailure as failure:
        raise FileRefused(_REFUSALS.get(failure.code, _NO_ACCESS if failure.lasting else _FAILED)) from None
    file = read_file(record)
    if not (file.url or file.text):
        raise FileRefused(_HIDDEN if record.get("mode") == "hidden_by_limit" else _NO_ACCESS)
    shared_in = [channel for kind in ("channels", "groups", "ims") for channel in record.get(kind) or ()]
    return replace(file, channels=tuple(shared_in))


def host_of(url: URL, api: URL) -> Literal["needs token", "signed link", "foreign"]:
    """GovSlack has domains of its own, and neither Slack gets the other's token."""
    if (url.scheme, url.host, url.port) == (api.scheme, api.host, api.port):
        return "needs token"
    gov = "-gov" if _is_under(api, "slack-gov.com") else ""
    if (url.scheme, url.port) != ("https", 443):
        return "foreign"
    if _is_under(url, f"slack{gov}.com"):
        return "needs token"
    return "signed link" if _is_under(url, f"slack-files{gov}.com") else "foreign"


def _is_under(url: URL, domain: str) -> bool:
    return f".{url.raw_host}".endswith(f".{domain}")


async def _fetch(
    client: AsyncWebClient, session: aiohttp.ClientSession, file: SharedFile, max_bytes: int
) -> bytes:
    api, url = URL(client.base_url), URL(file.url)
    for _ in range(_REDIRECTS + 1):
        if (host := host_of(url, api)) == "foreign":
            raise FileRefused(_OUTSIDE)
        async with session.get(
            url,
            headers={"Authorization": f"Bearer {client.token}"} if host == "needs token" else {},
            allow_redirects=False,
            proxy=client.proxy,
            ssl=client.ssl or True,
            middlewares=[obey_no_proxy],
            timeout=_TIMEOUT,
        ) as response:
            if response.status not in (301, 302, 303, 307, 308):
                return await _read(response, file, max_bytes)
            # Quoting a signed link anew would break its signature.
            url = url.join(URL(response.headers.get("Location", ""), encoded=True))
        if "redir" in url.query:  # the workspace's sign-in page
            raise _ShutOut
    raise FileRefused(_FAILED)


async def _read(response: aiohttp.ClientResponse, file: SharedFile, max_bytes: int) -> bytes:
    if response.status in (401, 403):
        raise _ShutOut
    if response.status != 200:
        raise FileRefused(_GONE if response.status == 404 else _FAILED)
    _check_size(response.content_length or 0, max_bytes)
    body = bytearray()
    async for piece in response.content.iter_chunked(65_536):
        body += piece
        _check_size(len(body), max_bytes)
    if response.content_type == "text/html" and not _is_the_file(bytes(body), file):
        raise _ShutOut
    return bytes(body)


def _is_the_file(page: bytes, file: SharedFile) -> bool:
    """Slack's sign-in page comes with status 200. The size that Slack gives a canvas is not its HTML's."""
    if file.kind == "canvas":
        return _CANVAS_MARK in page or not _SIGN_IN_WORDS.search(page)
    is_html = file.mimetype == "text/html" or file.name.lower().endswith((".html", ".htm"))
    return file.size == len(page) or (is_html and not _SIGN_IN_WORDS.search(page))


def _check_size(size: int, max_bytes: int) -> None:
    if size <= max_bytes:
        return
    kilo = 1000 if max_bytes % 1000 == 0 else 1024
    unit, scale = ("MB", kilo**2) if max_bytes >= kilo**2 else ("KB", kilo)
    raise FileRefused(f"it is larger than {max_bytes / scale:.3g} {unit}")
