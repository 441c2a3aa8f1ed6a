"""`read_slack`: a channel's recent messages or a linked thread, word for word and a page at a time."""

from collections.abc import Mapping, Sequence
from typing import Any

from langchain_core.tools import tool
from langgraph.prebuilt import ToolRuntime
from pydantic import BaseModel, Field

from bot import permalinks
from bot.agent.lines import LINE_CHARACTERS, line_of, local_time
from bot.channel_access import ChannelRefused, Readable
from bot.memory import transcript
from bot.memory.excerpts import MAX_POSTS
from bot.memory.pages import CURSOR
from bot.permalinks import Permalink
from bot.ports.failures import SlackFailure
from bot.ports.reading import Post
from bot.tools.cards import cite_message
from bot.tools.links import find_links
from bot.tools.spec import ToolContext, ToolFailure, ToolSpec

TIMEOUT_SECONDS = 90  # it may have to wait out Slack's rate limit


class _Arguments(BaseModel):
    channel: str = Field("", description="Its name or id. Default: this one")
    link: str = Field("", description="A link to a Slack message, to read its thread")
    hours: float | None = Field(None, gt=0, le=24 * 366, description="How far back. Default: the latest few")
    cursor: str = Field("", description="From an earlier result, to read on")


def spec() -> ToolSpec:
    @tool(args_schema=_Arguments)
    async def read_slack(
        runtime: ToolRuntime[ToolContext],
        channel: str = "",
        link: str = "",
        hours: float | None = None,
        cursor: str = "",
    ) -> str:
        """Read a Slack channel's recent messages, or a linked thread, word for word."""
        target = permalinks.parse(link or channel)
        if link.strip() and target is None:
            raise ToolFailure("`link` is not a link to a Slack message. Those hold /archives/CHANNEL/p123….")
        if (cursor := cursor.strip()) and not CURSOR.fullmatch(cursor):
            raise ToolFailure(
                "`cursor` must be copied from an earlier result. Leave it out for the first page."
            )
        source = await source_named(runtime.context, target.channel if target else channel)
        reading = _Reading(runtime.context, source)
        try:
            return await (
                reading.thread(target, cursor) if target and target.ts else reading.channel(hours, cursor)
            )
        except SlackFailure as failure:
            raise ToolFailure(f"Slack did not let me read {source.label} ({failure.code}).") from None

    return ToolSpec(read_slack, timeout_seconds=TIMEOUT_SECONDS, describe=_title)


async def source_named(context: ToolContext, channel: str) -> Readable:
    try:
        return await context.reader.access.resolve(channel)
    except ChannelRefused as refusal:
        raise ToolFailure(str(refusal)) from None


def unchecked_threads(before: str, timezone: str) -> str:
    return f"Threads begun before {local_time(float(before), timezone)} were not checked for new replies."


def _title(call: Mapping[str, Any]) -> str:
    """It is shown before the rule is checked, so it names no channel."""
    if call.get("link"):
        return "Reading the linked messages"
    return "Reading a channel" if call.get("channel") else "Reading recent messages"


class _Reading:
    def __init__(self, context: ToolContext, source: Readable) -> None:
        self._context = context
        self._source = source
        self._channels = context.reader.channels

    async def channel(self, hours: float | None, cursor: str) -> str:
        page, skipped = await self._channels.page_of_channel(self._source.id, hours, cursor)
        posts, label, unshown = page.posts, self._source.label, dict(page.unshown_replies)
        entries = await self._entries(posts)
        for at, post in enumerate(posts):
            if replies := unshown.pop(post.thread, 0):
                entries[at] += f"\n[Not shown: {_count(replies)} in this thread. Its link gives them.]"
        period = f" in the last {hours:g} hours" if hours else ""
        heading = (
            f"{_count(len(posts))} from {label}{period}, oldest first. "
            f"{transcript.REPLY_MARK}marks a reply in a thread. My own replies are left out."
        )
        notes = {
            _skipped(skipped): skipped,
            "A message that ends in [cut] is given whole by its link.": any(
                len(post.text) > LINE_CHARACTERS for post in posts
            ),
            f'There are older messages: repeat the call with cursor="{page.older}".': page.older,
            f"Only the newest {MAX_POSTS:,} top-level messages of that time can be listed.": page.is_cut,
        }
        if page.unchecked_before and not page.older:
            notes[unchecked_threads(page.unchecked_before, self._context.timezone)] = True
        nothing = f"No {'more ' if cursor else ''}messages in {label}{period}."
        return _joined(heading if posts else nothing, entries, notes)

    async def thread(self, link: Permalink, cursor: str) -> str:
        pieces, outline = await self._channels.page_of_thread(link._replace(channel=self._source.id), cursor)
        entries = await self._entries([piece.post for piece in pieces])
        for at, piece in enumerate(pieces):
            labels = {
                f" (part {piece.number + 1} of {piece.of})": piece.of > 1,
                " (the linked message)": piece.post.ts == link.ts and outline.messages > 1,
            }
            entries[at] = entries[at].replace("\n", "".join(filter(labels.get, labels)) + "\n", 1)
        shown, label = len({piece.post.ts for piece in pieces}), self._source.label
        heading = f"A thread of {_count(outline.messages)} in {label}, oldest first. This page has {shown}."
        notes = {
            "The linked message is not there. It may have been deleted.": not outline.has_link,
            _skipped(outline.skipped): outline.skipped,
            f'There are earlier replies: repeat the call with cursor="{outline.earlier}".': outline.earlier,
            f'The thread goes on: repeat the call with cursor="{outline.later}".': outline.later,
            "The thread is too long; its middle cannot be read.": not outline.is_complete,
        }
        return _joined(heading if pieces else f"Nothing to show from {label}.", entries, notes)

    async def _entries(self, posts: Sequence[Post]) -> list[str]:
        context = self._context
        for post in posts:
            if not post.from_bot:  # as in this thread, a link that a person posted may be fetched
                context.links.update(find_links(post.text))
        if posts:
            cite_message(self._channels.link(posts[0]), float(posts[0].ts), context.timezone)
        names = await context.reader.names(map(line_of, posts))
        return [transcript.entry(post, names, context.timezone, self._channels.link(post)) for post in posts]


def _count(messages: int) -> str:
    return "1 message" if messages == 1 else f"{messages} messages"


def _skipped(messages: int) -> str:
    return f"Left out: {_count(messages)} (forgotten, edited just now, or mine and no longer usable)."


def _joined(heading: str, entries: Sequence[str], notes: Mapping[str, object]) -> str:
    """The notes come first, where a prompt that has to shorten the result keeps them."""
    return "\n\n".join([" ".join([heading, *(note for note, applies in notes.items() if applies)]), *entries])
