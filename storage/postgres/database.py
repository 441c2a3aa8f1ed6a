"""One connection whose write transactions take turns with those of every other replica."""

import logging
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any, cast

import psycopg
from psycopg.abc import Buffer
from psycopg.errors import LockNotAvailable
from psycopg.types.string import StrDumperUnknown
from sqlalchemy import Engine, NullPool, create_engine
from sqlalchemy.exc import DBAPIError

from storage.errors import ConnectionLost, OlderBotRunning, SetupError, StorageFailure
from storage.keyring import Keyring
from storage.postgres import connecting, holders, tables
from storage.serializer import MessageSerializer
from storage.store import Database
from storage.tables import sealing_keys
from storage.transaction import Tx

WRITE_LOCK = 0x77697065  # "wipe"; advisory locks are per database
FROZEN_SECONDS = 5
OLDER_BOT_SECONDS = 6  # one that was just killed looks alive for nearly so long
OLD_READER_SECONDS = 10

# Slack gets its ack after the commit, so that must be durable. Only `synchronous_commit = off` is overruled.
SESSION = f"""
    SET idle_in_transaction_session_timeout = '{FROZEN_SECONDS}s';
    SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off'
"""
BEGIN_READ = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"
# READ COMMITTED, since a snapshot would be taken before the wait for the lock and miss the previous writer.
BEGIN_WRITE = f"""
    BEGIN ISOLATION LEVEL READ COMMITTED;
    SET LOCAL lock_timeout = '2s';
    SELECT pg_advisory_xact_lock({WRITE_LOCK});
    SET LOCAL lock_timeout TO DEFAULT
"""
# Frees the lock of a replica that froze in mid-statement, which the server's idle timeout does not cover.
END_FROZEN_WRITER = f"""
    SELECT pg_terminate_backend(pid) FROM pg_locks JOIN pg_stat_activity USING (pid)
    WHERE locktype = 'advisory' AND objid = {WRITE_LOCK} AND granted AND datname = current_database()
      AND wait_event_type = 'Client' AND state_change < now() - interval '{FROZEN_SECONDS}s'
"""

# Even VACUUM FULL keeps the dead rows that an older transaction may still read.
HAS_OLDER_READER = """
    SELECT EXISTS (
        SELECT FROM pg_stat_activity WHERE datname = current_database() AND pid != pg_backend_pid()
        AND greatest(age(backend_xmin), age(backend_xid)) > age(%s::xid)
    )
"""

FAILURES = (DBAPIError, psycopg.Error)

log = logging.getLogger(__name__)


class _WithoutNul(StrDumperUnknown):
    """PostgreSQL's text cannot hold NUL. What people write is stored as bytes, and keeps it."""

    def dump(self, obj: str) -> Buffer | None:
        return super().dump(obj.replace("\0", "\ufffd"))


def _engine(dial: Callable[[], psycopg.Connection[Any]]) -> Engine:
    return create_engine(
        "postgresql+psycopg://",
        creator=dial,
        poolclass=NullPool,
        isolation_level="AUTOCOMMIT",  # we send our own BEGIN
        hide_parameters=True,
        use_native_hstore=False,
    )


def _saver(raw: psycopg.Connection[Any]) -> tables.SaverInTransaction:
    return tables.SaverInTransaction(raw, serde=MessageSerializer())


