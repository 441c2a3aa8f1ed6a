"""Opens the store in a child process for each line of input, and kills that with SIGKILL in the migration.

A line of `N` kills it before its Nth change, or before the commit if that comes first. `committed` kills it
just after the commit. The answer is a line that says where it died. Forking saves importing each time.
"""

import gc
import os
import signal
import sys
import traceback
from pathlib import Path

from sqlalchemy import Engine, event
from sqlalchemy.engine.default import DefaultDialect

from storage.postgres.database import PostgresDatabase
from storage.sqlite.database import SqliteDatabase

CHANGES = ("CREATE", "ALTER", "DROP", "INSERT", "UPDATE", "DELETE")


def die(where):
    print(where, flush=True)
    os.kill(os.getpid(), signal.SIGKILL)


def open_until(point):
    changes, commit = 0, DefaultDialect.do_commit

    @event.listens_for(Engine, "before_cursor_execute")
    def count(connection, cursor, statement, *_):
        nonlocal changes
        if (
            connection.dialect.name == "sqlite"
        ):  # so that uncommitted pages reach the WAL, as in a large store
            cursor.execute("PRAGMA cache_size=1")
        changes += statement.lstrip().upper().startswith(CHANGES)
        if str(changes) == point:
            die("at a change")

    def commit_and_die(dialect, connection):
        if changes and point != "committed":
            die("before the commit")
        commit(dialect, connection)
        if changes:
            die("after the commit")

    DefaultDialect.do_commit = commit_and_die
    if url := os.environ.get("WIPEBOARD_DATABASE_URL"):
        PostgresDatabase(url)
    else:
        SqliteDatabase(Path(os.environ["WIPEBOARD_DATA_DIR"]), owner=True)
    die("with nothing to migrate")


if __name__ == "__main__":
    gc.freeze()  # or each child would copy all memory in its first collection
    for line in sys.stdin:
        if not os.fork():
            try:
                open_until(line.strip())
            finally:
                print(repr(traceback.format_exc()), flush=True)
                os._exit(1)
        os.wait()
