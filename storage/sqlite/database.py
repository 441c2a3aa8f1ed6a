"""The default database: one SQLite file in a private folder."""

import shutil
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, nullcontext, suppress
from pathlib import Path
from typing import cast

from filelock import FileLock, Timeout
from langgraph.checkpoint.sqlite import SqliteSaver
from sqlalchemy import NullPool, StaticPool, create_engine
from sqlalchemy.exc import DBAPIError

from storage import migrations
from storage.errors import OlderBotRunning, SetupError, StorageFailure
from storage.keyring import Keyring
from storage.padding import PAGE_SIZE, ErasableSerializer
from storage.sqlite.staging import clear_leftover
from storage.store import Database
from storage.tables import sealing_keys
from storage.transaction import Tx

FILE_NAME = "wipeboard.db"
REPAIR_FOLDER = "repair"
BUSY_MILLISECONDS = 2000

PRAGMAS = (
    f"busy_timeout={BUSY_MILLISECONDS}",
    f"page_size={PAGE_SIZE}",
    "auto_vacuum=NONE",  # it would move overflow pages
    "secure_delete=ON",  # off by default in many builds
    "temp_store=MEMORY",
    "journal_mode=WAL",
    "synchronous=FULL",
    "wal_autocheckpoint=100",  # pages; at the default, the WAL is larger than a small store
    "journal_size_limit=0",
)
READING_PRAGMAS = ("PRAGMA query_only=ON", "PRAGMA temp_store=MEMORY")  # a temporary file could hold text


class _SaverInTransaction(SqliteSaver):
    """Leaves committing to the transaction that it is part of."""

    @contextmanager
    def cursor(self, transaction: bool = True) -> Iterator[sqlite3.Cursor]:
        with closing(self.conn.cursor()) as cursor:
            yield cursor


@contextmanager
def _commits_refused(connection: sqlite3.Connection) -> Iterator[None]:
    """A migration that committed part of its work, as `executescript` does, could not survive a kill."""
    connection.set_authorizer(
        lambda action, *_: sqlite3.SQLITE_DENY if action == sqlite3.SQLITE_TRANSACTION else sqlite3.SQLITE_OK
    )
    try:
        yield
    finally:
        connection.set_authorizer(None)


class SqliteDatabase(Database):
    scrubs_files = True
    is_a_server = False

    def __init__(self, folder: Path, *, owner: bool, keys: Sequence[bytes] = ()) -> None:
        """The `owner` is the one bot that serves the folder. Operator's commands open it beside that bot."""
        self.path = folder.expanduser() / FILE_NAME
        self.keyring = Keyring(keys)
        try:
            with ExitStack() as resources:
                self._open(resources, owner=owner)
                self._resources = resources.pop_all()
        except Timeout:
            if not owner:  # a command takes the lock only to migrate
                raise OlderBotRunning from None
            raise SetupError(
                f"Another Wipeboard is using {folder}. Stop it, or set WIPEBOARD_DATA_DIR to another folder."
            ) from None
        except OSError as error:
            raise SetupError(
                f"Cannot write to {folder} ({error.strerror}). Set WIPEBOARD_DATA_DIR to a writable folder."
            ) from None
        except (sqlite3.Error, StorageFailure) as error:
            raise SetupError(
                f"Cannot open {self.path} ({error}). Check its permissions and the disk, or restore a backup."
            ) from None

    def _open(self, resources: ExitStack, *, owner: bool) -> None:
        self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        lock = FileLock(self.path.with_suffix(".lock"), timeout=0, mode=0o600, thread_local=False)
        self._lock = lock
        if owner:
            resources.enter_context(lock)
            self.rewrite_files()
        clear_leftover(self.path.parent)
        if not self.path.exists():
            self.path.touch(mode=0o600)  # SQLite gives the WAL the same mode
        self._raw = sqlite3.connect(self.path, isolation_level=None, check_same_thread=False)
        resources.callback(self._raw.close)
        for pragma in PRAGMAS:
            self._raw.execute(f"PRAGMA {pragma}")
        engine = create_engine(
            "sqlite://", creator=lambda: self._raw, poolclass=StaticPool, hide_parameters=True
        )
        self._for_long_reads = create_engine(
            "sqlite://",
            creator=lambda: sqlite3.connect(self.path, isolation_level=None),
            poolclass=NullPool,
            hide_parameters=True,
        )
        self._connection = resources.enter_context(engine.connect())
        self._saver = _SaverInTransaction(self._raw, serde=ErasableSerializer())
        with self.transaction(write=False) as tx:
            current = migrations.is_current(tx.connection)
        with nullcontext() if current else lock:  # never migrate under a running bot
            self._saver.setup()  # first, since our migrations may rewrite checkpoints
            if not current:
                with self.transaction(write=True) as tx, _commits_refused(self._raw):
                    migrations.upgrade(tx.connection)
        # A migration leaves old pages in the files. The last process may have been killed before it got
        # here, so every open scrubs. If a reader or a full disk prevents that, the next erasure does it.
        with suppress(StorageFailure):
            self.scrub()

    @contextmanager
    def transaction(self, *, write: bool) -> Iterator[Tx]:
        try:
            with self._connection.begin():
                self._raw.execute("BEGIN IMMEDIATE" if write else "BEGIN")
                yield Tx(self._connection, self._saver, self.keyring, may_write=write)
        except (DBAPIError, sqlite3.Error) as error:
            self._raw.rollback()
            raise StorageFailure(str(getattr(error, "orig", error))) from None

    @contextmanager
    def reading_apart(self) -> Iterator[Tx]:
        try:
            with self._for_long_reads.connect() as connection:
                raw = cast(sqlite3.Connection, connection.connection.driver_connection)
                saver = _SaverInTransaction(raw, serde=ErasableSerializer())
                saver.is_setup = True
                for statement in (*READING_PRAGMAS, "BEGIN"):
                    raw.execute(statement)
                yield Tx(connection, saver, self.keyring, may_write=False)
        except (DBAPIError, sqlite3.Error) as error:
            raise StorageFailure(str(getattr(error, "orig", error))) from None

    def scrub(self) -> bool:
        # Without waiting: a reader would otherwise hold up every ack, and SQLite reports it only in the row.
        self._raw.execute("PRAGMA busy_timeout=0")
        try:
            busy, _, _ = self._raw.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
        except sqlite3.Error as error:
            raise StorageFailure(str(error)) from None
        finally:
            self._raw.execute(f"PRAGMA busy_timeout={BUSY_MILLISECONDS}")
        return not busy

    def rewrite_files(self) -> None:
        """A repair that was killed leaves a copy which no erasure would reach."""
        shutil.rmtree(self.path.with_name(REPAIR_FOLDER), ignore_errors=True)

    def has_bot_without(self, tx: Tx, key_id: str) -> bool:
        if key_id in sealing_keys.state(tx).in_use:  # a bot does not start without these
            return False
        try:
            with self._lock:  # which its owner can take again
                return False
        except Timeout:
            return True

    def close(self) -> None:
        self._resources.close()
