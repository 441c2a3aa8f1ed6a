"""`search_slack`: finds messages in the channels that may be read from here. Only their links are stored."""

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import replace

from langchain_core.tools import tool
from langgraph.prebuilt import ToolRuntime
from pydantic import BaseModel, Field

from bot.agent.lines import clip, line_of, local_time
from bot.channel_access import Readable
from bot.memory import transcript
from bot.memory.history_scan import Coverage
from bot.memory.keywords import MAX_QUERY_CHARACTERS, keywords
from bot.memory.passage import passage
from bot.memory.slack_search import Found
from bot.tools.cards import cite_message
from bot.tools.links import find_links
from bot.tools.read_slack import source_named
from bot.tools.spec import ToolContext, ToolFailure, ToolSpec
from bot.tools.unstored import show_without_storing

HIT_CHARACTERS = 600
ENTRY_CHARACTERS = 950  # with its link, its names and its files
CITED = 3
NAMED = 8  # channels in one sentence
TIMEOUT_SECONDS = 90

NOT_KEPT = "The text of search results is not kept. `read_slack` opens these links, if you need it again:"
NO_MATCH = "No message matches. Try once more with fewer or other words, in the messages' language."


class _Arguments(BaseModel):
    query: str = Field(description="A few words that the message would contain")
    channel: str = Field("", description='One name or id, or "this channel". Leave it out to search all')


def spec() -> ToolSpec:
    @tool(args_schema=_Arguments)
    async def search_slack(query: str, runtime: ToolRuntime[ToolContext], channel: str = "") -> str:
        """Search what people and apps have posted in Slack, threads included, and your own old answers."""
        context, query = runtime.context, " ".join(query.split())
        if len(query) > MAX_QUERY_CHARACTERS or not keywords(query):
            raise ToolFailure(f"`query` must be a few words, of up to {MAX_QUERY_CHARACTERS} characters.")
        within = await source_named(context, channel) if channel.strip() else None
        found = await context.reader.search.find(query, within)
        if not (found.searched or found.scanned):
            raise ToolFailure(
                "Slack did not let me search just now. That does not mean that nothing matches."
            )
        extent = _extent(found, context.timezone, is_everywhere=within is None)
        if not found.hits:
            show_without_storing(f"{NO_MATCH} {extent}")
            return "The search found nothing."

        links = [context.reader.channels.link(post) for post in found.hits]
        for post, link in zip(found.hits[:CITED], links, strict=False):
            cite_message(link, float(post.ts), context.timezone)
        context.links.update(*(find_links(post.text) for post in found.hits if not post.from_bot))
        names = dict(await context.reader.names(map(line_of, found.hits)))
        entries = await asyncio.to_thread(_entries, found, links, keywords(query), names, context.timezone)
        heading = (
            f"Matches: {len(entries)}, best first. {transcript.REPLY_MARK}marks a reply in a thread. "
            f"`read_slack` opens a link with its thread. Link to those that you use. {extent}"
        )
        show_without_storing("\n\n".join([heading, *entries]))
        return "\n".join([NOT_KEPT, *links])

    return ToolSpec(search_slack, timeout_seconds=TIMEOUT_SECONDS, title="Searching Slack")


def _entries(
    found: Found, links: Sequence[str], terms: Sequence[str], names: Mapping[str, str], timezone: str
) -> list[str]:
    entries = []
    for post, link in zip(found.hits, links, strict=True):
        shortened = replace(post, text=passage(post.text, terms, HIT_CHARACTERS))
        entry = transcript.entry(shortened, names, timezone, f"in {found.labels[post.channel]} {link}")
        entries.append(clip(entry, ENTRY_CHARACTERS))
    return entries


def _extent(found: Found, timezone: str, *, is_everywhere: bool) -> str:
    """Sentences on how far the search got."""
    scanned = "; ".join(_covered(place, coverage, timezone) for place, coverage in found.scanned.items())
    is_only_here = is_everywhere and len(found.labels) == 1  # by the rule, or since Slack did not answer
    is_partial = is_only_here or found.missed or any(any(coverage) for coverage in found.scanned.values())
    sentences = {
        f"Slack's search gave its best matches in {_listed(found.searched)}.": found.searched,
        f"History was scanned in: {scanned}.": scanned,
        "No other channel could be searched from here just now.": is_only_here,
        f"Not searched: {_listed(found.missed)}. `channel` searches one of them.": found.missed,
        f"Matches that Slack then failed to show: {found.unfetched}.": found.unfetched,
        "More messages match; narrow the query to see others.": found.has_more,
        "If you find no answer, tell the person how far the search got.": is_partial,
    }
    return " ".join(sentence for sentence, applies in sentences.items() if applies)


def _covered(place: Readable, coverage: Coverage, timezone: str) -> str:
    since = (
        f"back to {local_time(float(coverage.since), timezone)}" if coverage.since else "back to its start"
    )
    threads = f"{coverage.unread_threads} thread{'s' * (coverage.unread_threads > 1)}"
    return f"{place.label} {since}{f', except the replies in {threads}' if coverage.unread_threads else ''}"


def _listed(places: Sequence[Readable]) -> str:
    more = f" and {len(places) - NAMED} more channels" if len(places) > NAMED else ""
    return ", ".join(place.label for place in places[:NAMED]) + more
