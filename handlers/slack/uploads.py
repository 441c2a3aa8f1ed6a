"""Sharing a file in a thread, step by step: `files_upload_v2` tells the id only once the file is shared."""

from collections.abc import Awaitable, Callable
from functools import partial

import aiohttp

from bot.ports.failures import SlackFailure
from bot.ports.writing import Address, Guard
from handlers.slack.markup import field_of, nodes
from handlers.slack.rate_limits import guarded
from handlers.slack.streaming.shared import SharedReplyState

_BEGIN, _COMPLETE, _LOOK_UP = "begin upload", "complete upload", "look up file"
_TIMEOUT = aiohttp.ClientTimeout(total=60)


async def upload(
    shared: SharedReplyState,
    to: Address,
    name: str,
    data: bytes,
    on_created: Callable[[str], Awaitable[None]],
    guard: Guard,
) -> str:
    client = shared.client
    begin = partial(client.files_getUploadURLExternal, filename=name, length=len(data))
    place = await shared.limits.call_patiently(_BEGIN, guarded(guard, begin))
    file_id = str(place["file_id"])
    await on_created(file_id)
    await guard()
    assert client.session
    try:
        async with client.session.post(
            place["upload_url"], data=data, proxy=client.proxy, ssl=client.ssl or True, timeout=_TIMEOUT
        ) as response:
            if response.status != 200:
                raise SlackFailure(f"http_{response.status}")
    except (aiohttp.ClientError, OSError) as error:
        raise SlackFailure("timeout" if isinstance(error, TimeoutError) else "network") from None
    complete = partial(
        client.files_completeUploadExternal,
        files=[{"id": file_id, "title": name}],
        channel_id=to.channel,
        thread_ts=to.thread,
    )
    await shared.limits.call_patiently(_COMPLETE, guarded(guard, complete))
    return file_id


async def message_of(shared: SharedReplyState, channel: str, file_id: str) -> str:
    try:
        body = await shared.limits.call(_LOOK_UP, partial(shared.client.files_info, file=file_id))
    except SlackFailure as failure:
        if not failure.lasting:
            raise
        return ""
    shares = body.get("file", {}).get("shares") or {}
    here = (share for kind in ("public", "private") for share in nodes(shares.get(kind, {}).get(channel)))
    return min((field_of(share, "ts") for share in here), default="")  # any later one is a person's
