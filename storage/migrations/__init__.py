"""Brings a database up to this version's schema, with Alembic, which is imported only when one is behind."""

from pathlib import Path

from sqlalchemy import Connection, inspect, text

from storage.errors import SetupError


def revisions() -> list[str]:
    """Oldest first. A revision's file is named after it, as in `0001_initial.py`."""
    files = Path(__file__).with_name("versions").glob("[!_.]*.py")
    return sorted(file.stem.partition("_")[0] for file in files)


def is_current(connection: Connection) -> bool:
    """Raises SetupError for a schema that this version does not know."""
    if not inspect(connection).has_table("alembic_version"):
        return False
    found, known = connection.scalar(text("SELECT version_num FROM alembic_version")), revisions()
    if found is not None and found not in known:
        raise SetupError(
            f"The database comes from a newer Wipeboard (schema {found}). Upgrade Wipeboard, "
            "or restore a backup made by this version."
        )
    return bool(found == known[-1])


def upgrade(connection: Connection) -> None:
    """Runs inside the caller's transaction, so all pending revisions are applied or none is."""
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(Path(__file__).parent).replace("%", "%%"))
    command.upgrade(config, "head")


def is_earlier(revision: str) -> bool:
    """Whether this is one of our revisions, and not the newest."""
    return revision in revisions()[:-1]
