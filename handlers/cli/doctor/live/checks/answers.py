"""Assumptions about writing an answer, tried with the bot's own writer."""

import time
from dataclasses import replace

from bot.ports.failures import SlackFailure
from bot.ports.reading import Post
from bot.ports.writing import Citation, ToolRequest
from handlers.cli.doctor.live import probe as probing
from handlers.cli.doctor.live.check import HISTORY, WRITE, assumes
from handlers.cli.doctor.live.events import part
from handlers.cli.doctor.live.probe import (
    Probe,
    Unmet,
    Untried,
    eventually,
    expect,
    needing,
    type_names,
    until,
)
from handlers.manifest import AGENT_SCOPE
from handlers.slack.client import call, impatient
from handlers.slack.markup import Node, nodes

# The bot does without a feature that a plan or an app lacks.
_NOT_OFFERED = (
    "feature_disabled",
    "feature_not_enabled",
    "not_authorized",
    "missing_scope",
    "unknown_method",
)
_ENDING = "and ends here"
_JAPANESE = (
    "これは長い回答の試験です。" * 240
)  # within Slack's limits as characters, and beyond them as bytes


async def listed(probe: Probe, ts: str) -> Post:
    if (post := (await probe.thread()).get(ts)) is None:
        raise Unmet("The thread's listing lacks it.")
    expect(post.ours, "It looks like someone else's.")
    return post


def _expect_no_refusal(probe: Probe, start: int) -> None:
    """The writer would go on by another way, which is not the one on trial."""
    for method, error in probe.calls_since(start):
        if method == "chat.startStream" and error in _NOT_OFFERED:
            raise Untried(f"This app or plan has no streams ({error}), so answers are posted and updated.")
        if error == "ratelimited":
            raise Untried(f"{method} is rate limited. Run this again in a minute.")
        expect(not error, f"{method} failed with {error}.")


async def _sent(probe: Probe, start: int, count: int) -> None:
    await until(lambda: len(probe.calls_since(start)) >= count, probing.EVENT_SECONDS)


@assumes("status", "A thread's status can be processing, suspended and active.", WRITE, AGENT_SCOPE)
async def status(probe: Probe) -> None:
    set_status, root = probe.client.agents_sessions_setStatus, needing(probe.root)
    for value in ("processing", "suspended", "active"):
        try:
            await call(set_status(channel_id=probe.channel, thread_ts=root, status=value))
        except SlackFailure as failure:
            if failure.code in _NOT_OFFERED:
                raise Untried(f"This app or plan has no agent sessions ({failure.code}).") from None
            raise


@assumes("stream", "An answer streams, with a task card, its sources and buttons.", WRITE)
async def stream(probe: Probe) -> None:
    start, (reply, posted) = len(probe.record.calls), probe.reply()
    reply.write(f"A **streamed** answer ({probe.mark}) begins, ")
    await _sent(probe, start, 1)
    reply.progress("trial", "Trying a task card", "in_progress")
    reply.write("goes on, ")
    if probe.calls_since(start) == [("chat.startStream", "")]:
        await _sent(probe, start, 2)
    link = probe.reader.link(probe.channel, probe.root, "")
    reply.progress(
        "trial", "Trying a task card", "complete", [Citation("This thread", link), Citation("No link")]
    )
    reply.write(f"{_ENDING}.")
    await reply.finish(feedback=True, again="regenerate")
    _expect_no_refusal(probe, start)
    expect(("chat.stopStream", "") in probe.calls_since(start), "It was sent without a stream.")
    expect(len(posted) == 1, f"It took {len(posted)} messages.")
    probe.streamed = posted[0]


@assumes("stream", "The thread lists it with all of its text, as a finished answer.", WRITE, HISTORY)
async def stream_listed(probe: Probe) -> str:
    ts = needing(probe.streamed)

    async def look() -> str:
        post = await listed(probe, ts)
        expect(probe.mark in post.text and _ENDING in post.text, "Some of its text is missing.")
        expect(post.is_finished_answer, "Its feedback buttons are missing.")
        page = await call(impatient(probe.client).conversations_replies(channel=probe.channel, ts=probe.root))
        blocks = [b for m in nodes(page.get("messages")) if m["ts"] == ts for b in nodes(m.get("blocks"))]
        return f"Its blocks: {type_names(block.get('type') for block in blocks)}."

    return await eventually(look)


@assumes("stream", "A stream that has ended says message_not_in_streaming_state.", WRITE)
async def stream_ends(probe: Probe) -> None:
    ts, chunks = needing(probe.streamed), [{"type": "markdown_text", "text": " Too late."}]
    try:
        await call(probe.client.chat_appendStream(channel=probe.channel, ts=ts, chunks=chunks))
    except SlackFailure as failure:
        if failure.code == "message_not_in_streaming_state":
            return
        raise
    raise Unmet("It took more text.")


@assumes("stream", "An update then replaces all of it.", WRITE, HISTORY)
async def stream_update(probe: Probe) -> None:
    ts, text = needing(probe.streamed), f"The streamed answer was replaced. ({probe.mark})"
    blocks = [{"type": "markdown", "text": text}]
    await call(probe.client.chat_update(channel=probe.channel, ts=ts, text=text, blocks=blocks))

    async def look() -> None:
        post = await listed(probe, ts)
        expect("replaced" in post.text and _ENDING not in post.text, "The old text stays.")

    await eventually(look)


@assumes("update", "Without a stream, 3,000 Japanese characters fit in one updated message.", WRITE)
async def update(probe: Probe) -> None:
    start, (reply, posted) = len(probe.record.calls), probe.reply(streaming=False)
    reply.write(f"A posted answer ({probe.mark}) begins. ")
    await until(lambda: posted or any(each.error for each in probe.calls_since(start)), probing.EVENT_SECONDS)
    reply.write(_JAPANESE)
    await reply.finish(feedback=True)
    probe.posted = posted[0]
    _expect_no_refusal(probe, start)
    expect(len(posted) == 1, f"It took {len(posted)} messages.")


@assumes("update", "A change comes as message_changed, with the new and the old text.", WRITE, HISTORY)
async def update_event(probe: Probe) -> None:
    def text_of(event: Node, version: str) -> str:
        post = probe.read(part(event, version))
        return post.text if post and post.ts == probe.posted else ""

    event = await probe.event(
        needing(probe.posted),
        lambda each: each.get("subtype") == "message_changed" and _JAPANESE[:10] in text_of(each, "message"),
    )
    before = text_of(event, "previous_message")
    expect(probe.mark in before and _JAPANESE[:10] not in before, "previous_message lacks the old text.")


@assumes("approval", "An approval card is accepted, and its arguments go when it is settled.", WRITE, HISTORY)
async def approval(probe: Probe) -> None:
    to = replace(probe.address, asker=probe.me.bot_user)  # the card mentions its asker
    request = ToolRequest("nothing", {"argument": probe.mark})
    card = await probe.writer.ask_approval(to, probe.mark, [request], time.time() + 60)
    await probe.writer.settle_approval(probe.channel, card, "Nothing was run.")
    expect(card not in probe.record.removed, "Slack refused the update, so the card was deleted.")

    async def look() -> None:
        expect(probe.mark not in (await listed(probe, card)).text, "The arguments stay.")

    await eventually(look)
