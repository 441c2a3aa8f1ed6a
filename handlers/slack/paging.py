"""Slack's lists, a page at a time."""

from collections.abc import AsyncIterator, Awaitable, Callable
from typing import Any

from slack_sdk.web.async_slack_response import AsyncSlackResponse

from handlers.slack.client import call
from handlers.slack.markup import Node

PAGE_SIZE = 999
MAX_LIST_PAGES = 200  # for lists of members or channels


def has_more(page: Node) -> bool:
    return bool(page.get("has_more") or _cursor(page))


async def pages(
    method: Callable[..., Awaitable[AsyncSlackResponse]], most: int, **arguments: Any
) -> AsyncIterator[Node]:
    arguments.setdefault("limit", PAGE_SIZE)
    cursor = None
    for _ in range(most):
        page = await call(method(cursor=cursor, **arguments))
        yield page
        if not (cursor := _cursor(page)):
            return


def _cursor(page: Node) -> str | None:
    return (page.get("response_metadata") or {}).get("next_cursor") or None
