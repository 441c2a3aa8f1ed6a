"""Socket Mode.

The SDK's client is not used: it retries a refused token or a spent URL for ever, ignores NO_PROXY, and
closes without sending the acks of what it has already handed to Bolt.
"""

import asyncio
import json
import logging
from collections.abc import AsyncIterator, Coroutine
from contextlib import asynccontextmanager, suppress
from typing import Any
from urllib.parse import urlsplit
from urllib.request import proxy_bypass

import aiohttp
from slack_bolt.request.async_request import AsyncBoltRequest
from slack_sdk.web.async_client import AsyncWebClient

from bot import metrics
from bot.ports import SlackFailure
from handlers.slack.client import call
from handlers.transport.dispatcher import ACK_SECONDS, Dispatcher
from storage.errors import SetupError

PING_SECONDS = 10.0  # after this much silence; the pong is due in half as long again
RETRY_SECONDS = (0, 0.5, 1, 2, 5, 10)
OPEN_SECONDS = 20

Socket = aiohttp.ClientWebSocketResponse
log = logging.getLogger(__name__)


async def open_socket(client: AsyncWebClient, app_token: str) -> Socket:
    """Raises SlackFailure."""
    url = str((await call(client.apps_connections_open(app_token=app_token))).get("url"))
    assert client.session
    try:
        async with asyncio.timeout(OPEN_SECONDS):
            return await client.session.ws_connect(
                url,
                proxy=None if proxy_bypass(urlsplit(url).netloc) else client.proxy,
                autoping=False,
                heartbeat=PING_SECONDS,
                timeout=aiohttp.ClientWSTimeout(ws_close=1),
            )
    except (aiohttp.ClientError, OSError):
        raise SlackFailure("no_websocket") from None


async def first_socket(client: AsyncWebClient, app_token: str) -> Socket:
    try:
        return await open_socket(client, app_token)
    except SlackFailure as failure:
        if failure.lasting:
            raise SetupError(
                f"Slack refused SLACK_APP_TOKEN ({failure.code}). Turn on Socket Mode, and generate a token "
                "with connections:write under Basic Information, App-Level Tokens."
            ) from None
        raise SetupError(
            f"Cannot open Slack's socket ({failure.code}). Check that the network and any proxy "
            "allow WebSockets."
        ) from None


class Connection:
    def __init__(self, client: AsyncWebClient, app_token: str, dispatcher: Dispatcher) -> None:
        self._client = client
        self._app_token = app_token
        self._dispatcher = dispatcher
        self._sockets: set[Socket] = set()  # two while Slack replaces one
        self._answering: set[Socket] = set()  # those that have answered a ping
        self._unacked: set[asyncio.Task[None]] = set()
        self._tasks: set[asyncio.Task[None]] = set()
        self._failures = 0
        self._stopping = False
        self._ready = asyncio.Event()

    def alive(self) -> bool:
        return bool(self._answering)

    async def start(self) -> None:
        socket = await first_socket(self._client, self._app_token)
        self._sockets.add(socket)
        _spawn(self._tasks, self._stay_connected(socket))
        with suppress(TimeoutError):
            await asyncio.wait_for(self._ready.wait(), ACK_SECONDS)

    async def stop(self) -> None:
        """What arrives from now on gets no ack, so Slack sends it again."""
        self._stopping = True
        if self._unacked:
            await asyncio.wait(self._unacked, timeout=ACK_SECONDS)
        tasks, sockets = [*self._tasks, *self._unacked], list(self._sockets)
        await asyncio.gather(*(socket.close() for socket in sockets))
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    async def _stay_connected(self, socket: Socket) -> None:
        while True:
            spent = asyncio.Event()
            _spawn(self._tasks, self._listen(socket, spent))
            await spent.wait()
            if self._stopping:
                return
            old, socket = socket, await self._reconnect()
            self._sockets.add(socket)
            _spawn(self._tasks, self._retire(old))

    async def _reconnect(self) -> Socket:
        while True:
            await asyncio.sleep(RETRY_SECONDS[min(self._failures, len(RETRY_SECONDS) - 1)])
            self._failures += 1
            try:
                socket = await open_socket(self._client, self._app_token)
            except SlackFailure as failure:
                metrics.ERRORS.labels("socket").inc()
                log.warning("could not reconnect to Slack; trying again", extra={"code": failure.code})
            else:
                log.info("reconnected to Slack")
                return socket

    async def _retire(self, socket: Socket) -> None:
        if self._unacked:
            await asyncio.wait(self._unacked, timeout=ACK_SECONDS)
        await socket.close()

    async def _listen(self, socket: Socket, spent: asyncio.Event) -> None:
        try:
            await socket.ping()
            async for frame in socket:
                if frame.type is aiohttp.WSMsgType.PING:
                    await socket.pong(frame.data)
                elif frame.type is aiohttp.WSMsgType.PONG:
                    self._answering.add(socket)
                    self._failures = 0
                    self._ready.set()
                elif frame.type is aiohttp.WSMsgType.TEXT:
                    self._receive(socket, frame.data, spent)
        except (aiohttp.ClientError, OSError):
            pass
        finally:
            if not (spent.is_set() or self._stopping):
                metrics.ERRORS.labels("socket").inc()
                log.warning("lost the connection to Slack")
            self._sockets.discard(socket)
            self._answering.discard(socket)
            spent.set()

    def _receive(self, socket: Socket, text: str, spent: asyncio.Event) -> None:
        try:
            envelope = dict(json.loads(text))
        except (ValueError, TypeError):
            log.warning("Slack sent a frame that is not a JSON object")
            return
        if envelope.get("type") == "disconnect":  # a warning: this socket works until the next is open
            spent.set()
        elif "envelope_id" in envelope and not self._stopping:
            _spawn(self._unacked, self._answer(socket, envelope))

    async def _answer(self, socket: Socket, envelope: dict[str, Any]) -> None:
        response = await self._dispatcher.dispatch(
            AsyncBoltRequest(mode="socket_mode", body=envelope["payload"])
        )
        if response.status != 200:
            return
        ack = {"envelope_id": envelope["envelope_id"]}
        if response.body:
            is_json = response.first_headers().get("content-type", "").startswith("application/json")
            ack["payload"] = json.loads(response.body) if is_json else {"text": response.body}
        with suppress(aiohttp.ClientError, OSError):  # Slack sends it again
            await socket.send_json(ack)


def _spawn(tasks: set[asyncio.Task[None]], work: Coroutine[Any, Any, None]) -> None:
    def finished(task: asyncio.Task[None]) -> None:
        tasks.discard(task)
        if not task.cancelled() and (error := task.exception()):
            metrics.ERRORS.labels("socket").inc()
            log.error("could not handle a frame from Slack", exc_info=error)

    task = asyncio.create_task(work)
    tasks.add(task)
    task.add_done_callback(finished)


@asynccontextmanager
async def connected(
    client: AsyncWebClient, app_token: str, dispatcher: Dispatcher
) -> AsyncIterator[Connection]:
    connection = Connection(client, app_token, dispatcher)
    try:
        await connection.start()
        yield connection
    finally:
        await connection.stop()
