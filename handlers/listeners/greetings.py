"""First contact: the hello in a new channel, and suggested prompts in a DM."""

import logging
from contextlib import suppress

from cachetools import TTLCache
from slack_bolt.async_app import AsyncApp

from bot.channels.policy import policy_of
from bot.ports import SlackFailure
from bot.turns.intake import is_allowed
from bot.turns.notices import CHANNEL_NOT_ALLOWED
from handlers.listeners.interaction import Json
from handlers.listeners.services import Desk
from handlers.listeners.wording import limits
from handlers.slack.client import call

MAX_PROMPTS = 4
RETRY_SECONDS = 600  # Slack's last quick retry comes after about six minutes

# Each with the tool that it needs.
_PROMPTS = (
    ("", "What can you do?", "What can you do, and which tools do you have?"),
    ("search_knowledge_base", "Search our documents", "What do our documents say about time off?"),
    ("remember", "Keep a note", "Remember that I prefer short answers."),
    ("calculate", "Work something out", "What is 18% of 2,450?"),
    ("get_weather", "Check the weather", "What is the weather in Lisbon?"),
)

log = logging.getLogger(__name__)


def register(app: AsyncApp, desk: Desk) -> None:
    greeted = TTLCache[str, bool](maxsize=1000, ttl=RETRY_SECONDS)

    async def joined(event: Json, body: Json) -> None:
        if event["user"] == desk.directory.bot_user and body["event_id"] not in greeted:
            greeted[body["event_id"]] = True
            desk.after_ack(_say_hello(desk, event["channel"]))

    app.event("member_joined_channel")(joined)


async def _say_hello(desk: Desk, channel: str) -> None:
    policy = await desk.store.read(policy_of, channel, desk.settings)
    text = (
        f"Hello! Mention <@{desk.directory.bot_user}> to ask me something.\n"
        f"• *What I store:* questions to me and my answers ({limits(policy)}), and notes that you ask for. "
        "I read other messages only when a question needs them.\n"
        "• *To make me forget a message:* delete it, or choose *Forget this message* in its ⋮ menu.\n"
        f"• `{desk.settings.command} help` shows how to see, export and erase what I hold."
    )
    try:
        allowed = is_allowed(channel, desk.settings)
        await call(
            desk.client.chat_postMessage(channel=channel, text=text if allowed else CHANNEL_NOT_ALLOWED)
        )
    except SlackFailure as failure:
        log.warning("could not say hello", extra={"channel": channel, "code": failure.code})


async def suggest_prompts(desk: Desk, channel: str) -> None:
    """Replaces the manifest's with ones that fit the tools on offer."""
    tools = {"", *desk.toolbox.for_channel(channel)}
    prompts = [{"title": title, "message": message} for tool, title, message in _PROMPTS if tool in tools]
    with suppress(SlackFailure):  # as in a workspace without agent features
        await call(
            desk.client.assistant_threads_setSuggestedPrompts(
                channel_id=channel, prompts=prompts[:MAX_PROMPTS]
            )
        )
