"""Posting a chart in a thread, or its table if it cannot be drawn."""

from functools import partial
from typing import Any
from uuid import uuid4

from bot.ports.charts import Chart, ShownChart
from bot.ports.failures import RateLimited, SlackFailure
from bot.ports.writing import Address, Guard, OnPosted
from handlers.slack.blocks import Block, clip, escape
from handlers.slack.chart_blocks import DoesNotFit, as_chart, as_table
from handlers.slack.client import call
from handlers.slack.markup import nodes
from handlers.slack.rate_limits import guarded, post_in
from handlers.slack.sanitize import defuse_line, without_urls
from handlers.slack.streaming.shared import SharedReplyState

_NOTIFICATION_LENGTH = 200


async def post_chart(
    shared: SharedReplyState, to: Address, chart: Chart, on_posted: OnPosted, guard: Guard
) -> ShownChart:
    notification = escape(defuse_line(clip(without_urls(chart.title), _NOTIFICATION_LENGTH)))

    async def post(blocks: list[Block]) -> str:
        response = await _post(shared, to, notification, blocks, guard)
        shared.posted.append((to.channel, response["ts"]))
        await on_posted(response["ts"])
        await shared.deleter.delete_if_misplaced(to.channel, response)
        return str(response["ts"])

    try:
        return ShownChart(await post(as_chart(chart)), len(chart.rows))
    except DoesNotFit as misfit:
        why = str(misfit)
    except SlackFailure as failure:
        if not (failure.lasting and "block" in failure.code):
            raise
        why = "Slack refused the chart"
    table, rows = as_table(chart)
    return ShownChart(await post(table), rows, why)


async def _post(
    shared: SharedReplyState, to: Address, notification: str, blocks: list[Block], guard: Guard
) -> dict[str, Any]:
    mark = f"chart-{uuid4().hex}"
    request = partial(
        shared.client.chat_postMessage,
        channel=to.channel,
        thread_ts=to.thread,
        text=notification,
        blocks=[blocks[0] | {"block_id": mark}, *blocks[1:]],
        unfurl_links=False,
        unfurl_media=False,
    )
    try:
        return await shared.limits.call_patiently(post_in(to.channel), guarded(guard, request))
    except SlackFailure as failure:
        if failure.lasting or isinstance(failure, RateLimited):
            raise
        # It may have arrived nonetheless, and would then belong to no answer.
        page = await call(
            shared.reading_client.conversations_replies(
                channel=to.channel, ts=to.thread, oldest=to.after or None
            )
        )
        for message in nodes(page.get("messages")):
            if any(block.get("block_id") == mark for block in nodes(message.get("blocks"))):
                return {"ts": message["ts"]}
        raise