class PostgresDatabase(Database):
    scrubs_files = False
    is_a_server = True

    def __init__(self, url: str, *, owner: bool = False, keys: Sequence[bytes] = ()) -> None:
        """An `owner` is a running replica."""
        self.keyring, self._is_replica, self._was_away = Keyring(keys), owner, False
        self._is_migrated = False
        self.parameters = connecting.parameters(url)
        self._engine, self._for_long_reads = _engine(self._dial), _engine(self._new_connection)
        try:
            self._connect()
        except (*FAILURES, UnicodeError) as error:
            raise connecting.refusal(error) from None
        try:
            self._migrate()
        except (StorageFailure, SetupError) as error:
            self.close()
            if isinstance(error, SetupError):
                raise
            raise SetupError(
                f"Cannot set up the tables in PostgreSQL ({error}). "
                "WIPEBOARD_DATABASE_URL must name a writable database of Wipeboard's own, and its owner."
            ) from None
        self._is_migrated = True

    @contextmanager
    def transaction(self, *, write: bool) -> Iterator[Tx]:
        try:
            self._begin(write=write)
            with self._connection.begin():
                tx = Tx(self._connection, self._saver, self.keyring, may_write=write)
                if self._was_away:  # the key may have changed while nobody could see that we lack it
                    sealing_keys.state(tx)
                    self._was_away = False
                yield tx
        except FAILURES as error:
            kind = ConnectionLost if self._raw.closed else StorageFailure
            self.close()  # always reconnect, since the server may have become a read-only standby
            raise kind(connecting.reason(error)) from None

    @contextmanager
    def reading_apart(self) -> Iterator[Tx]:
        try:
            with self._for_long_reads.connect() as connection:
                raw = cast(psycopg.Connection[Any], connection.connection.driver_connection)
                raw.execute(BEGIN_READ)
                yield Tx(connection, _saver(raw), self.keyring, may_write=False)
        except FAILURES as error:
            raise StorageFailure(connecting.reason(error)) from None

    def scrub(self) -> bool:
        return True  # only the server can clear its files, by vacuuming and by recycling its WAL

    def rewrite_files(self) -> None:
        try:
            [(newest,)] = self._raw.execute("SELECT pg_current_xact_id()::xid::text").fetchall()
            give_up_at = time.monotonic() + OLD_READER_SECONDS
            while self._raw.execute(HAS_OLDER_READER, [newest]).fetchall() == [(True,)]:
                if time.monotonic() > give_up_at:
                    log.warning("an open transaction keeps plain text in dead rows; run VACUUM FULL after it")
                    break
                time.sleep(0.05)
            self._raw.execute(f"VACUUM FULL {', '.join(table for table, _ in tables.columns_with_text())}")
        except psycopg.Error as error:
            raise StorageFailure(connecting.reason(error)) from None

    def has_bot_without(self, tx: Tx, key_id: str) -> bool:
        return holders.any_without(tx, key_id)

    def close(self) -> None:
        self._connection.invalidate()

    def _migrate(self) -> None:
        give_up_at = time.monotonic() + OLDER_BOT_SECONDS
        while True:
            try:
                with self.transaction(write=True) as tx:
                    tables.migrate(tx)
                break
            except OlderBotRunning:
                if time.monotonic() > give_up_at:
                    raise
                time.sleep(0.5)
        while True:
            with self.transaction(write=True) as tx:
                if not tables.apply_next_queue_migration(tx):
                    return

    def _new_connection(self) -> psycopg.Connection[Any]:
        raw = psycopg.connect(**self.parameters, autocommit=True)
        raw.adapters.register_dumper(str, _WithoutNul)
        raw.execute(SESSION)
        return raw

    def _dial(self) -> psycopg.Connection[Any]:
        self._raw = self._new_connection()
        if self._is_replica:
            self._raw.execute(holders.announcement(self.keyring.ids))
        return self._raw

    def _connect(self) -> None:
        self._connection = self._engine.connect()
        self._saver = _saver(self._raw)

    def _begin(self, *, write: bool) -> None:
        """Reconnects if the connection died while idle, which is safe since nothing has run on it yet."""
        with suppress(psycopg.OperationalError):
            return self._send_begin(write=write)
        self.close()
        self._connect()
        self._was_away = self._is_migrated
        return self._send_begin(write=write)

    def _send_begin(self, *, write: bool) -> None:
        while True:
            try:
                self._raw.execute(BEGIN_WRITE if write else BEGIN_READ, prepare=False)
                return
            except LockNotAvailable:
                self._raw.rollback()
                self._raw.execute(END_FROZEN_WRITER)
