"""The HTTP side of the local model."""

import asyncio
import inspect
import math
from collections import deque
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Self

from aiohttp import web

from playground.model import failures
from playground.model.formats.anthropic import Anthropic
from playground.model.formats.base import Format, Wire
from playground.model.formats.bedrock import Bedrock
from playground.model.formats.chat import Chat, Dialect
from playground.model.formats.gemini import Gemini
from playground.model.formats.openai_responses import Responses
from playground.model.request import Api, Request, parse
from playground.model.responses import Call, Fail, Response, Say

Script = Callable[[Request], Response | str | Awaitable[Response | str]]

_MAX_BODY_BYTES = 50 * 2**20
_PATHS = (
    "/v1/chat/completions",
    "/v1/responses",
    "/v1/messages",
    "/v1beta/models/{name}:streamGenerateContent",
    "/v1beta/models/{name}:generateContent",
    "/model/{name:.+}/converse-stream",
    "/model/{name:.+}/converse",
)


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
        overflow_style: failures.OverflowStyle = "openai",
        dialect: Dialect = "openai",
        port: int = 0,
    ) -> None:
        self.script = script
        self.api_key = api_key  # None: any key, or none, will do
        self.context_chars = context_chars
        self.overflow_style = overflow_style
        self.names = ["gpt-6-luna", "stand-in"]  # listed by /v1/models; any name is answered
        self.takes_images = True
        self.url = ""  # the base URL for OpenAI's two formats
        self.origin = ""  # the base URL for Anthropic, Gemini and Bedrock
        self.requests: list[Request] = []  # the accepted ones
        self.rejected: list[Fail] = []  # what each of the others was told
        self._port = port
        self._chat = Chat(dialect)
        self._formats: dict[Api, Format] = {
            "chat": self._chat,
            "responses": Responses(),
            "anthropic": Anthropic(),
            "gemini": Gemini(),
            "bedrock": Bedrock(),
        }
        self._queue: deque[Response | str] = deque()
        self._handlers: set[asyncio.Task[object]] = set()
        self._changed = asyncio.Event()
        self._script_error: Exception | None = None

    async def __aenter__(self) -> Self:
        app = web.Application(client_max_size=_MAX_BODY_BYTES)
        app.add_routes(web.post(path, self._complete) for path in _PATHS)
        app.router.add_get("/v1/models", self._list_models)
        self._runner = web.AppRunner(app, access_log=None, handler_cancellation=True, shutdown_timeout=0.1)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", self._port, backlog=1024).start()
        self.origin = f"http://127.0.0.1:{self._runner.addresses[0][1]}"
        self.url = f"{self.origin}/v1"
        return self

    async def __aexit__(self, *_: object) -> None:
        for handler in self._handlers:
            handler.cancel()
        await self._runner.cleanup()
        if self._script_error:
            raise self._script_error

    @property
    def dialect(self) -> Dialect:
        """Whose Chat Completions it speaks."""
        return self._chat.dialect

    @dialect.setter
    def dialect(self, dialect: Dialect) -> None:
        self._chat.dialect = dialect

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
        if fault := self._key_fault(http, "chat"):
            return self._reject(fault, "chat")
        data = [{"id": name, "object": "model", "created": 0, "owned_by": "local"} for name in self.names]
        return web.json_response({"object": "list", "data": data})

    async def _complete(self, http: web.Request) -> web.StreamResponse:
        try:
            request = parse(http.raw_path, await http.json())
        except (ValueError, AttributeError):
            fail = Fail(400, "We could not parse the JSON body of your request.")
            return self._reject(fail, parse(http.raw_path, {}).api)
        form = self._formats[request.api]
        if fault := self._key_fault(http, request.api) or form.first_fault(request) or self._beyond(request):
            return self._reject(fault, request.api)
        handler = asyncio.current_task()
        assert handler
        self.requests.append(request)
        self._handlers.add(handler)
        self._changed.set()
        try:
            return await _deliver(http, form, request, await self._decide(request))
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

    def _key_fault(self, http: web.Request, api: Api) -> Fail | None:
        if self.api_key is None or self._formats[api].key(http.headers) == self.api_key:
            return None
        return failures.bad_key(api)

    def _beyond(self, request: Request) -> Fail | None:
        """A valid request may still be more than this model can take."""
        if not self.takes_images and request.has_images:
            return failures.image_refused(request.api)
        if self.context_chars is not None and len(request.text) > self.context_chars:
            return failures.overflow(request, self.context_chars, self.overflow_style)
        return None

    def _reject(self, fault: Fail, api: Api) -> web.Response:
        self.rejected.append(fault)
        self._changed.set()
        return _error(self._formats[api], fault)


def _error(form: Format, fail: Fail) -> web.Response:
    if fail.status == 200:
        return web.Response(body=form.error_stream(fail), content_type=form.stream_type)
    if fail.retry_after is None:
        headers = {"x-should-retry": str(fail.retry).lower(), "retry-after-ms": "1"}
    else:
        headers = {"Retry-After": str(math.ceil(fail.retry_after))}
    body = form.error_body(fail) if fail.body is None else fail.body
    return web.json_response(body, status=fail.status, headers=headers | form.error_headers(fail))


async def _deliver(http: web.Request, form: Format, request: Request, answer: Response) -> web.StreamResponse:
    if isinstance(answer, Fail):
        return _error(form, answer)
    if answer.delay:
        await asyncio.sleep(answer.delay)
    wire = form.wire(request, answer)
    if request.stream:
        stream = web.StreamResponse(headers={"Content-Type": form.stream_type})
        with suppress(ConnectionError):
            await stream.prepare(http)
            await _stream(stream, wire, answer)
        return stream
    if answer.hold:
        await answer.hold.wait()
    if answer.words_per_second:
        await asyncio.sleep(len(answer.pieces()) / answer.words_per_second)
    return web.json_response(wire.whole())


async def _stream(stream: web.StreamResponse, wire: Wire, answer: Say | Call) -> None:
    await stream.write(wire.opening())
    chunks = wire.chunks()
    if answer.hold:
        await _write(stream, chunks[: answer.hold_after], answer.words_per_second)
        await answer.hold.wait()
        chunks = chunks[answer.hold_after :]
    await _write(stream, chunks, answer.words_per_second)
    if answer.repeat_from is not None:
        repeated = wire.repeated(answer.repeat_from)
        while True:
            await _write(stream, repeated, answer.words_per_second)
            await asyncio.sleep(0)  # a write that fits the socket's buffer lets no other task run
    await stream.write_eof(wire.closing())


async def _write(stream: web.StreamResponse, chunks: list[bytes], per_second: float | None) -> None:
    if not per_second:
        await stream.write(b"".join(chunks))
        return
    now = asyncio.get_running_loop().time
    start = now()
    for sent, chunk in enumerate(chunks, 1):
        await stream.write(chunk)
        await asyncio.sleep(start + sent / per_second - now())
