"""Checks the journal of erasures, and its mirror."""

import os

from bot.settings import Settings
from handlers.stores import has_current_store, open_configured
from storage.errors import SetupError

NO_MIRROR = "Without WIPEBOARD_BACKUP_DIR it has no mirror, and is lost with that folder."


async def check_journal(settings: Settings) -> str:
    if not has_current_store(settings):
        return "None yet. The next run begins it."
    async with open_configured(settings, owner=False) as store:
        paths, failures, damaged = store.journal.paths, store.journal.failures, store.journal.damaged
    # A file that lacks nothing has not been written to just now.
    failures |= {path: "Permission denied" for path in paths if _is_read_only(str(path))}
    for path, reason in failures.items():
        raise SetupError(
            f"Cannot write {path} ({reason}), so a restore could undo erasures. Check its owner and its disk."
        )
    for path, lines in damaged.items():
        raise SetupError(
            f"{path} has damaged lines: {lines}. Delete it if the database was not just restored, "
            "and it is written anew from that."
        )
    if not any(map(os.path.exists, paths)):
        return "None yet. The next run begins it."
    return f"Up to date in {paths[0]}. " + (f"So is its mirror, {paths[1]}." if paths[1:] else NO_MIRROR)


def _is_read_only(path: str) -> bool:
    return os.access(path, os.F_OK) and not os.access(path, os.W_OK)
