"""`wipeboard rotate-key`, and what it tells the operator."""

from bot.settings import Settings
from handlers.stores import existing_store
from storage.resealing import VARIABLE, rotate

OLD_KEY_CAN_GO = (
    f"The old key can go: keep only the first in {VARIABLE}. No row needs another, and no running "
    "Wipeboard can seal with one.\n"
    "Backups made until now still need the old key, so take a new backup first. Destroying that key makes "
    "all that it sealed unreadable for good, in backups{more}."
)
ON_SQLITE, ON_POSTGRES = " and snapshots", ", snapshots, dead rows and WAL"
NO_OTHER_KEY = (
    f"To change the key, put a new one before it in {VARIABLE}, restart the bot and run this again."
)
WAS_PLAIN = "Encryption is now on. Earlier backups and snapshots{more} still hold plain text."


async def rotate_key(settings: Settings) -> str:
    async with existing_store(settings) as store:
        done = await rotate(store)
        first, *others = store.database.keyring.ids
        is_postgres = store.database.is_a_server
    lines = [f"All text is sealed with the first key (id {first[:8]}). Sealed anew: {done.sealed.total():,}."]
    if done.damaged:
        lines.append(f"Damaged, and left as they are: {done.damaged:,}. `wipeboard doctor` names them.")
    if done.was_plain:
        lines.append(WAS_PLAIN.format(more=", and the server's WAL," if is_postgres else ""))
    if others:
        lines.append(OLD_KEY_CAN_GO.format(more=ON_POSTGRES if is_postgres else ON_SQLITE))
    elif not done.was_plain:
        lines.append(NO_OTHER_KEY)
    return "\n".join(lines)
