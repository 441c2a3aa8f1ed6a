"""A consistent copy of the SQLite file, while the bot runs."""

import os
import sqlite3
import tempfile
import time
from contextlib import closing
from pathlib import Path

from storage.errors import SetupError
from storage.opening import require_store
from storage.sqlite.database import FILE_NAME


def back_up(folder: Path, database_url: str | None, place: str) -> Path:
    """`place` is a new file, or a folder to put one in. Returns the file, which only its owner can read."""
    if database_url:
        raise SetupError(
            'The data is in PostgreSQL. Use: pg_dump --format=custom --file=FILE "$WIPEBOARD_DATABASE_URL"'
        )
    require_store(folder, None)
    target = Path(place)
    try:
        if target.is_dir() or place.endswith(("/", os.sep)):
            target /= time.strftime("wipeboard-%Y%m%d-%H%M%S.db", time.gmtime())
        if target.resolve().is_relative_to(folder.resolve()):
            raise SetupError("A backup keeps what is forgotten later, so put it outside the data folder.")
        if target.exists():
            raise SetupError(f"{target} exists already. Choose another name.")
        handle, name = tempfile.mkstemp(dir=target.parent, prefix=f".{target.name}.")
        os.close(handle)
        try:
            _copy(folder / FILE_NAME, Path(name))
            Path(name).replace(target)
        finally:
            Path(name).unlink(missing_ok=True)
    except OSError as error:
        raise SetupError(f"Cannot write {target} ({error.strerror}). Choose another place.") from None
    except sqlite3.Error as error:
        raise SetupError(
            f"The backup failed ({error}). Check the database's permissions and the disk."
        ) from None
    return target


def _copy(source: Path, target: Path) -> None:
    # Page for page and in one step: VACUUM INTO would repack the rows that are padded to be erasable.
    with (
        closing(sqlite3.connect(f"{source.resolve().as_uri()}?mode=rw", uri=True)) as original,
        closing(sqlite3.connect(target)) as copy,
    ):
        original.backup(copy)
        if copy.execute("PRAGMA quick_check").fetchone() != ("ok",):
            raise sqlite3.DatabaseError("the database is damaged")
        # Slack will not repeat the events since the backup, so a restore must never pass for a short outage.
        if "listening_at" in {column[1] for column in copy.execute("PRAGMA table_info(gaps)")}:
            copy.execute("UPDATE gaps SET listening_at = 0")
        # The bot is about to make these calls, and must not make them again after a restore.
        copy.execute("UPDATE approvals SET state = 'started' WHERE state = 'approved'")
        copy.commit()
