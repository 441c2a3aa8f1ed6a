"""One connection whose write transactions take turns with those of every other replica."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import psycopg
from langgraph.checkpoint.serde.jsonplus import JsonPlusSerializer
from psycopg.abc import Buffer
from psycopg.errors import LockNotAvailable
from psycopg.types.string import StrDumperUnknown
from sqlalchemy import NullPool, create_engine
from sqlalchemy.exc import DBAPIError

from storage.errors import ConnectionLost, SetupError, StorageFailure
from storage.postgres import connecting, tables
from storage.store import Database
from storage.transaction import Tx

WRITE_LOCK = 0x77697065  # "wipe"; advisory locks are per database
FROZEN_SECONDS = 5

# An ack must mean durable, so a server that is tuned to commit lazily is overruled. A stricter one is not.
SESSION = f"""
    SET idle_in_transaction_session_timeout = '{FROZEN_SECONDS}s';
    SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off'
"""
BEGIN_READ = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"
# A writer keeps no snapshot, since that would date from before its wait for the lock.
BEGIN_WRITE = f"""
    BEGIN ISOLATION LEVEL READ COMMITTED;
    SET LOCAL lock_timeout = '2s';
    SELECT pg_advisory_xact_lock({WRITE_LOCK});
    SET LOCAL lock_timeout TO DEFAULT
"""
# The server's own timeout ends only idle sessions, and one that froze in mid-statement counts as active.
END_FROZEN_WRITER = f"""
    SELECT pg_terminate_backend(pid) FROM pg_locks JOIN pg_stat_activity USING (pid)
    WHERE locktype = 'advisory' AND objid = {WRITE_LOCK} AND granted AND datname = current_database()
      AND wait_event_type = 'Client' AND state_change < now() - interval '{FROZEN_SECONDS}s'
"""

FAILURES = (DBAPIError, psycopg.Error)


class _WithoutNul(StrDumperUnknown):
    """PostgreSQL's text cannot hold NUL. What people write is stored as bytes, and keeps it."""

    def dump(self, obj: str) -> Buffer | None:
        return super().dump(obj.replace("\0", "\ufffd"))


class PostgresDatabase(Database):
    scrubs_files = False

    def __init__(self, url: str) -> None:
        self.parameters = connecting.parameters(url)
        self._engine = create_engine(
            "postgresql+psycopg://",
            creator=self._dial,
            poolclass=NullPool,
            isolation_level="AUTOCOMMIT",  # `transaction` sends its own BEGIN
            hide_parameters=True,
            use_native_hstore=False,
        )
        try:
            self._connect()
        except (*FAILURES, UnicodeError) as error:
            raise connecting.refusal(error) from None
        try:
            with self.transaction(write=True) as tx:
                tables.migrate(tx)
        except (StorageFailure, SetupError) as error:
            self.close()
            if isinstance(error, SetupError):
                raise
            raise SetupError(
                f"Cannot set up the tables in PostgreSQL ({error}). "
                "WIPEBOARD_DATABASE_URL must name a writable database of Wipeboard's own, and its owner."
            ) from None

    @contextmanager
    def transaction(self, *, write: bool) -> Iterator[Tx]:
        try:
            self._begin(write=write)
            with self._connection.begin():
                yield Tx(self._connection, self._saver)
        except FAILURES as error:
            kind = ConnectionLost if self._raw.closed else StorageFailure
            self.close()  # a server that has turned into a standby is left this way too
            raise kind(connecting.reason(error)) from None

    def scrub(self) -> bool:
        return True  # only the server can clear its files, by vacuuming and by recycling its WAL

    def close(self) -> None:
        self._connection.invalidate()

    def _dial(self) -> psycopg.Connection[Any]:
        self._raw = psycopg.connect(**self.parameters, autocommit=True)
        self._raw.adapters.register_dumper(str, _WithoutNul)
        self._raw.execute(SESSION)
        return self._raw

    def _connect(self) -> None:
        self._connection = self._engine.connect()
        strict = JsonPlusSerializer(allowed_msgpack_modules=None)
        self._saver = tables.SaverInTransaction(self._raw, serde=strict)

    def _begin(self, *, write: bool) -> None:
        """A connection that died while it was idle is replaced unnoticed: nothing has run on it yet."""
        with suppress(psycopg.OperationalError):
            return self._send_begin(write=write)
        self.close()
        self._connect()
        return self._send_begin(write=write)

    def _send_begin(self, *, write: bool) -> None:
        while True:
            try:
                self._raw.execute(BEGIN_WRITE if write else BEGIN_READ, prepare=False)
                return
            except LockNotAvailable:
                self._raw.rollback()
                self._raw.execute(END_FROZEN_WRITER)
