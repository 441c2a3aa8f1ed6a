"""The channel to try things in, from whatever a person types or pastes for it."""

import re
from collections.abc import Collection
from dataclasses import dataclass

from slack_sdk.web.async_client import AsyncWebClient

from bot.ports.failures import SlackFailure
from handlers.ids import is_id
from handlers.slack.client import call
from handlers.slack.markup import Node, nodes
from storage.errors import SetupError

# By the prefix of its scopes, what Slack calls each kind of conversation, and what we do.
_TYPES = {"channels": "public_channel", "groups": "private_channel"}
_KINDS = {"channels": "public channel", "groups": "private channel", "im": "DM", "mpim": "group DM"}
# Copy link, the browser's address, a deep link, and a mention.
_REFERENCE = re.compile(r"(?:/archives/|/client/[TE]\w+/|[?&](?:id|channel)=|<#)([CGD][A-Z0-9]+)\b")
_INVITE = "Type /invite @ and the bot's name in the channel, then try again."


@dataclass(frozen=True)
class Place:
    id: str
    family: str  # as in `channels:history`
    is_shared: bool | None = None  # with another organization; None if Slack did not say

    @property
    def kind(self) -> str:
        return _KINDS[self.family]


async def find_channel(client: AsyncWebClient, typed: str, scopes: Collection[str]) -> Place:
    """Raises SetupError, which repeats neither a name nor a link."""
    try:
        return await _find(client, typed.strip(), scopes)
    except SlackFailure as failure:
        raise SetupError(f"Slack did not describe that channel ({failure.code}). Try again.") from None


async def _find(client: AsyncWebClient, typed: str, scopes: Collection[str]) -> Place:
    if not typed.lstrip("#"):
        raise SetupError("--live takes a channel. A shell drops all after a #, so write the name without it.")
    if reference := _REFERENCE.search(typed):
        place = await _by_id(client, reference[1])
    elif "/" in typed:
        raise SetupError("That link names no channel. Right-click the channel, and choose Copy link.")
    elif is_id(typed, "CGD") and typed.isupper():
        place = await _by_id(client, typed) or await _by_name(client, typed, scopes)
    else:  # a name such as `dev2` could also be an id
        place = await _by_name(client, typed, scopes)
        place = place or (await _by_id(client, typed.upper()) if is_id(typed, "CGD") else None)
    if place:
        return place
    lacking = [f"{family}:read" for family in _TYPES if f"{family}:read" not in scopes]
    if lacking and not reference:
        raise SetupError(f"Finding a channel by name needs {' and '.join(lacking)}. Give its link instead.")
    raise SetupError(f"The bot is in no such channel. Check the spelling. {_INVITE}")


async def _by_id(client: AsyncWebClient, id: str) -> Place | None:
    try:
        info = (await call(client.conversations_info(channel=id))).get("channel") or {}
    except SlackFailure as failure:
        if failure.code == "missing_scope":
            return Place(id, {"C": "channels", "G": "groups", "D": "im"}[id[0]])
        if failure.code == "channel_not_found":
            return None
        raise
    if info.get("is_member") is False:
        raise SetupError(f"The bot is not in that channel. {_INVITE}")
    return _place({**info, "id": id})


async def _by_name(client: AsyncWebClient, typed: str, scopes: Collection[str]) -> Place | None:
    name, cursor = typed.lstrip("#").strip().casefold(), None
    if not (types := [kind for family, kind in _TYPES.items() if f"{family}:read" in scopes]):
        return None
    while True:
        page = await call(client.users_conversations(types=",".join(types), limit=999, cursor=cursor))
        for each in nodes(page.get("channels")):
            if str(each.get("name")).casefold() == name:
                return _place(each)
        if not (cursor := (page.get("response_metadata") or {}).get("next_cursor")):
            return None


def _place(info: Node) -> Place:
    if info.get("is_archived"):
        raise SetupError("That channel is archived. Choose another.")
    marks = {"im": "is_im", "mpim": "is_mpim", "groups": "is_private"}
    family = next((family for family, mark in marks.items() if info.get(mark)), "channels")
    return Place(info["id"], family, bool(info.get("is_ext_shared")))
