"""Getting envelopes to the app, over Socket Mode or signed HTTP, with Slack's retries."""

import asyncio
import contextlib
import hmac
import itertools
import json
import time
from collections.abc import Callable, Coroutine, Sequence
from dataclasses import dataclass, field
from urllib.parse import urlencode

import aiohttp
from aiohttp import web

from playground.slack.text import Json
from playground.slack.workspace import Workspace


@dataclass(eq=False)
class Envelope:
    id: str
    type: str  # events_api, interactive or slash_commands
    payload: Json
    retry_attempt: int = 0
    retry_reason: str = ""
    attempts: int = 0
    acked: bool = False
    response: Json | None = None  # the payload that the app sent with its ack
    sent_at: float = 0.0  # of the latest attempt, on the monotonic clock
    ack_latency: float | None = None
    on_settled: Callable[["Envelope"], None] | None = field(default=None, repr=False)
    settled: asyncio.Event = field(default_factory=asyncio.Event, repr=False)  # acked or given up
    attempt_over: asyncio.Event = field(default_factory=asyncio.Event, repr=False)

    @property
    def event(self) -> Json:
        return dict(self.payload.get("event", {}))


@dataclass(eq=False)
class Connection:
    socket: web.WebSocketResponse
    transport: asyncio.Transport
    unacked: dict[str, Envelope] = field(default_factory=dict)
    stranded: bool = False  # nothing passes either way, and Slack does not know


