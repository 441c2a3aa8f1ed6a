"""Calls Slack's search, with the action token that came with the question."""

import re

from cachetools import TTLCache
from slack_sdk.web.async_client import AsyncWebClient

from bot import permalinks
from bot.ports.searching import Match, MatchPage
from handlers.slack.client import call, impatient
from handlers.slack.markup import Node, field_of, nodes

PAGE_SIZE = 20  # Slack's most
TOKEN_SECONDS = 3600  # Slack does not say how long one is good for


class WebApiSearch:
    """The tokens are credentials, so they stay in this process's memory."""

    def __init__(self, client: AsyncWebClient) -> None:
        self._client = impatient(client)
        self._tokens = TTLCache[tuple[str, str], str](maxsize=10_000, ttl=TOKEN_SECONDS)

    def keep_token(self, event: Node) -> None:
        if token := field_of(event, "action_token"):
            self._tokens[field_of(event, "channel"), field_of(event, "ts")] = token

    def is_open_to(self, channel: str, ts: str) -> bool:
        return (channel, ts) in self._tokens

    async def page(self, channel: str, ts: str, query: str, *, within: str, cursor: str) -> MatchPage:
        page = await call(
            self._client.assistant_search_context(
                query=f"{query} in:<#{within}>" if within else query,
                action_token=self._tokens.get((channel, ts)),
                content_types="messages",
                include_bots=True,
                limit=PAGE_SIZE,
                cursor=cursor or None,
            )
        )
        results = page.get("results")
        matches = map(_match, nodes(results.get("messages") if isinstance(results, dict) else None))
        return MatchPage(
            [match for match in matches if re.fullmatch(r"\d+\.\d+", match.ts)],
            field_of(page.get("response_metadata"), "next_cursor"),
        )


def _match(result: Node) -> Match:
    link = permalinks.parse(field_of(result, "permalink"))
    return Match(
        field_of(result, "channel_id"),
        field_of(result, "message_ts"),
        field_of(result, "thread_ts") or (link.thread if link else ""),
        field_of(result, "author_user_id"),
    )
