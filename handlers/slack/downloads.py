"""Fetching a shared file without showing the token to anyone but Slack."""

import aiohttp
from slack_sdk.web.async_client import AsyncWebClient
from yarl import URL

from bot.ports.failures import FileRefused, SlackFailure
from bot.ports.reading import SharedFile
from handlers.slack.client import call
from handlers.slack.posts import read_file

_FILE_HOST = URL("https://files.slack.com")
_REDIRECTS = 3
_TIMEOUT = aiohttp.ClientTimeout(total=60)
_GONE = "it has been deleted"
_NO_ACCESS = "Slack does not let me open it"
_SIGN_IN = "Slack sent a sign-in page instead, so the app may lack the files:read scope"
_FAILED = "it could not be fetched from Slack"


async def download(
    client: AsyncWebClient, session: aiohttp.ClientSession, file: SharedFile, max_bytes: int
) -> tuple[SharedFile, bytes]:
    if not file.url:
        file = await _look_up(client, file.id)
    _check_size(file.size, max_bytes)
    try:
        return file, await _fetch(client, session, file, max_bytes)
    except (aiohttp.ClientError, OSError, ValueError):
        raise FileRefused(_FAILED) from None


async def _look_up(client: AsyncWebClient, file_id: str) -> SharedFile:
    try:
        file = read_file((await call(client.files_info(file=file_id))).get("file") or {})
    except SlackFailure as failure:
        if failure.code == "file_deleted":
            raise FileRefused(_GONE) from None
        raise FileRefused(_NO_ACCESS if failure.lasting else _FAILED) from None
    if not file.url:
        raise FileRefused(_NO_ACCESS)
    return file


async def _fetch(
    client: AsyncWebClient, session: aiohttp.ClientSession, file: SharedFile, max_bytes: int
) -> bytes:
    trusted = {_origin(_FILE_HOST), _origin(URL(client.base_url))}
    url = URL(file.url)
    if _origin(url) not in trusted:
        raise FileRefused("it is stored outside Slack")
    headers = {"Authorization": f"Bearer {client.token}"}
    for _ in range(_REDIRECTS + 1):
        async with session.get(
            url, headers=headers, allow_redirects=False, proxy=client.proxy, timeout=_TIMEOUT
        ) as response:
            if response.status not in (301, 302, 303, 307, 308):
                return await _read(response, file, max_bytes)
            url = url.join(URL(response.headers.get("Location", "")))
        if _origin(url) not in trusted:
            raise FileRefused(_NO_ACCESS)
    raise FileRefused(_FAILED)


def _origin(url: URL) -> tuple[str, str | None, int | None]:
    return url.scheme, url.host, url.port


async def _read(response: aiohttp.ClientResponse, file: SharedFile, max_bytes: int) -> bytes:
    if response.status != 200:
        raise FileRefused({401: _NO_ACCESS, 403: _NO_ACCESS, 404: _GONE}.get(response.status, _FAILED))
    _check_size(response.content_length or 0, max_bytes)
    body = bytearray()
    async for piece in response.content.iter_chunked(65_536):
        body += piece
        _check_size(len(body), max_bytes)
    if response.content_type == "text/html":
        # Slack's sign-in page comes with status 200, so only the size can tell it from a shared HTML file.
        is_html = file.mimetype == "text/html" or file.name.lower().endswith((".html", ".htm"))
        if not is_html or file.size not in (0, len(body)):
            raise FileRefused(_SIGN_IN)
    return bytes(body)


def _check_size(size: int, max_bytes: int) -> None:
    if size <= max_bytes:
        return
    kilo = 1000 if max_bytes % 1000 == 0 else 1024
    unit, scale = ("MB", kilo**2) if max_bytes >= kilo**2 else ("KB", kilo)
    raise FileRefused(f"it is larger than {max_bytes / scale:.3g} {unit}")
