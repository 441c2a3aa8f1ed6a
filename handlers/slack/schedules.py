"""A run's heading, news for a schedule's owner, and whether that owner is still there."""

from slack_sdk.web.async_client import AsyncWebClient

from bot.channels.policy import is_dm
from bot.ports.failures import SlackFailure
from bot.ports.reading import SlackReader
from bot.ports.schedules import Heading, News, Standing
from handlers.slack import blocks
from handlers.slack.client import call, impatient
from handlers.slack.markup import nodes
from handlers.slack.membership import list_members
from handlers.slack.paging import MAX_LIST_PAGES, PAGE_SIZE
from handlers.slack.sanitize import without_urls

NOTIFICATION_CHARACTERS = 150

_SKIPPED = "was skipped, since {}. If it repeats, it goes on as soon as it can."
_NEWS: dict[News, str] = {
    "forgotten": "has ended, since its message, or something that I had read for it, was erased.",
    "edited": "has ended, since its message was edited.",
    "aged": "has ended, since it is older than the age limit there.",
    "removed": "was removed by an admin.",
    "owner left": "has ended, since you left that channel.",
    "bot left": "has ended, since I am no longer there.",
    "not allowed": _SKIPPED.format("I am not enabled to run it for you there now"),
    "cannot post": _SKIPPED.format("Slack did not let me post there"),
}


class WebApiSchedules:
    def __init__(self, client: AsyncWebClient, slack: SlackReader, command: str) -> None:
        self._client = client
        self._slack = slack
        self._command = command

    async def standing(self, channel: str, owner: str) -> Standing:
        person = await self._slack.person(owner, fresh=True)
        if person and person.is_deactivated:
            return "deactivated"
        both = {owner, self._slack.bot_user}
        try:
            members = (
                both
                if is_dm(channel)
                else await list_members(self._client, channel, MAX_LIST_PAGES, until=both)
            )
        except SlackFailure as failure:
            if failure.code == "channel_not_found":
                return "hidden"
            raise
        if members is None:
            raise SlackFailure("members_not_listed", lasting=True)
        if self._slack.bot_user not in members:
            return "bot left"
        if owner not in members:
            return "owner left"
        if person is None:
            raise SlackFailure("owner_unknown")
        return "present"

    async def post(self, heading: Heading) -> str:
        whose = f"Scheduled by <@{heading.owner}>"
        facts = [blocks.escape(heading.repeats), blocks.link(heading.asked_in, "Set up here")]
        if not heading.prompt:
            text = f"{whose}: I skipped the run of {blocks.when(heading.due)}, as I could not do it in time."
            shown = [blocks.section(text)]
        else:
            late = f". _Late: this was due {blocks.when(heading.due)}._" if heading.is_late else ""
            words = blocks.clip(without_urls(heading.prompt), NOTIFICATION_CHARACTERS)
            text = f"{whose}: {blocks.escape(words)}"
            shown = [blocks.section(whose + late), blocks.plain(heading.prompt)]
        footer = blocks.context(" · ".join(filter(None, facts))) | {"block_id": heading.key}
        # A 429 is not waited out here, since the prompt may be forgotten meanwhile.
        posted = await call(
            impatient(self._client).chat_postMessage(
                channel=heading.channel,
                text=text,
                blocks=[*shown, footer],
                unfurl_links=False,
                unfurl_media=False,
            )
        )
        return str(posted["ts"])

    async def find(self, channel: str, key: str, since: float) -> str | None:
        page = await call(
            self._client.conversations_history(channel=channel, oldest=f"{since:.6f}", limit=PAGE_SIZE)
        )
        ours = [each for each in nodes(page.get("messages")) if each.get("user") == self._slack.bot_user]
        found = (each for each in ours for block in nodes(each.get("blocks")) if block.get("block_id") == key)
        return next((str(each["ts"]) for each in found), None)

    async def tell(self, owner: str, news: News, channel: str, asked_in: str) -> None:
        place = "" if is_dm(channel) else f" in <#{channel}>"
        text = (
            f"Your {blocks.link(asked_in, 'schedule')}{place} {_NEWS[news]} "
            f"`{blocks.escape(self._command)} schedules` lists those that you have."
        )
        await call(
            self._client.chat_postMessage(channel=owner, text=text, unfurl_links=False, unfurl_media=False)
        )
