"""Brings a database up to this version's schema, with Alembic, which is imported only when one is behind."""

from pathlib import Path

from sqlalchemy import Column, Connection, MetaData, String, Table, inspect, select

from storage import schema
from storage.errors import SetupError

_version = Table("alembic_version", MetaData(), Column("version_num", String(32), primary_key=True))


def revisions() -> list[str]:
    """Oldest first. A revision's file is named after it, as in `0001_initial.py`."""
    files = Path(__file__).with_name("versions").glob("[!_.]*.py")
    return sorted(file.stem.partition("_")[0] for file in files)


def is_current(connection: Connection) -> bool:
    """Raises SetupError for a schema that this version does not know."""
    if not inspect(connection).has_table(_version.name):
        return False
    found, known = connection.scalar(select(_version)), revisions()
    if found is not None and found not in known:
        raise SetupError(
            f"The database comes from a newer Wipeboard (schema {found}). Upgrade Wipeboard, "
            "or restore a backup made by this version."
        )
    return bool(found == known[-1])


def upgrade(connection: Connection) -> None:
    """Runs inside the caller's transaction, so all pending revisions are applied or none is."""
    if connection.dialect.name == "sqlite" and not inspect(connection).has_table(_version.name):
        _create(connection)
    else:
        apply_revisions(connection)


def _create(connection: Connection) -> None:
    """What all the revisions would build, without the 13 MB that Alembic takes. A test compares the two."""
    schema.metadata.create_all(connection, checkfirst=False)
    _version.create(connection)
    connection.execute(_version.insert().values(version_num=revisions()[-1]))
    connection.execute(schema.gaps.insert().values(last=1, last_lossy=1, listening_at=0, clock_offset=0))
    connection.execute(schema.identity.insert().values(bot_user="", marks=0))


def apply_revisions(connection: Connection) -> None:
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(Path(__file__).parent).replace("%", "%%"))
    command.upgrade(config, "head")


def is_earlier(revision: str) -> bool:
    """Whether this is one of our revisions, and not the newest."""
    return revision in revisions()[:-1]
