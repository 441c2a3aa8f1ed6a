"""The daily backups, and the day by which they have forgotten too."""

import asyncio
import logging
import math
import threading
import time
from datetime import UTC, date, datetime, timedelta
from functools import partial
from pathlib import Path

from bot import metrics
from bot.settings import Settings
from storage import backup_folder
from storage.apart import apart
from storage.backup import back_up
from storage.errors import SetupError
from storage.programs import Stopped
from storage.store import Store
from storage.tables import inbox
from storage.transaction import Tx

CHECK_SECONDS = 60
RETRY_SECONDS = 900  # a copy that fails may be a large one
WATCH_SECONDS = 0.2
ERASURE_SECONDS = 1.0  # how long a copy may hold up a scrub
# Frequent erasures would drop every copy that takes longer than that, so later tries are given more time.
TRIES_BEFORE_HOLDING_LONGER = 10
LONGEST_ERASURE_SECONDS = 3.0  # a deleted message must have left the files after five
TIDY_SECONDS = 1.0  # how long a shutdown waits for a half-written file to be removed
OVERDUE = timedelta(hours=26)

log = logging.getLogger(__name__)


def clear_by(settings: Settings, at: float) -> date | None:
    """The first UTC day on which the backup folder holds nothing that was erased at `at`.

    A backup is named before its copy begins, and goes at the first check after its days are over, whether
    or not a newer one could be taken. That needs a running bot. None without a backup folder.
    """
    if settings.backup_dir is None:
        return None
    gone = datetime.fromtimestamp(at, UTC) + timedelta(days=settings.backup_days, seconds=2 * CHECK_SECONDS)
    return gone.date() + timedelta(days=1)


class DailyBackups:
    """Two jobs, so that a copy which fails or hangs never delays the deletion that receipts promise."""

    def __init__(self, settings: Settings, folder: Path, database_url: str | None, store: Store) -> None:
        self._settings, self._folder, self._url, self._store = settings, folder, database_url, store
        self._started = datetime.now(UTC)
        self._newest: datetime | None = None
        self._retry_at = 0.0
        self._copy_failed = self._prune_failed = False
        self._dropped = 0  # copies that gave way to an erasure since the last backup

    async def prune(self) -> None:
        """Every replica does this, so it needs no database."""
        try:
            await self._look()
            await apart(
                partial(backup_folder.prune, self._folder, self._settings.backup_days, datetime.now(UTC))
            )
        except OSError as error:
            metrics.ERRORS.labels("backup").inc()
            if not self._prune_failed:
                log.error("expired backups cannot be deleted", extra={"code": error.strerror})
            self._prune_failed = True
        else:
            self._prune_failed = False

    async def take(self) -> None:
        """One for each UTC day. The folder says whether it has been taken."""
        if time.monotonic() < self._retry_at:
            return
        self._retry_at = math.inf  # while this one runs
        pause = 0
        try:
            await self._look()
            if not self._has_todays():
                await self._store.lanes.lead(self._copy)
        except Stopped:
            self._dropped += 1
            log.info("the backup gave way to an erasure, and will be tried again")
        except (OSError, SetupError) as error:
            metrics.ERRORS.labels("backup").inc()
            log.error("the daily backup failed", extra={"code": getattr(error, "strerror", str(error))})
            self._copy_failed, pause = True, RETRY_SECONDS
        finally:
            self._retry_at = time.monotonic() + pause

    def warnings(self) -> list[str]:
        found = {
            "the daily backup is failing": self._copy_failed,
            "expired backups cannot be deleted": self._prune_failed,
            "the daily backup keeps giving way to erasures": self._is_starved(),
            "no backup has been taken for over a day": (
                datetime.now(UTC) - max(self._newest or self._started, self._started) > OVERDUE
            ),
        }
        return [warning for warning, applies in found.items() if applies]

    def _is_starved(self) -> bool:
        return self._dropped >= TRIES_BEFORE_HOLDING_LONGER

    def _has_todays(self) -> bool:
        return self._newest is not None and self._newest.date() == datetime.now(UTC).date()

    async def _look(self) -> None:
        # A name from the future, after a wrong clock, must not pass for a good backup.
        newest = await apart(lambda: backup_folder.newest(self._folder, self._url, datetime.now(UTC)))
        self._newest = newest.at if newest else None
        metrics.LAST_BACKUP.set(newest.at.timestamp() if newest else 0)
        if self._has_todays():
            self._copy_failed, self._dropped = False, 0

    async def _copy(self) -> None:
        stop = threading.Event()
        patience = LONGEST_ERASURE_SECONDS if self._is_starved() else ERASURE_SECONDS
        copying = apart(partial(back_up, self._settings.data_dir, self._url, f"{self._folder}/", stop))
        try:
            while not (await asyncio.wait([copying], timeout=WATCH_SECONDS))[0]:
                # On PostgreSQL, this read is what ends the copy of a replica that no longer leads.
                if await self._store.read(_erasure_waits, patience) and self._store.database.scrubs_files:
                    stop.set()
        finally:
            stop.set()
            await asyncio.wait([copying], timeout=TIDY_SECONDS)
        log.info("took the daily backup", extra={"file": copying.result().name})
        await self._look()


def _erasure_waits(tx: Tx, seconds: float) -> bool:
    since = inbox.oldest(tx, "erasure")
    return since is not None and tx.now - since > seconds
