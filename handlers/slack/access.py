"""Which channels a person may read in Slack."""

from collections.abc import Collection

from slack_sdk.web.async_client import AsyncWebClient

from bot.channels.policy import is_dm
from bot.ports.failures import SlackFailure
from handlers.slack.client import call
from handlers.slack.reader import WebApiReader


async def readable_by(
    client: AsyncWebClient, slack: WebApiReader, user: str, channels: Collection[str]
) -> set[str]:
    """Those that they are in, and for a full member the public ones. Raises SlackFailure if Slack is down."""
    person = await slack.person(user) if channels else None
    if not channels or (person and person.is_bot):  # an app is told nothing in private
        return set()
    try:
        joined = set(channels) & (await slack.channels_of(user)).keys()
    except SlackFailure as failure:
        if not failure.lasting:
            raise
        # Slack may refuse to list the channels of someone from another organization.
        joined = {channel for channel in channels if await slack.is_member(channel, user)}
    rest = {channel for channel in channels if channel not in joined and not is_dm(channel)}
    if person is None or not person.sees_public_channels:
        return joined
    return joined | {channel for channel in rest if await _is_public(client, channel)}


async def _is_public(client: AsyncWebClient, channel: str) -> bool:
    try:
        info = (await call(client.conversations_info(channel=channel))).get("channel") or {}
    except SlackFailure as failure:
        if not failure.lasting:
            raise
        return False
    return info.get("is_private") is False and not (info.get("is_im") or info.get("is_mpim"))
