"""Assumptions about deletions, on which forgetting rests."""

from contextlib import suppress

from bot.memory.absence import deleted_posts
from bot.ports.failures import SlackFailure
from handlers.cli.doctor.live import probe as probing
from handlers.cli.doctor.live.check import HISTORY, WRITE, assumes
from handlers.cli.doctor.live.checks.answers import listed
from handlers.cli.doctor.live.checks.files import SHARING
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
from handlers.slack.client import call, impatient
from handlers.slack.markup import Node, nodes
from storage.sources import Source


async def _delete(probe: Probe, *messages: str) -> None:
    refused = await probe.writer.withdraw(probe.channel, messages)
    errors = [each.error for each in probe.record.calls if each.method == "chat.delete" and each.error]
    expect(not refused, f"chat.delete failed with {type_names(errors[-1:])}.")


async def _unlisted(probe: Probe, ts: str) -> None:
    async def look() -> None:
        expect(ts not in await probe.thread(), "The thread still lists it.")

    await eventually(look)


def _deleted(probe: Probe, subject: str) -> str:
    needing(subject in probe.record.removed)
    return subject


def _is_deletion(event: Node, ts: str) -> bool:
    return event.get("subtype") == "message_deleted" and event.get("deleted_ts") == ts


@assumes("delete", "An open stream does not look finished, and can be deleted.", WRITE, HISTORY)
async def open_stream(probe: Probe) -> str:
    needing(probe.streamed)
    reply, posted = probe.reply()
    reply.write(f"An answer that never ends. ({probe.mark}) ")
    expect(await until(lambda: posted, probing.EVENT_SECONDS), "No second stream began.")
    post = None
    with suppress(Unmet):  # the bot works whether or not Slack lists it
        post = await eventually(lambda: listed(probe, posted[0]))
    expect(not (post and post.is_finished_answer), "It has feedback buttons.")
    await _delete(probe, posted[0])
    await reply.close()
    await _unlisted(probe, posted[0])
    return f"It was {'' if post else 'not '}listed while open."


@assumes("delete", "A deleted file leaves its message's listing.", *SHARING)
async def file(probe: Probe) -> None:
    id = needing(probe.shared)[0].file.id
    await call(probe.client.files_delete(file=id))

    async def look() -> None:
        posts = (await probe.thread()).values()
        expect(all(each.id != id for post in posts for each in post.files), "It is still listed.")

    await eventually(look)


@assumes("delete", "It raises file_deleted.", *SHARING, "files:read")
async def file_event(probe: Probe) -> None:
    id = _deleted(probe, needing(probe.shared)[0].file.id)
    await probe.event(id, lambda event: event.get("type") == "file_deleted")


@assumes("delete", "A deleted reply leaves the listing, and deleting it again is harmless.", WRITE, HISTORY)
async def reply(probe: Probe) -> None:
    await _delete(probe, needing(probe.posted))
    await _unlisted(probe, probe.posted)
    expect(await probe.reader.post(probe.channel, probe.posted, probe.root) is None, "Its ts still finds it.")
    await _delete(probe, probe.posted)


@assumes("delete", "It raises message_deleted, with its ts and what it said.", WRITE, HISTORY)
async def reply_event(probe: Probe) -> None:
    ts = _deleted(probe, probe.posted)
    event = await probe.event(ts, lambda each: _is_deletion(each, ts))
    before = probe.read(part(event, "previous_message"))
    expect(before and probe.mark in before.text, "previous_message lacks the text.")
    expect(before and before.thread == probe.root, "previous_message does not name the thread.")


@assumes("delete", "A deleted parent reads as gone, and its replies stay.", WRITE, HISTORY)
async def parent(probe: Probe) -> str:
    replies = needing((await eventually(probe.thread)).keys() - {probe.root})
    expected = [Source("post", probe.channel, ts, probe.root, "") for ts in (probe.root, *replies)]
    await probe.writer.clear_status(probe.address)  # while there is a thread to clear it in
    await _delete(probe, probe.root)

    async def look() -> str:
        listing = await probe.reader.thread(probe.channel, probe.root)
        gone = {ban.id for ban in await deleted_posts(probe.reader, expected, listing)}
        expect(probe.root in gone, "The thread still lists it as a post.")
        expect(gone == {probe.root}, "Its replies cannot be found, and would be taken for deleted.")
        expect(probe.root not in await probe.history(), "The history still lists it as a post.")
        return f"In its place: {await _stand_in(probe)}."

    return await eventually(look)


async def _stand_in(probe: Probe) -> str:
    try:
        page = await call(impatient(probe.client).conversations_replies(channel=probe.channel, ts=probe.root))
    except SlackFailure as failure:
        if failure.code == "thread_not_found":
            return failure.code
        raise
    return type_names(each.get("subtype") for each in nodes(page.get("messages")) if each["ts"] == probe.root)


@assumes("delete", "It raises a tombstone or message_deleted.", WRITE, HISTORY)
async def parent_event(probe: Probe) -> str:
    ts = _deleted(probe, probe.root)

    def is_tombstone(event: Node) -> bool:
        inner = part(event, "message")
        return (event.get("subtype"), inner.get("subtype"), inner.get("ts")) == (
            "message_changed",
            "tombstone",
            ts,
        )

    event = await probe.event(ts, lambda each: is_tombstone(each) or _is_deletion(each, ts))
    return f"It was {'a tombstone' if is_tombstone(event) else 'message_deleted'}."


@assumes("delete", "A thread with nothing left reads as empty, and not as an error.", WRITE, HISTORY)
async def whole_thread(probe: Probe) -> None:
    _deleted(probe, probe.root)
    await _delete(probe, *sorted(probe.record.messages - probe.record.removed))

    async def look() -> None:
        left = (await probe.thread()).keys()
        expect(not left & probe.record.messages, "It still lists deleted replies.")
        if left:
            raise Untried("Someone else has replied in the thread.")
        probe.thread_is_gone = True

    await eventually(look)


@assumes("delete", "An answer to a deleted thread does not stay in the channel.", WRITE, HISTORY)
async def late_answer(probe: Probe) -> str:
    needing(probe.thread_is_gone)
    reply, posted = probe.reply()
    reply.write(f"An answer that comes too late. ({probe.mark})")
    try:
        await reply.finish(feedback=False)
    except SlackFailure as failure:
        if not failure.lasting:
            raise
        seen = "Slack posted it, and the bot took it back." if posted else f"Slack said {failure.code}."
    else:
        seen = "Slack kept it in the thread."

    async def look() -> None:
        expect((await probe.history()).keys().isdisjoint(posted), "It stands at the top level.")

    await eventually(look)
    return seen
