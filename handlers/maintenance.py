"""The operator's work on the data, safe beside a running bot."""

from collections import Counter
from collections.abc import Mapping
from contextlib import AbstractAsyncContextManager
from typing import Any

from bot.export import export
from bot.memory import forgetting
from bot.memory.eraser import finish_erasures
from bot.memory.erasure import Cause
from bot.settings import Settings
from handlers.configuration import database_url, require_data
from handlers.selection import Selection
from storage.bans import ANYWHERE, Ban
from storage.opening import open_store
from storage.store import Store

OUT_OF_REACH = (
    "Out of reach: Slack's own copy, what the model provider or a tool already received, and earlier "
    "backups. Rotate any credential that leaked."
)
_NOUNS = {"questions": "question", "answers": "answer", "notes": "note", "copies": "copy"}


def _existing_store(settings: Settings) -> AbstractAsyncContextManager[Store]:
    require_data(settings)
    return open_store(settings.data_dir, database_url(settings), owner=False)


def _target(chosen: Selection) -> forgetting.Target:
    channel = chosen.channel or ANYWHERE
    if chosen.ts:
        return forgetting.Target([Ban("message", channel, chosen.ts)])
    return forgetting.Target(
        [Ban("author", channel, chosen.user) if chosen.user else Ban("channel", channel)]
    )


async def exported(settings: Settings, chosen: Selection) -> dict[str, Any]:
    async with _existing_store(settings) as store:
        return await store.read(export, user=chosen.user, channel=chosen.channel, ts=chosen.ts)


async def preview(settings: Settings, chosen: Selection) -> Counter[str]:
    async with _existing_store(settings) as store:
        return await store.write(forgetting.preview, _target(chosen))


async def forget(settings: Settings, chosen: Selection) -> str:
    """Returns the receipt, once the scrub is over."""
    cause = Cause("operator", chosen.channel or ANYWHERE, "command line")
    async with _existing_store(settings) as store:
        outcome = await store.write(forgetting.forget, _target(chosen), cause)
        await finish_erasures(store)
        where = (
            "None of it is left in Wipeboard's files."
            if store.database.scrubs_files
            else "It has left the database's rows; the server's files and WAL keep old bytes for a while."
        )
    return f"Erased {in_words(outcome.counts)}. {where}\n{OUT_OF_REACH}"


def in_words(counts: Mapping[str, int]) -> str:
    parts = [f"{n} {one if n == 1 else many}" for many, one in _NOUNS.items() if (n := counts.get(many))]
    return ", ".join(parts) or "nothing that memory holds"
