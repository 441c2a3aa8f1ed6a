"""What the asker in a DM has on screen. It is an address and no content, so no read is recorded."""

import asyncio

from bot.agent.scene import OnScreen
from bot.channel_access import ChannelAccess, ChannelRefused
from bot.channels.policy import is_dm
from bot.ports.reading import SlackReader
from storage.store import Store
from storage.tables import inbox, screens

NAMING_SECONDS = 2  # an answer is not held up longer. The tools still find the channel.


async def look_at_screen(
    store: Store, slack: SlackReader, job: inbox.Job, access: ChannelAccess
) -> OnScreen | None:
    """Makes "this channel" mean that one. Returns it only if the rule lets the asker read it."""
    screen = await store.read(screens.find, job.channel, job.ts) if is_dm(job.channel) else None
    if screen is None:
        return None
    access.on_screen = screen.channel
    try:
        async with asyncio.timeout(NAMING_SECONDS):
            channel = await access.resolve()
    except (ChannelRefused, TimeoutError):
        return None
    return OnScreen(channel.label, slack.link(channel.id, screen.ts, "") if screen.ts else "")
