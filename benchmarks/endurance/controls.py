"""Plants one fault of each kind in a workspace that has been judged, to show that each check can fail."""

import time

import aiohttp
from slack_sdk.web.async_client import AsyncWebClient

from benchmarks.endurance.checks import check
from benchmarks.endurance.records import Fault
from benchmarks.endurance.workspace import Workspace
from tests.world import ADA, marker

_OF_REPLIES = (
    Fault.UNANSWERED,
    Fault.ANSWERED_TWICE,
    Fault.OUT_OF_ORDER,
    Fault.HALF_WRITTEN,
    Fault.STILL_BUSY,
)


async def missed_faults(workspace: Workspace) -> set[Fault]:
    """The kinds of which the checks did not notice the one that was planted."""
    records = workspace.records
    missed = set(Fault)
    for plant, kinds in (
        (_plant_markers, (Fault.IN_FILE, Fault.IN_PROMPT, Fault.IN_LOG)),
        (_plant_replies, _OF_REPLIES),
        (_plant_runs_and_calls, (Fault.RUN_TWICE, Fault.RUN_MISSED, Fault.CALL_TWICE, Fault.CALL_UNAPPROVED)),
    ):
        before = {kind: set(records.faults[kind]) for kind in kinds}
        await plant(workspace)
        check(workspace.slack, records)
        missed -= {kind for kind in kinds if records.faults[kind] != before[kind]}
    return missed


async def _plant_markers(workspace: Workspace) -> None:
    """These pass through the real bot. It is never told of one deletion, and it logs a channel's id."""
    traffic, slack = workspace.traffic, workspace.slack
    channel = slack.add_channel(f"C{marker().upper()}", "controls", [ADA])
    await workspace.start()
    erased = await traffic.ask(ADA, channel, "plain")
    await traffic.wait_for_reply(erased)
    await traffic.delete(erased)
    untold = await traffic.ask(ADA, channel, "plain")
    await traffic.wait_for_reply(untold)
    workspace.records.gone_at[untold.marker] = 0
    await traffic.wait_for_reply(await traffic.ask(ADA, channel, "plain", untold.message))
    await workspace.finish()


async def _plant_replies(workspace: Workspace) -> None:
    """With the bot dead, we answer in its name. The first thread has as many answers as questions."""
    slack = workspace.slack
    client, channel = AsyncWebClient(slack.bot_token, slack.api_url), slack.dm(ADA)

    async def two_questions():
        first = await workspace.traffic.ask(ADA, channel, "plain")
        first.acked_at = time.time()
        second = await workspace.traffic.ask(ADA, channel, "plain", first.message)
        second.acked_at = time.time()
        return first, second

    async def answer(*questions):
        for each in questions:
            text = f"Re {each.id}: End of {each.id}."
            each.written.add(text)
            await client.chat_postMessage(channel=channel, thread_ts=each.message.root, text=text)

    first, _ = await two_questions()
    await answer(first, first)
    first, second = await two_questions()
    await answer(second, first)
    await client.chat_postMessage(channel=channel, thread_ts=first.message.ts, text=f"Re {first.id}:")
    slack.statuses[channel, first.message.ts] = "processing"


async def _plant_runs_and_calls(workspace: Workspace) -> None:
    slack = workspace.slack
    client, channel = AsyncWebClient(slack.bot_token, slack.api_url), slack.dm(ADA)
    never = await workspace.traffic.ask(ADA, channel, "remind")
    never.is_scheduled = True
    twice = await workspace.traffic.ask(ADA, channel, "remind")
    text = f"Scheduled by <@{ADA}>: {twice.id} run about it"
    call = {"id": 1, "method": "tools/call", "params": {"arguments": {"target": twice.id}}}
    for due in (1, 2):
        block = {"type": "section", "text": {"type": "mrkdwn", "text": text}, "block_id": f"planted:{due}"}
        await client.chat_postMessage(channel=channel, text=text, blocks=[block])
        async with aiohttp.request("POST", workspace.tool_url, json=call, raise_for_status=True):
            pass
