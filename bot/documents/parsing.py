"""Reading files in a child process, which can be killed and cannot hold up the event loop."""

import asyncio
import contextlib
import json
import os
import sys
from typing import Any, Self
from weakref import WeakKeyDictionary

from bot.credentials import masking
from bot.documents.content import (
    DAMAGED,
    MAX_BYTES,
    MAX_CHARACTERS,
    PAGE_TYPE,
    TOO_LARGE,
    Document,
    Extract,
    Image,
)
from bot.ports.failures import FileRefused, NoText
from bot.ports.reading import SharedFile

MAX_PROCESSES = 2
TIMEOUT_SECONDS = 60.0

_INHERITED = ("LD_LIBRARY_PATH", "PYTHONHOME", "SYSTEMROOT")  # what Python may need in order to start
_slots: WeakKeyDictionary[asyncio.AbstractEventLoop, asyncio.Semaphore] = WeakKeyDictionary()


async def read_shared(file: SharedFile, data: bytes, limit: int = MAX_CHARACTERS) -> Document | Image:
    """For a file of any kind, as it was downloaded. Raises FileRefused."""
    if file.text:
        extract = Extract(limit)
        await masking.off_the_loop([len(file.text)], lambda: extract.add(file.text))
        return extract.document()
    if file.kind == "file":
        return await read_file(file.name, file.mimetype, data, limit)
    return await read_page(data, limit)


async def read_file(name: str, mimetype: str, data: bytes, limit: int = MAX_CHARACTERS) -> Document | Image:
    """Raises FileRefused. The content decides the format; name and type only help to spot a damaged file."""
    if len(data) > MAX_BYTES:
        raise FileRefused(TOO_LARGE)
    return _image(data) or await _parse(name, mimetype, data, limit)


async def read_page(data: bytes, limit: int = MAX_CHARACTERS) -> Document:
    """For the HTML of a canvas or an email. Raises FileRefused."""
    return await _parse("", PAGE_TYPE, data, limit)


async def _parse(name: str, mimetype: str, data: bytes, limit: int) -> Document:
    async with _slot(), Parser(TIMEOUT_SECONDS) as parser:
        return (await parser.parse(name, mimetype, data, limit=limit)).document()


async def ask_child(request: dict[str, Any], data: bytes) -> dict[str, Any]:
    """For any job that worker.py knows, in a child of its own. Raises FileRefused."""
    async with _slot(), Parser(TIMEOUT_SECONDS) as parser:
        return await parser.ask(request, data)


def _slot() -> asyncio.Semaphore:
    return _slots.setdefault(asyncio.get_running_loop(), asyncio.Semaphore(MAX_PROCESSES))


def _image(data: bytes) -> Image | None:
    # A truncated image makes the provider fail the whole request, so check the file's end marker too.
    if data.startswith(b"\x89PNG\r\n\x1a\n"):
        kind, whole = "png", data.rfind(b"IEND") > 0
    elif data.startswith(b"\xff\xd8\xff"):
        kind, whole = "jpeg", data.rfind(b"\xff\xd9") > 0
    elif data.startswith((b"GIF87a", b"GIF89a")):
        kind, whole = "gif", data.rfind(b"\x00;") > 0
    elif data.startswith(b"RIFF") and data[8:12] == b"WEBP":
        kind, whole = "webp", len(data) >= 8 + int.from_bytes(data[4:8], "little")
    else:
        return None
    if not whole:
        raise FileRefused(DAMAGED)
    return Image(f"image/{kind}", data)


class Parser:
    """One child process that parses one file at a time. It starts on first use, and again after a failure."""

    def __init__(self, timeout_seconds: float) -> None:
        self._timeout = timeout_seconds
        self._process: asyncio.subprocess.Process | None = None

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._stop()

    async def parse(self, name: str, mimetype: str, data: bytes, *, limit: int | None = None) -> Extract:
        reply = await self.ask({"name": name, "mimetype": mimetype, "limit": limit}, data)
        sections = [tuple(section) for section in reply["sections"]]
        return Extract(None, sections, reply["notices"], cut=reply["cut"], credentials=reply["credentials"])

    async def ask(self, request: dict[str, Any], data: bytes) -> dict[str, Any]:
        request, answer = request | {"size": len(data), "masks": masking.is_on()}, b""
        try:
            async with asyncio.timeout(self._timeout):
                answer = await self._exchange(json.dumps(request).encode() + b"\n", data)
        except TimeoutError:
            raise FileRefused(f"reading it took over {self._timeout:g} seconds; split it up") from None
        except (OSError, ValueError, asyncio.IncompleteReadError):
            raise FileRefused("the file reader stopped unexpectedly; try again or split it up") from None
        finally:
            if not answer:
                await self._stop()
        reply: dict[str, Any] = json.loads(answer)
        if "refused" in reply:
            raise (NoText if reply.get("has_no_text") else FileRefused)(reply["refused"])
        return reply

    async def _exchange(self, header: bytes, data: bytes) -> bytes:
        if self._process is None:
            environment = {key: os.environ[key] for key in _INHERITED if key in os.environ}
            self._process = await asyncio.create_subprocess_exec(
                *(sys.executable, "-P", "-m", "bot.documents.worker", str(self._timeout)),
                stdin=asyncio.subprocess.PIPE,
                stdout=asyncio.subprocess.PIPE,
                stderr=asyncio.subprocess.DEVNULL,  # the libraries' warnings quote the file
                env=environment | {"PYTHONPATH": os.pathsep.join(sys.path)},
                start_new_session=True,  # Ctrl-C must not kill it while a turn is finishing
            )
        requests, replies = self._process.stdin, self._process.stdout
        assert requests and replies
        requests.write(header)
        requests.write(data)
        await requests.drain()
        return await replies.readexactly(int(await replies.readline()))

    async def _stop(self) -> None:
        process, self._process = self._process, None
        if process:
            with contextlib.suppress(ProcessLookupError):
                process.kill()
            await process.communicate()  # wait() alone can hang on a reply that was never read