class Delivery(Workspace):
    def __init__(self, manifest: Json) -> None:
        super().__init__(manifest)
        self.request_url: str | None = None  # set it for HTTP mode
        self.ack_seconds = 3.0
        self.retry_delays: Sequence[float] = (0, 0.2, 1)
        self.wait_seconds = 20.0  # how long an action waits for its acks
        self.answer_pings = True
        self.accept_sockets = True  # False acts like a firewall that blocks WebSockets
        self.connections: list[Connection] = []
        self.envelopes: list[Envelope] = []
        self.held: list[Envelope] = []
        self._connected = asyncio.Event()
        self._turn = itertools.count()
        self._carriers: set[asyncio.Task[None]] = set()
        self._http: aiohttp.ClientSession | None = None

    @property
    def ack_latencies(self) -> list[float]:
        return [e.ack_latency for e in self.envelopes if e.ack_latency is not None]

    def wrap(self, event: Json) -> Envelope:
        place = self.channels.get(str(event.get("channel")))
        install = {
            "enterprise_id": None,
            "team_id": self.team_id,
            "user_id": self.bot_user,
            "is_bot": True,
            "is_enterprise_install": False,
        }
        team = event.get("user_team", self.team_id)
        payload = {
            "type": "event_callback",
            "token": "local",
            "team_id": team,
            "api_app_id": self.app_id,
            "event": event,
            "event_id": self.new_id("Ev"),
            "event_time": int(self.now()),
            "authorizations": [install],
            "is_ext_shared_channel": team != self.team_id,
            "event_context": f"1-{event.get('type')}-{self.team_id}-{place.id if place else ''}",
        }
        return Envelope(self.new_id("env"), "events_api", payload)

    def dispatch(self, envelopes: Sequence[Envelope]) -> None:
        for envelope in envelopes:
            self.envelopes.append(envelope)
            self.in_background(self._carry(envelope))

    def in_background(self, work: Coroutine[None, None, None]) -> None:
        """`settled` waits for it."""
        carrier = asyncio.create_task(work)
        self._carriers.add(carrier)
        carrier.add_done_callback(self._carriers.discard)

    async def emit(self, envelopes: Sequence[Envelope], wait: bool = True, deliver: bool = True) -> None:
        if deliver:
            self.dispatch(envelopes)
        else:
            self.held += envelopes
        self.changed()
        if not (wait and deliver):
            return
        for envelope in envelopes:
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(self.wait_seconds):
                    await envelope.settled.wait()
            if not envelope.acked:
                kind = envelope.event.get("type", envelope.type)
                raise TimeoutError(f"The app did not ack {kind} in {envelope.attempts} attempts")

    async def deliver(self, envelope: Envelope, *, wait: bool = True) -> Envelope:
        """Send one of the `held` envelopes."""
        self.held.remove(envelope)
        await self.emit([envelope], wait)
        return envelope

    async def redeliver(self, envelope: Envelope, *, wait: bool = True) -> Envelope:
        """Send the same payload again, as when an ack was lost."""
        again = Envelope(
            self.new_id("env"), envelope.type, envelope.payload, envelope.retry_attempt + 1, "timeout"
        )
        await self.emit([again], wait)
        return again

    async def settled(self) -> None:
        """Wait until every envelope is acked or given up, including those for the bot's own posts."""
        await self.until(lambda: not self._carriers, self.wait_seconds)

    async def drop_connections(self, reason: str | None = None) -> None:
        """Cut every socket; with a reason such as `refresh_requested`, ask the app to reconnect instead."""
        for connection in tuple(self.connections):
            if reason:
                await connection.socket.send_json({"type": "disconnect", "reason": reason})
            else:
                connection.transport.abort()
                self._lose(connection)

    def strand_connections(self) -> None:
        """As when a router forgets them. Until they are dropped, they count and take a share of events."""
        for connection in self.connections:
            connection.stranded = True

    async def _carry(self, envelope: Envelope) -> None:
        delays = list(self.retry_delays) if envelope.type == "events_api" else []
        while not envelope.acked:
            if not await (self._post(envelope) if self.request_url else self._push(envelope)):
                break
            if envelope.acked or not delays:
                break
            await asyncio.sleep(delays.pop(0))
            envelope.retry_attempt += not envelope.acked
        self._settle(envelope)

    def _settle(self, envelope: Envelope) -> None:
        if not envelope.settled.is_set():
            envelope.settled.set()
            if envelope.on_settled:
                envelope.on_settled(envelope)
        self.changed()

    def _acked(self, envelope: Envelope, response: Json | None) -> None:
        if not envelope.acked:
            envelope.acked, envelope.response = True, response
            envelope.ack_latency = time.monotonic() - envelope.sent_at
            envelope.attempt_over.set()
            self._settle(envelope)

    async def _push(self, envelope: Envelope) -> bool:
        """One attempt on a socket. Returns whether another may follow."""
        is_event = envelope.type == "events_api"
        while not self.connections:
            if not is_event:
                return False
            # An event raised while no socket is open misses its first attempt, so it arrives as a retry.
            envelope.retry_attempt, envelope.retry_reason = max(1, envelope.retry_attempt), "timeout"
            await self._connected.wait()
        connection = self.connections[next(self._turn) % len(self.connections)]
        frame = {
            "envelope_id": envelope.id,
            "type": envelope.type,
            "payload": envelope.payload,
            "accepts_response_payload": envelope.type == "slash_commands"
            or envelope.payload.get("type") == "view_submission",
        }
        if is_event:
            frame |= {"retry_attempt": envelope.retry_attempt, "retry_reason": envelope.retry_reason}
        connection.unacked[envelope.id] = envelope
        envelope.attempt_over.clear()
        envelope.attempts += 1
        envelope.sent_at = time.monotonic()
        with contextlib.suppress(TimeoutError, ConnectionError):
            async with asyncio.timeout(self.ack_seconds):
                if not connection.stranded:
                    await connection.socket.send_json(frame)
                await envelope.attempt_over.wait()
        if not envelope.acked:
            envelope.retry_reason = "timeout"
        return True

    async def _post(self, envelope: Envelope) -> bool:
        """One attempt by HTTP. Returns whether another may follow."""
        self._http = self._http or aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0))
        body, content_type = json.dumps(envelope.payload), "application/json"
        if envelope.type != "events_api":
            body = urlencode({"payload": body} if envelope.type == "interactive" else envelope.payload)
            content_type = "application/x-www-form-urlencoded"
        headers = {"content-type": content_type, **self.signature(body)}
        if envelope.retry_attempt:
            headers["x-slack-retry-num"] = str(envelope.retry_attempt)
            headers["x-slack-retry-reason"] = envelope.retry_reason
        envelope.attempts += 1
        envelope.sent_at = time.monotonic()
        try:
            async with (
                asyncio.timeout(self.ack_seconds),
                self._http.post(str(self.request_url), data=body, headers=headers) as response,
            ):
                text = await response.text()
        except (TimeoutError, aiohttp.ClientError) as error:
            envelope.retry_reason = "http_timeout" if isinstance(error, TimeoutError) else "connection_failed"
            return True
        if response.status >= 300:
            envelope.retry_reason = "http_error"
            return response.headers.get("x-slack-no-retry") != "1"
        is_json = response.content_type == "application/json"
        self._acked(envelope, (json.loads(text) if is_json else {"text": text}) if text else None)
        return False

    def signature(self, body: str, timestamp: int | None = None) -> dict[str, str]:
        """The headers that sign an HTTP request."""
        stamp = str(int(self.now()) if timestamp is None else timestamp)
        digest = hmac.new(self.signing_secret.encode(), f"v0:{stamp}:{body}".encode(), "sha256")
        return {"x-slack-request-timestamp": stamp, "x-slack-signature": f"v0={digest.hexdigest()}"}

    async def _serve_socket(self, request: web.Request) -> web.StreamResponse:
        if not self.accept_sockets:
            raise web.HTTPForbidden
        transport = request.transport
        if transport is None or len(self.connections) >= 10:
            return web.Response(status=429, text="too_many_websockets")
        socket = web.WebSocketResponse(autoping=False, compress=False)
        connection = Connection(socket, transport)
        try:
            await socket.prepare(request)
            self.connections.append(connection)
            await socket.send_json(self._hello())
            self._connected.set()
            self.changed()
            async for frame in socket:
                if connection.stranded:
                    continue
                if frame.type is aiohttp.WSMsgType.PING and self.answer_pings:
                    await socket.pong(frame.data)
                elif frame.type is aiohttp.WSMsgType.TEXT:
                    ack = frame.json()
                    if envelope := connection.unacked.pop(ack.get("envelope_id"), None):
                        self._acked(envelope, ack.get("payload"))
        except ConnectionError:
            pass
        finally:
            if not connection.stranded:
                self._lose(connection)
        return socket

    def _hello(self) -> Json:
        """Only the new socket is told the count, which includes itself and any that it is to replace."""
        return {
            "type": "hello",
            "num_connections": len(self.connections),
            "debug_info": {"host": "local", "build_number": 1, "approximate_connection_time": 18060},
            "connection_info": {"app_id": self.app_id},
        }

    def _lose(self, connection: Connection) -> None:
        if connection in self.connections:
            self.connections.remove(connection)
            if not self.connections:
                self._connected.clear()
            for envelope in connection.unacked.values():
                envelope.attempt_over.set()
            self.changed()

    async def _stop_delivering(self) -> None:
        await self.drop_connections()
        for carrier in self._carriers:
            carrier.cancel()
        await asyncio.gather(*self._carriers, return_exceptions=True)
        if self._http:
            await self._http.close()
