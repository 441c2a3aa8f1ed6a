"""Opens the store as the operator has set it up, and brings it up to its journal."""

from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager, suppress
from pathlib import Path

from bot.forgetting import replay
from bot.settings import Settings
from handlers.configuration import database_url
from storage.copying import is_empty
from storage.errors import StorageFailure
from storage.journal import only_bot_in
from storage.opening import awaits_migration, open_store, require_store, store_exists
from storage.store import Store
from storage.tables import identity


@asynccontextmanager
async def open_configured(
    settings: Settings, *, owner: bool, asks_slack: bool = False
) -> AsyncIterator[Store]:
    """`owner` is true for a running bot. A caller that `asks_slack` who the bot is must then call `claim`."""
    async with open_as_found(settings, owner=owner) as store:
        bot_user = (await store.read(identity.state)).bot_user
        # An empty store needs no replay, and may be another bot's or the target of a move.
        if bot_user or not (asks_slack or await store.read(is_empty)):
            bot_user = bot_user or only_bot_in(journal_folders(settings))
            await store.journal.open(journal_folders(settings), bot_user)
            await replay.keep_up(store)
        try:
            yield store
        finally:
            with suppress(StorageFailure):  # the next start saves the rest
                await (replay.mark(store) if owner else store.journal.save())


def existing_store(settings: Settings) -> AbstractAsyncContextManager[Store]:
    """For a command, which must not create one."""
    require_store(settings.data_dir, database_url(settings))
    return open_configured(settings, owner=False)


def has_current_store(settings: Settings) -> bool:
    """Whether it can be opened without being created or migrated, which `doctor` must not do."""
    folder, url = settings.data_dir, database_url(settings)
    return store_exists(folder, url) and not awaits_migration(folder, url)


def open_as_found(settings: Settings, *, owner: bool = False) -> AbstractAsyncContextManager[Store]:
    """Without a replay of the journal, which would hide from `verify` what a restore has brought back."""
    url, keys = database_url(settings), settings.encryption_keys
    return open_store(
        settings.data_dir, url, owner=owner, keys=keys, takeover_seconds=settings.takeover_seconds
    )


async def claim(store: Store, settings: Settings, bot_user: str) -> None:
    """A new store, and a backup from before the journal, learn only now which journal is theirs."""
    if (await store.read(identity.state)).bot_user != bot_user:
        await store.journal.open(journal_folders(settings), bot_user)
        await replay.keep_up(store)
        await store.write(identity.change, bot_user=bot_user)


async def replay_journal(settings: Settings) -> None:
    """Replays the journal, and adds to it what it lacks."""
    async with open_configured(settings, owner=False):
        pass


def journal_folders(settings: Settings) -> list[Path]:
    return [folder.expanduser() for folder in (settings.data_dir, settings.backup_dir) if folder]
