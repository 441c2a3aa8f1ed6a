"""Keeps a stored canvas as Slack shows it. Unlike any other file, it can change after it was shared."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress

from bot.agent.messages import messages_in
from bot.documents.content import MAX_BYTES, MAX_CHARACTERS, MAX_OPENED_CHARACTERS, Document
from bot.documents.parsing import read_page
from bot.forgetting.files import (
    canvas_in,
    canvas_wordings,
    erase_outdated_parts,
    opened_wordings,
    reword_canvas,
)
from bot.memory.gate import require_current
from bot.memory.turn_reader import TurnReader
from bot.ports.failures import FileRefused, NoText, SlackFailure
from bot.ports.reading import SharedFile
from bot.settings import Settings
from bot.turns.attachments import as_shown
from bot.turns.plans import Resume, Think
from storage.store import Store

SECONDS = 5
MAX_CANVASES = 5  # the newest of a conversation
MAX_RESTARTS = 2  # someone may be typing in it

Download = Callable[[SharedFile, int], Awaitable[tuple[SharedFile, bytes]]]


async def recheck_canvases(
    store: Store, settings: Settings, reader: TurnReader, plan: Think | Resume
) -> None:
    """Before a prompt uses them, since no event is promised for an edit. Raises Evicted if one changed."""
    turn = plan.turn
    stored = dict.fromkeys(filter(None, map(canvas_in, messages_in(turn.checkpoint))))
    if stored and isinstance(plan, Think) and turn.job.restarts < MAX_RESTARTS:
        newest = list(stored)[-MAX_CANVASES:]
        await asyncio.gather(*(refresh(store, settings, reader.download, id) for id in newest))
        await store.read(require_current, turn.key)


async def refresh(
    store: Store, settings: Settings, download: Download, file_id: str, *, unless_it_grew: bool = False
) -> None:
    """Does nothing for any other file, or if Slack does not hand it over.

    Storing a change restarts a running answer, so additions can be left to the next question.
    """
    outdated, opened = await store.read(
        lambda tx: (canvas_wordings(tx, file_id), opened_wordings(tx, file_id))
    )
    if not (outdated or opened):
        return
    with suppress(FileRefused, SlackFailure, TimeoutError):
        async with asyncio.timeout(SECONDS):
            file, data = await download(SharedFile(file_id, kind="canvas"), MAX_BYTES)
            document = await _read(data, MAX_CHARACTERS)
            whole = await _read(data, MAX_OPENED_CHARACTERS) if opened and document.is_cut else document
        if opened:
            await store.write(erase_outdated_parts, file_id, opened, whole.text)
        text = as_shown(file, document)
        grew = all(line in text for wording in outdated for line in wording.splitlines())
        if outdated - {text} and not (grew and unless_it_grew):
            await store.write(reword_canvas, file_id, outdated, text, settings)


async def _read(data: bytes, limit: int) -> Document:
    try:
        return await read_page(data, limit)
    except NoText:
        return Document("")  # someone has cleared it
