"""Puts a backup in the place of the store. The journal is replayed before anything can read the result."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from bot.forgetting import replay
from bot.forgetting.finish import finish_erasures
from storage.damage import find_damage
from storage.errors import DamagedBackup, SetupError, StorageFailure
from storage.journal import only_bot_in
from storage.journal.files import UNNAMED, JournalFile, file_name
from storage.opening import open_store, require_store
from storage.sqlite import restoring
from storage.sqlite.staging import staging_folder
from storage.tables import identity
from storage.transaction import Tx


@dataclass(frozen=True)
class Replayed:
    erasures: int
    was_ahead: bool  # the journal knew something that the backup did not
    begins: float | None  # these two are None without a journal
    ends: float | None
    damaged: int  # lines


@dataclass(frozen=True)
class Restore:
    folder: Path
    database_url: str | None
    keys: Sequence[bytes]
    journals: Sequence[Path]  # their folders
    also_read: Sequence[Path]  # more such folders, which are not written to

    async def run(self, backup: Path) -> tuple[Replayed, bool]:
        """Also returns whether the journal has all that the replaced database knew. Raises SetupError."""
        try:
            if self.database_url:
                return await self._on_postgres(backup, self.database_url)
            return await self._on_sqlite(backup)
        except OSError as error:
            raise SetupError(
                f"Cannot use {error.filename or self.folder} ({error.strerror}). "
                "Check the disk, and run this as the bot's user."
            ) from None

    async def _on_sqlite(self, backup: Path) -> tuple[Replayed, bool]:
        with staging_folder(self.folder) as staging, ExitStack() as until_swapped:
            restoring.stage(backup, staging)
            async with open_store(staging, None, owner=True, keys=self.keys) as staged:
                if await find_damage(staged):
                    raise DamagedBackup(backup)
                is_saved = await self._save_journal()
                until_swapped.enter_context(restoring.without_a_bot(self.folder))
                replayed = await staged.write(self._replay)
                await finish_erasures(staged)
            restoring.swap_in(staging, self.folder)
        return replayed, is_saved

    async def _on_postgres(self, backup: Path, url: str) -> tuple[Replayed, bool]:
        from storage.postgres.restoring import loaded, try_out

        try_out(backup, url, self.keys)
        is_saved = await self._save_journal()
        with loaded(backup, url, self.keys) as tx:
            replayed = self._replay(tx)
        async with open_store(self.folder, url, owner=True, keys=self.keys) as store:
            await finish_erasures(store)
        return replayed, is_saved

    async def _save_journal(self) -> bool:
        """A bot that was killed may not have journaled its last erasure. Nothing is replayed here."""
        try:
            require_store(self.folder, self.database_url)
            async with open_store(self.folder, self.database_url, owner=False, keys=self.keys) as store:
                bot_user = (await store.read(identity.state)).bot_user
                await store.journal.open(self.journals, bot_user or only_bot_in(self.journals))
                paths, failures = store.journal.paths, store.journal.failures
        except (SetupError, StorageFailure):
            return False
        if all(path in failures for path in paths):
            raise SetupError(
                f"Cannot write the journal {paths[0]} ({failures[paths[0]]}), so this restore could undo "
                "erasures. Nothing was changed."
            )
        return bool(bot_user)

    def _replay(self, tx: Tx) -> Replayed:
        folders = [*self.journals, *self.also_read]
        own = file_name(identity.state(tx).bot_user or only_bot_in(folders))
        files = [JournalFile(folder / name) for folder in folders for name in {own, UNNAMED}]
        for file in files:
            try:
                file.match([])
            except OSError as error:
                raise SetupError(
                    f"Cannot read the journal {file.path} ({error.strerror}). Nothing was changed."
                ) from None
        lines = {key: line for file in files for key, line in file.unmatched.items()}
        lacking = replay.for_the_operator(tx, sorted(lines.values(), key=lambda line: line.at))
        return Replayed(
            erasures=replay.count_erasures(lacking),
            was_ahead=bool(lacking),
            begins=min((file.oldest for file in files if file.oldest), default=None),
            ends=max((file.newest for file in files if file.newest), default=None),
            damaged=sum(file.damaged for file in files),
        )
