"""The replies that come in pages: `history`, `notes` and `audit`. Page 0 holds the newest."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import replace
from functools import partial

from slack_bolt.async_app import AsyncAck, AsyncApp

from bot.agent.prompt import MENTION, with_names
from bot.channels.budget import USED_UP
from bot.memory.history import Shown, page_of_history, paged
from bot.turns.context import check_all
from handlers.listeners.commands.filters import read_filters
from handlers.listeners.interaction import Json, Visit
from handlers.listeners.services import Desk
from handlers.listeners.wording import counted, in_words
from handlers.slack import blocks
from handlers.slack.blocks import Block, when
from storage.tables import audit as audit_log
from storage.tables import conversations
from storage.tables import notes as stored_notes

PAGE_SIZE = 10
SHOWN_CHARACTERS = 700
MAX_NAMES = 30  # looked up for one page

_ACTORS = {"slack": "Slack", "workspace": "Slack", "operator": "The operator", "wipeboard": "Wipeboard"}


def register(app: AsyncApp, desk: Desk, run: Callable[[Visit, str], Awaitable[None]]) -> None:
    async def turned(ack: AsyncAck, body: Json, action: Json) -> None:
        """Runs the command again, so its rights are checked again."""
        page, text = action["value"].split(" ", 1)
        visit = replace(Visit.of(desk, body), page=int(page))
        visit.later(partial(run, visit, text))
        await ack()

    app.action("older")(turned)
    app.action("newer")(turned)


async def history(visit: Visit, text: str) -> None:
    desk = visit.desk
    filters = await read_filters(visit, "history", text)
    read = partial(
        page_of_history, channel=visit.channel, filters=filters, number=visit.page or 0, size=PAGE_SIZE
    )
    page = await desk.store.read(read)
    if page.unchecked:  # something may have been deleted while the bot was down
        await check_all(desk.downtime, page.unchecked)
        page = await desk.store.read(read)
    if not page.shown:
        await _show(visit, "Nothing that I hold here matches." if text else "I hold no messages here.")
        return
    names = await _names(visit, (each.text for each in page.shown))
    await _show(
        visit,
        f"*What I remember here:* {page.first + 1:,} to {page.first + len(page.shown):,} of "
        f"{counted(page.total, 'message')}{' matching' if text else ''}, newest last",
        *(block for each in page.shown for block in _message(visit, each, names)),
        *_turning(f"history {text}", page.number, has_older=page.first > 0),
    )


def _message(visit: Visit, shown: Shown, names: dict[str, str]) -> list[Block]:
    entry, directory = shown.entry, visit.desk.directory
    speaker = {
        "human": f"<@{entry.author}>",
        "ai": f"<@{directory.bot_user}> to <@{entry.author}>",
        "tool": f"Tool calls for <@{entry.author}>",
    }[shown.type]
    facts = [
        speaker,
        when(entry.at),
        blocks.link(directory.link(entry.channel, shown.ts, entry.root), "Open"),
    ]
    text = with_names(shown.text, names)
    if extras := in_words(shown.extras):
        facts.append(f"with {extras}")
    if len(text) > SHOWN_CHARACTERS:
        facts.append(f"the start of {len(text):,} characters")
    return [
        blocks.context(" · ".join(facts)),
        blocks.plain(blocks.clip(text, SHOWN_CHARACTERS) or "(no text)"),
    ]


async def notes(visit: Visit, _: str) -> None:
    desk = visit.desk
    kept = await desk.store.read(stored_notes.in_channel, visit.channel)
    gap = await desk.store.read(conversations.last_gap)
    await check_all(desk.downtime, {note.thread for note in kept if note.checked_at < gap})
    if not (kept := await desk.store.read(stored_notes.in_channel, visit.channel)):
        await _show(visit, "I have no notes here. To leave one, mention me and say “remember that …”.")
        return
    number, first, on_page = paged(kept, visit.page or 0, PAGE_SIZE)
    names = await _names(visit, (note.text for note in on_page))
    rows = []
    for note in on_page:
        link = blocks.link(desk.directory.link(note.channel, note.ts, note.root), "Open")
        remove = blocks.button("Remove", "remove_note", str(note.id))
        rows += [
            blocks.context(f"<@{note.author}> · {when(note.at)} · {link}"),
            blocks.plain(with_names(note.text, names), remove),
        ]
    heading = f"*{counted(len(kept), 'note')}* that I read before every answer here"
    await _show(visit, heading, *rows, *_turning("notes", number, has_older=first > 0))


async def audit(visit: Visit, _: str) -> None:
    number = visit.page or 0
    records = await visit.desk.store.read(
        audit_log.newest, visit.channel, PAGE_SIZE + 1, skip=number * PAGE_SIZE
    )
    if not records:
        await _show(visit, "Nobody has erased or changed anything here.")
        return
    await _show(
        visit,
        "*Erasures and changes in this channel,* newest first. The log never holds what was erased.",
        blocks.section("\n".join(map(_record, records[:PAGE_SIZE]))),
        *_turning("audit", number, has_older=len(records) > PAGE_SIZE),
    )


def _record(record: audit_log.Record) -> str:
    line = f"{when(record.at)} · {_ACTORS.get(record.actor, f'<@{record.actor}>')}: {record.reason}"
    if not record.reason.startswith(("set ", "reset ", USED_UP)):
        return f"{line}, erased {in_words(record.counts) or 'no stored text'}"
    value = record.counts.get("to")
    return line if value is None else f"{line} to {value:,}" if value else f"{line} off"


async def _show(visit: Visit, heading: str, *more: Block) -> None:
    await visit.tell(heading, *more, replace=visit.page is not None)


def _turning(command: str, page: int, *, has_older: bool) -> list[Block]:
    buttons = [blocks.button("Older", "older", f"{page + 1} {command}")] if has_older else []
    if page:
        buttons.append(blocks.button("Newer", "newer", f"{page - 1} {command}"))
    return [blocks.actions(*buttons)] if buttons else []


async def _names(visit: Visit, texts: Iterable[str]) -> dict[str, str]:
    """Plain text cannot show a mention."""
    users = list(dict.fromkeys(user for text in texts for user in MENTION.findall(text)))
    people = await asyncio.gather(*map(visit.desk.directory.person, users[:MAX_NAMES]))
    return {person.id: person.name for person in people if person}
