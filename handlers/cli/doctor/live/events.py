"""What arrives on the socket during a run. Only events about the run's own posts are acked."""

import asyncio
from contextlib import suppress
from typing import Any

from slack_sdk.socket_mode.async_client import AsyncBaseSocketModeClient
from slack_sdk.socket_mode.request import SocketModeRequest
from slack_sdk.socket_mode.response import SocketModeResponse

from handlers.cli.doctor.live.recorder import Record
from handlers.slack.markup import Node
from handlers.transport.socket_mode import Socket

POLL_SECONDS = 0.02


class Events:
    def __init__(self, socket: Socket, channel: str, record: Record) -> None:
        self.socket = socket
        self._channel = channel
        self._record = record
        self._requests: list[SocketModeRequest] = []
        self._withheld: SocketModeRequest | None = None  # our first, to see whether Slack sends it again
        socket.socket_mode_request_listeners.append(self._receive)

    @property
    def ours(self) -> list[Node]:
        return [event for event in map(_event, self._requests) if self._is_ours(event)]

    @property
    def foreign(self) -> int:
        """How many events, commands and clicks were left for the bot."""
        theirs = (each for each in self._requests if not self._is_ours(_event(each)))
        return len({each.payload.get("event_id") or each.envelope_id for each in theirs})

    @property
    def was_retried(self) -> bool:
        first = self._withheld
        return first is not None and any(
            each.payload.get("event_id") == first.payload.get("event_id")
            and (each.retry_attempt or 0) > (first.retry_attempt or 0)
            for each in self._requests
        )

    def about(self, subject: str) -> list[Node]:
        """The events about a message's ts or a file's id."""
        return [event for event in self.ours if subject in _subjects(event)]

    def _is_ours(self, event: Node) -> bool:
        if "file_id" in event:
            return event["file_id"] in self._record.files
        # By ts alone: what someone else posts in our thread stays theirs.
        return event.get("channel") == self._channel and bool(self._record.messages & _subjects(event))

    async def _receive(self, socket: AsyncBaseSocketModeClient, request: SocketModeRequest) -> None:
        self._requests.append(request)
        while not self._is_ours(_event(request)):  # an event can outrun the response that names its message
            if socket.closed:
                return
            await asyncio.sleep(POLL_SECONDS)
        if self._withheld is None:
            self._withheld = request
            return
        with suppress(ConnectionError):
            await socket.send_socket_mode_response(SocketModeResponse(request.envelope_id))


def _event(request: SocketModeRequest) -> Node:
    return part(request.payload, "event")


def part(node: Node, key: str) -> Node:
    """An object inside another. Slack may leave it out, or send an empty list."""
    value: Any = node.get(key)
    return value if isinstance(value, dict) else {}


def _subjects(event: Node) -> set[str]:
    inner = (part(event, key).get("ts") for key in ("message", "previous_message"))
    named = (event.get("ts"), event.get("deleted_ts"), event.get("file_id"), *inner)
    return {each for each in named if isinstance(each, str)}
