"""Assumptions about a post and its thread, in events and in listings."""

from yarl import URL

from bot.ports.reading import Post
from handlers.cli.doctor.live.check import HISTORY, WRITE, assumes
from handlers.cli.doctor.live.events import part
from handlers.cli.doctor.live.probe import Probe, Unmet, Untried, eventually, expect, needing, type_names
from handlers.slack.blocks import escape
from handlers.slack.client import call, impatient
from handlers.slack.markup import nodes


def _text(probe: Probe) -> str:
    return f"Wipeboard is testing itself & will delete this thread in < 2 minutes. ({probe.mark})"


def _expect_root(probe: Probe, found: Post | None) -> None:
    if found is None:
        raise Unmet("The bot's reader does not see it.")
    expect(found.ours, "It looks like someone else's.")
    expect(found.text == _text(probe), "Its text reads differently.")


@assumes("post", "The bot can post here.", WRITE)
async def post(probe: Probe) -> None:
    posted = await call(probe.client.chat_postMessage(channel=probe.channel, text=escape(_text(probe))))
    probe.root = posted["ts"]


@assumes("post", "A post comes back as a message event, with its text and author.", WRITE, HISTORY)
async def post_event(probe: Probe) -> None:
    event = await probe.event(
        needing(probe.root), lambda event: event.get("type") == "message" and event.get("ts") == probe.root
    )
    _expect_root(probe, probe.read(event))


@assumes("post", "The channel's history lists it in the same way.", WRITE, HISTORY)
async def post_listed(probe: Probe) -> None:
    async def look() -> None:
        _expect_root(probe, (await probe.history()).get(probe.root))

    needing(probe.root)
    await eventually(look)


@assumes("thread", "A parent in the history counts its replies and names the latest.", WRITE, HISTORY)
async def counts(probe: Probe) -> None:
    async def look() -> None:
        replies = [ts for ts in await probe.thread() if ts != probe.root]
        if (root := (await probe.history()).get(probe.root)) is None:
            raise Unmet("The bot's reader no longer sees the parent.")
        expect(root.replies == len(needing(replies)), f"It counts {root.replies} of {len(replies)}.")
        expect(root.latest_reply == replies[-1], "It names another, or none.")

    await eventually(look)


@assumes("thread", "One reply can be fetched, and a thread from a given reply on.", WRITE, HISTORY)
async def one_reply(probe: Probe) -> None:
    ts = needing(probe.posted)

    async def look() -> None:
        expect(await probe.reader.post(probe.channel, ts, probe.root), "The reply is not found by its ts.")
        listed = [each.ts for each in (await probe.reader.thread(probe.channel, probe.root, oldest=ts)).posts]
        expect(listed[:2] == [probe.root, ts], "The listing does not begin with the parent and that reply.")

    await eventually(look)


@assumes("link", "The links that the bot builds are Slack's own.", WRITE)
async def link(probe: Probe) -> None:
    ts = needing(probe.posted)
    given = await call(probe.client.chat_getPermalink(channel=probe.channel, message_ts=ts))
    theirs, ours = URL(given["permalink"]), URL(probe.reader.link(probe.channel, ts, probe.root))
    # On Enterprise Grid the host may be the organization's, and either works.
    expect(theirs.path == ours.path, "The path differs.")
    expect(theirs.query.get("thread_ts") == ours.query.get("thread_ts"), "The thread is named differently.")


@assumes("DM", "A DM's threads keep roots that the bot can read.", HISTORY)
async def dm_roots(probe: Probe) -> str:
    if probe.place.family != "im":
        raise Untried("Ask the bot something in a DM, stop it, and give that DM's link to --live.")
    page = await call(impatient(probe.client).conversations_history(channel=probe.channel, limit=100))
    roots = [
        m for m in nodes(page.get("messages")) if m.get("reply_count") and m.get("subtype") != "tombstone"
    ]
    unread = [root.get("subtype") for root in needing(roots) if probe.read(root) is None]
    expect(not unread, f"{len(unread)} of {len(roots)} are {type_names(unread)}, which it cannot read.")
    subtypes = type_names(filter(None, (root.get("subtype") for root in roots)))
    return f"Roots: {len(roots)}. Their subtypes: {subtypes}."


@assumes("echo", "No event about the bot's own messages looks like a person's.", WRITE, HISTORY)
async def own_events(probe: Probe) -> None:
    if not (events := probe.listening().ours):
        raise Untried("No event has arrived at all.")
    posts = ((event, probe.read(part(event, "message") or event)) for event in events)
    strange = [event.get("subtype") or event.get("type") for event, post in posts if post and not post.ours]
    expect(not strange, f"These do, so the bot could answer itself: {type_names(strange)}.")
