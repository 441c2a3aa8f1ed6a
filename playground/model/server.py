"""The HTTP side of the local model."""

import asyncio
import inspect
from collections import deque
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Self

from aiohttp import web

from playground.model import rules
from playground.model.request import Request
from playground.model.responses import Call, Fail, Response, Say
from playground.model.wire import KEEP_ALIVE, Completion, event

Script = Callable[[Request], Response | str | Awaitable[Response | str]]

_MAX_BODY_BYTES = 50 * 2**20
_EVENT_STREAM = {"Content-Type": "text/event-stream"}


class LocalModel:
    """Answers from its queue, else by its script, else "OK.". Attributes may be changed while it runs.

    A script that raises gives the client a 500, and the exception is raised again on leaving the block.
    """

    def __init__(
        self,
        script: Script | None = None,
        *,
        api_key: str | None = None,
        context_chars: int | None = None,
        overflow_style: rules.OverflowStyle = "openai",
        port: int = 0,
    ) -> None:
        self.script = script
        self.api_key = api_key  # None: any key, or none, will do
        self.context_chars = context_chars
        self.overflow_style = overflow_style
        self.names = ["gpt-6-luna", "stand-in"]  # listed by /v1/models; any name is answered
        self.url = ""
        self.requests: list[Request] = []  # the accepted ones
        self.rejected: list[Fail] = []  # what each of the others was told
        self._port = port
        self._queue: deque[Response | str] = deque()
        self._handlers: set[asyncio.Task[object]] = set()
        self._changed = asyncio.Event()
        self._script_error: Exception | None = None

    async def __aenter__(self) -> Self:
        app = web.Application(client_max_size=_MAX_BODY_BYTES)
        app.router.add_post("/v1/chat/completions", self._complete)
        app.router.add_get("/v1/models", self._list_models)
        self._runner = web.AppRunner(app, access_log=None, handler_cancellation=True, shutdown_timeout=0.1)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", self._port, backlog=1024).start()
        self.url = f"http://127.0.0.1:{self._runner.addresses[0][1]}/v1"
        return self

    async def __aexit__(self, *_: object) -> None:
        for handler in self._handlers:
            handler.cancel()
        await self._runner.cleanup()
        if self._script_error:
            raise self._script_error

    @property
    def active(self) -> int:
        """How many requests are being answered. One ends as soon as its client hangs up."""
        return len(self._handlers)

    def queue(self, *responses: Response | str) -> None:
        self._queue.extend(responses)

    async def until(self, predicate: Callable[..., object], timeout: float = 20) -> None:
        """Wait for `predicate()` or `predicate(model)`, checked whenever a request starts or ends."""
        parameters = inspect.signature(predicate).parameters.values()
        arguments = [self] if any(p.default is p.empty for p in parameters) else []
        async with asyncio.timeout(timeout):
            while not predicate(*arguments):
                self._changed.clear()
                await self._changed.wait()

    async def _list_models(self, http: web.Request) -> web.Response:
        if fault := self._key_fault(http):
            return self._reject(fault)
        data = [{"id": name, "object": "model", "created": 0, "owned_by": "local"} for name in self.names]
        return web.json_response({"object": "list", "data": data})

    async def _complete(self, http: web.Request) -> web.StreamResponse:
        try:
            request = Request(await http.json())
        except ValueError:
            return self._reject(Fail(400, "We could not parse the JSON body of your request."))
        if fault := self._key_fault(http) or rules.first_fault(request.body) or self._overflow(request):
            return self._reject(fault)
        handler = asyncio.current_task()
        assert handler
        self.requests.append(request)
        self._handlers.add(handler)
        self._changed.set()
        try:
            return await _deliver(http, request, await self._decide(request))
        finally:
            self._handlers.discard(handler)
            self._changed.set()

    async def _decide(self, request: Request) -> Response:
        try:
            choice = self._queue.popleft() if self._queue else self.script(request) if self.script else "OK."
            response = await choice if inspect.isawaitable(choice) else choice
        except Exception as error:
            self._script_error = self._script_error or error
            return Fail(500)
        return Say(response) if isinstance(response, str) else response

    def _key_fault(self, http: web.Request) -> Fail | None:
        if self.api_key is None or http.headers.get("Authorization") == f"Bearer {self.api_key}":
            return None
        return Fail(401, "Incorrect API key provided.", code="invalid_api_key")

    def _overflow(self, request: Request) -> Fail | None:
        if self.context_chars is None:
            return None
        return rules.overflow(request, self.context_chars, self.overflow_style)

    def _reject(self, fault: Fail) -> web.Response:
        self.rejected.append(fault)
        self._changed.set()
        return _error(fault)


def _error(fail: Fail) -> web.Response:
    if fail.status == 200:
        return web.Response(body=event(fail.payload()), headers=_EVENT_STREAM)
    headers = {"x-should-retry": str(fail.retry).lower(), "retry-after-ms": "1"}
    return web.json_response(fail.payload(), status=fail.status, headers=headers)


async def _deliver(http: web.Request, request: Request, answer: Response) -> web.StreamResponse:
    if isinstance(answer, Fail):
        return _error(answer)
    if answer.delay:
        await asyncio.sleep(answer.delay)
    completion = Completion(request, answer)
    if request.body.get("stream"):
        stream = web.StreamResponse(headers=_EVENT_STREAM)
        with suppress(ConnectionError):
            await stream.prepare(http)
            await _stream(stream, completion, answer)
        return stream
    if answer.hold:
        await answer.hold.wait()
    if answer.words_per_second:
        await asyncio.sleep(len(answer.pieces()) / answer.words_per_second)
    return web.json_response(completion.whole())


async def _stream(stream: web.StreamResponse, completion: Completion, answer: Say | Call) -> None:
    chunks = completion.chunks()
    await stream.write(completion.opening())
    if answer.hold:
        await _write(stream, chunks[: answer.hold_after], answer.words_per_second)
        await answer.hold.wait()
        chunks = chunks[answer.hold_after :]
    await _write(stream, chunks, answer.words_per_second)
    if answer.repeat_from is not None:
        repeated = completion.chunks()[answer.repeat_from :] or [KEEP_ALIVE]
        while True:
            await _write(stream, repeated, answer.words_per_second)
            await asyncio.sleep(0)  # a write that fits the socket's buffer lets no other task run
    await stream.write_eof(completion.closing())


async def _write(stream: web.StreamResponse, chunks: list[bytes], per_second: float | None) -> None:
    if not per_second:
        await stream.write(b"".join(chunks))
        return
    now = asyncio.get_running_loop().time
    start = now()
    for sent, chunk in enumerate(chunks, 1):
        await stream.write(chunk)
        await asyncio.sleep(start + sent / per_second - now())
