"""What did it read? Links to what stands behind an answer, a page at a time."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import groupby

from slack_bolt.async_app import AsyncAck, AsyncApp
from slack_sdk.web.async_client import AsyncWebClient

from bot.memory.reader import Reader
from bot.memory.sources import Cited, NoSources, Role
from bot.permissions import Permissions
from bot.ports.reading import is_person
from handlers.listeners.interaction import Interaction, Interactions, Json, Refusal
from handlers.listeners.refusals import require
from handlers.listeners.wording import counted
from handlers.slack import blocks
from handlers.slack.access import readable_by
from handlers.slack.blocks import Block
from handlers.slack.reader import WebApiReader

PAGE_SIZE = 20
LINES_PER_SECTION = 8  # a line with its link and its time takes up to about 330 characters

NOT_MINE = "That message is not mine. Use *What did it read?* on one of my answers."
NO_SOURCES: dict[NoSources, str] = {
    "unknown": "I have no record of that message as an answer to a question, so I cannot say what it read.",
    "notice": "That is a notice of mine and not an answer, so there is nothing to list.",
    "unfinished": "I am still writing that answer. Please try again when it is finished.",
    "erased": "That answer was erased from my memory, so I no longer list what it read.",
    "unchecked": "Slack did not let me check this conversation for deletions just now. Please try again.",
}
TRIMMED = "That answer has been trimmed from my memory. I kept only the ids of what it could read."
CLOSED = "It also read something from a conversation that I cannot confirm you may read, which I left out."
CAVEAT = (
    "This is what I had read in this conversation by then, so the answer may not have used it all. "
    "What I have forgotten is left out, and so is what tools fetched from outside Slack."
)
HEADINGS: dict[Role, str] = {
    "question": "The question",
    "file": "Files in these messages",
    "note": "Notes taken from these messages",
    "post": "Other posts in the thread",
    "other thread": "From other threads",
    "other channel": "From other channels",
    "conversation": "Earlier in the conversation",
}


@dataclass(frozen=True)
class ShowSources:
    client: AsyncWebClient
    slack: WebApiReader
    reader: Reader
    permissions: Permissions

    def register(self, app: AsyncApp, interactions: Interactions) -> None:
        async def pressed(ack: AsyncAck, body: Json) -> None:
            interaction, message = interactions.of(body), body["message"]
            is_ours = message.get("user") == self.slack.bot_user
            interaction.later(partial(self._show, interaction, message["ts"], is_ours=is_ours))
            await ack()

        async def paged(ack: AsyncAck, body: Json, action: Json) -> None:
            page, channel, ts = action["value"].split()
            interaction = replace(interactions.of(body), channel=channel, page=int(page))
            interaction.later(partial(self._show, interaction, ts, is_ours=True))
            await ack()

        app.shortcut("show_sources")(pressed)
        app.action("previous_sources")(paged)
        app.action("next_sources")(paged)

    async def _show(self, interaction: Interaction, ts: str, *, is_ours: bool) -> None:
        user, channel = interaction.user, interaction.channel
        await require(self.permissions, interaction, "read_memory", command="", bot_user=self.slack.bot_user)
        found = await self.reader.sources(channel, ts)
        if isinstance(found, str):
            raise Refusal(NOT_MINE if found == "unknown" and not is_ours else NO_SOURCES[found])
        elsewhere = {each.channel for each in found.cited} - {channel}
        closed = elsewhere - await readable_by(self.client, self.slack, user, elsewhere)
        cited = [each for each in found.cited if each.channel not in closed]

        last = max(len(cited) - 1, 0) // PAGE_SIZE
        page = min(interaction.page or 0, last)
        buttons = [
            blocks.button(label, f"{label.lower()}_sources", f"{number} {channel} {ts}")
            for label, number in (("Previous", page - 1), ("Next", page + 1))
            if 0 <= number <= last
        ]
        heading = f"*What this answer could read:* {counted(len(cited), 'source')}"
        heading += f", page {page + 1} of {last + 1}" if last else ""
        await interaction.tell(
            f"{TRIMMED}\n{heading}" if found.is_trimmed else heading,
            *self._sections(cited, page * PAGE_SIZE),
            *([blocks.actions(*buttons)] if buttons else []),
            blocks.context(f"{CLOSED} {CAVEAT}" if closed else CAVEAT),
            replace=interaction.page is not None,
        )

    def _sections(self, cited: Sequence[Cited], start: int) -> list[Block]:
        totals, sections = Counter(each.role for each in cited), []
        for role, group in groupby(cited[start : start + PAGE_SIZE], key=lambda each: each.role):
            total = f" ({totals[role]:,})" if totals[role] > 1 else ""
            lines = [f"*{HEADINGS[role]}*{total}", *map(self._line, group)]
            sections += [
                blocks.section("\n".join(lines[at : at + LINES_PER_SECTION]))
                for at in range(0, len(lines), LINES_PER_SECTION)
            ]
        return sections

    def _line(self, cited: Cited) -> str:
        author = f"<@{cited.author}>" if is_person(cited.author) else "An app"
        if cited.is_answer:
            author = f"<@{self.slack.bot_user}> to {author}"
        link = blocks.link(self.slack.link(cited.channel, cited.ts, cited.root), "Open")
        return f"{author} · {blocks.when(float(cited.ts))} · {link}"
