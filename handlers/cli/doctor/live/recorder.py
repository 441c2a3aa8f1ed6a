"""A Web API client that notes what it makes and what Slack refuses, whichever code calls it.

The bot's own code works around a refusal without a word, and a check must know that it had to.
"""

import asyncio
import re
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from slack_sdk.web.async_client import AsyncWebClient
from slack_sdk.web.async_slack_response import AsyncSlackResponse

from bot.ports.failures import SlackFailure
from handlers.slack.client import call

_POSTING = ("chat.postMessage", "chat.startStream")
_SHARING = "files.completeUploadExternal"
_MAKING = (*_POSTING, _SHARING, "files.getUploadURLExternal")


class Call(NamedTuple):
    method: str
    error: str  # empty after a success


@dataclass
class Record:
    calls: list[Call] = field(default_factory=list)
    messages: set[str] = field(default_factory=set)  # the ts of each that this run has posted
    files: set[str] = field(default_factory=set)
    removed: set[str] = field(default_factory=set)  # of both
    unseen_shares: int = 0  # Slack posts a file's message later, and does not say which it is
    in_doubt: bool = False  # a call that posts got no clear answer
    lacking: str = "a scope"  # what the latest `missing_scope` asked for
    in_flight: set[asyncio.Task[AsyncSlackResponse]] = field(default_factory=set)


class RecordingClient(AsyncWebClient):
    def __init__(self, client: AsyncWebClient, record: Record, *, without: Collection[str] = ()) -> None:
        """Like `client`, as in a workspace that lacks the methods in `without`."""
        vars(self).update(vars(client))
        self._record = record
        self._without = without

    async def api_call(self, api_method: str, **arguments: Any) -> AsyncSlackResponse:
        if api_method in self._without:
            raise SlackFailure("feature_disabled", lasting=True)
        if api_method not in _MAKING:
            return await self._recorded(api_method, arguments)
        # After Ctrl-C the call goes on, since only its response says what must be removed.
        task = asyncio.create_task(self._recorded(api_method, arguments))
        self._record.in_flight.add(task)
        task.add_done_callback(self._landed)
        await asyncio.wait([task])
        return task.result()

    def _landed(self, task: asyncio.Task[AsyncSlackResponse]) -> None:
        self._record.in_flight.discard(task)
        if not task.cancelled():
            task.exception()  # or, if nobody waits any more, asyncio prints it with Slack's response

    async def _recorded(self, method: str, arguments: dict[str, Any]) -> AsyncSlackResponse:
        record = self._record
        request = asyncio.ensure_future(super().api_call(method, **arguments))
        try:
            body = await call(request)
        except SlackFailure as failure:
            record.calls.append(Call(method, failure.code))
            is_clear = failure.lasting or failure.code == "ratelimited"
            record.in_doubt |= method in (*_POSTING, _SHARING) and not is_clear
            record.unseen_shares += method == _SHARING and not is_clear
            if failure.code == "missing_scope":
                record.lacking = _needed(request.exception())
            return request.result()  # raises the SDK's own error, which the caller expects
        record.calls.append(Call(method, ""))
        if method in _POSTING and isinstance(ts := body.get("ts"), str):
            record.messages.add(ts)
        elif method in _MAKING and isinstance(file := body.get("file_id"), str):
            record.files.add(file)
        elif method == _SHARING:
            record.unseen_shares += 1
        elif method in ("chat.delete", "files.delete"):
            sent = arguments.get("params") or arguments["json"]
            record.removed.add(sent.get("ts") or sent["file"])
        return request.result()


def _needed(error: BaseException | None) -> str:
    needed = str(getattr(error, "response", {}).get("needed"))
    return needed if re.fullmatch(r"[a-z_.]+:[a-z_.:,]+", needed) else "a scope"
