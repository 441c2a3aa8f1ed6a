"""How many bots are running on a store."""

from pathlib import Path

from filelock import FileLock, Timeout

from storage.errors import SetupError
from storage.sqlite.database import FILE_NAME
from storage.transaction import Tx


def replicas(tx: Tx) -> int:
    """For a running bot, which counts itself. A replica joins before it listens, and leaves after."""
    if tx.connection.dialect.name != "postgresql":
        return 1
    from storage.postgres.queue import PRESENT_REPLICAS

    return max(1, tx.connection.scalar(PRESENT_REPLICAS))


def running_bots(folder: Path, database_url: str | None) -> int:
    """For a command. It does not open the store, which would create or migrate it. Raises SetupError."""
    return _on_sqlite(folder) if database_url is None else _on_postgres(database_url)


def _on_sqlite(folder: Path) -> int:
    path = folder.expanduser() / FILE_NAME
    try:
        if not path.is_file():
            return 0
        with FileLock(path.with_suffix(".lock"), timeout=0, mode=0o600):
            return 0
    except Timeout:
        return 1
    except OSError as error:
        raise SetupError(f"Cannot open the data folder ({error.strerror}).") from None


def _on_postgres(url: str) -> int:
    try:
        import psycopg

        from storage.postgres import connecting
        from storage.postgres.queue import PRESENT_REPLICAS
    except ImportError:
        raise SetupError("WIPEBOARD_DATABASE_URL needs the postgres extra.") from None
    try:
        with psycopg.connect(**connecting.parameters(url)) as server:
            return sum(count for (count,) in server.execute(PRESENT_REPLICAS.text.encode()))
    except (psycopg.Error, UnicodeError) as error:
        raise connecting.refusal(error) from None
