"""Says whether stored text is encrypted, and which keys it needs."""

from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from bot.settings import Settings
from handlers.listeners.wording import counted
from handlers.stores import has_current_store, open_configured
from storage import backup_folder
from storage.keyring import PLAIN
from storage.resealing import VARIABLE, refuse_retired
from storage.tables import audit, sealing_keys
from storage.tables.sealing_keys import TURNED_ON

NOT_YET = "Not yet. The next `wipeboard run` encrypts all stored text, and all that follows."


async def check_encryption(settings: Settings) -> str:
    if not has_current_store(settings):
        return "A key is set, and the next run uses it." if settings.encryption_key else "No key is set."
    async with open_configured(settings, owner=False) as store:
        keys, listed = await store.read(sealing_keys.state), store.database.keyring.ids
        turned_on = await store.read(audit.matching, reason=TURNED_ON)
    if not listed:
        return f"Off. Stored text is plain unless {VARIABLE} is set."
    if PLAIN in keys.in_use:
        return NOT_YET
    said = f"On, with the key {keys.current[:8]}."
    if turned_on and settings.backup_dir:
        said += _on_plain_backups(settings.backup_dir, turned_on[-1].at)
    if keys.current != listed[0]:
        refuse_retired(keys, listed[0])
        return (
            f"{said} The first key, {listed[0][:8]}, takes over once every running bot was started with it."
        )
    if keys.earlier:
        earlier = " and ".join(sorted(key_id[:8] for key_id in keys.earlier))
        return f"{said} Older text needs {earlier} until `wipeboard rotate-key` has run."
    return f"{said} Only older backups can need the other keys." if len(listed) > 1 else said


def _on_plain_backups(folder: Path, turned_on_at: float) -> str:
    at = datetime.fromtimestamp(turned_on_at, UTC)
    with suppress(OSError):  # the check of the backups reports that
        if older := backup_folder.taken_by(folder, at):
            return (
                f" {counted(len(older), 'backup')} in {folder} from before {at:%Y-%m-%d %H:%M} UTC may hold "
                "plain text. Run `wipeboard backup`, and delete what is older or let it expire."
            )
    return ""
