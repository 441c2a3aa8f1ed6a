"""What `wipeboard export` and `wipeboard forget` do and say. Both are safe beside a running bot."""

import time
from collections import Counter
from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

from bot.backups import clear_by
from bot.evidence.exports import EXPORT, note_export
from bot.evidence.operator_export import export_for_operator, target_of
from bot.forgetting import preview, record
from bot.forgetting.changeset import Cause
from bot.forgetting.disclosure import told
from bot.forgetting.finish import finish_erasures
from bot.forgetting.large.recount import recount
from bot.memory.counts import counts_in
from bot.settings import Settings
from handlers.cli.selection import Selection
from handlers.listeners.wording import in_words
from handlers.stores import existing_store
from storage.sources import ANYWHERE

OUT_OF_REACH = (
    "Out of reach: Slack's own copy, what the model provider or a tool already received, and exports "
    "and backups that you made yourself. Rotate any credential that leaked."
)
LEFT_THE_FILES = "None of it is left in Wipeboard's files."
MET_DAMAGE = (
    "Part of the database is damaged, and some of the text may still be there. Run `wipeboard doctor`."
)
LEFT_THE_ROWS = (
    "It is gone from every query and dump, and from the server's files only after it has vacuumed and "
    "recycled its WAL."
)
ONLY_BY_ID = (
    "Mentions are found by the member id, which Slack puts in an @mention. A name in plain words is not, "
    "and answers and tools' results mostly use names. `wipeboard verify --text` finds where a name is stored."
)
_OTHER_PEOPLES = {
    "derived": "from other people's conversations, which read or copied what you named",
    "mentions": "which mention the person, or came from a message that does",
}


async def exported(settings: Settings, chosen: Selection) -> dict[str, Any]:
    async with existing_store(settings) as store:
        return await export_for_operator(store, **asdict(chosen))


async def audit_export(settings: Settings, document: Mapping[str, Any]) -> None:
    async with existing_store(settings) as store:
        await store.write(note_export, "operator", EXPORT, document)


def contents_of(document: Mapping[str, Any]) -> str:
    return described(counts_in(document))


def remarks_on(document: Mapping[str, Any]) -> list[str]:
    """What the operator must know before handing an export over."""
    remarks = [
        f'Of these, "{heading}" holds {held}, {why}. Review that part before you hand it over.'
        for heading, why in _OTHER_PEOPLES.items()
        if heading in document and (held := in_words(counts_in(document[heading])))
    ]
    return remarks + [ONLY_BY_ID] * ("mentions" in document)


async def count(settings: Settings, chosen: Selection) -> Counter[str]:
    async with existing_store(settings) as store:
        erase = preview.forgetting(await target_of(store, **asdict(chosen)))
        return told(await preview.count(store, erase, _cause(chosen)), (), "")


async def forget(settings: Settings, chosen: Selection, shown: Mapping[str, int] | None) -> str | None:
    """Returns the receipt, once the scrub is over.

    If that would take more than `shown`, it erases nothing and returns None.
    """
    async with existing_store(settings) as store:
        erase = preview.forgetting(await target_of(store, **asdict(chosen)))
        try:
            erased = await store.write(preview.carry_out, erase, _cause(chosen), shown)
        except preview.CountsGrew:
            return None
        if erased.is_large and erased.job:
            await recount(store, erased.job)
        damaged = await finish_erasures(store)
        if (erasure := await store.read(record.find, erased.id)) is None:  # its recount found more
            return None
        counts, erasure_id = told(erasure.counts, (), ""), erasure.id
        where = LEFT_THE_FILES if store.database.scrubs_files else LEFT_THE_ROWS
        if damaged and chosen.channel in (None, *damaged):
            where = MET_DAMAGE
        unwritten = {} if await store.journal.save() else store.journal.failures
    lines = [
        f"Erased {described(counts)}. {where}",
        f"Its id is {erasure_id}. `wipeboard verify {erasure_id}` checks it, and prints a statement.",
        *(f"Cannot write {path} ({why}), so a restore could undo this." for path, why in unwritten.items()),
        on_backups(settings, time.time()),
        OUT_OF_REACH,
    ]
    return "\n".join(lines)


def on_backups(settings: Settings, erased_at: float) -> str:
    if day := clear_by(settings, erased_at):
        return f"The daily backups are clear of it by {day} (UTC), provided that the bot is running then."
    return "WIPEBOARD_BACKUP_DIR is not set, so Wipeboard cannot say when your backups are clear of it."


def _cause(chosen: Selection) -> Cause:
    return Cause("operator", chosen.channel or ANYWHERE, "command line")


def described(counts: Mapping[str, int]) -> str:
    return in_words(counts) or "nothing"
