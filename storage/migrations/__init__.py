"""Brings a database up to this version's schema, with Alembic."""

from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import Connection

from storage.errors import SetupError


def _config(connection: Connection) -> Config:
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(Path(__file__).parent).replace("%", "%%"))
    return config


def is_current(connection: Connection) -> bool:
    """Raises SetupError for a schema that this version does not know."""
    scripts = ScriptDirectory.from_config(_config(connection))
    found = MigrationContext.configure(connection).get_current_revision()
    if found is not None and found not in {script.revision for script in scripts.walk_revisions()}:
        raise SetupError(
            f"The database comes from a newer Wipeboard (schema {found}). Upgrade Wipeboard, "
            "or restore a backup made by this version."
        )
    return found == scripts.get_current_head()


def upgrade(connection: Connection) -> None:
    """Runs inside the caller's transaction, so all pending revisions are applied or none is."""
    command.upgrade(_config(connection), "head")


def is_earlier(revision: str) -> bool:
    """Whether this is one of our revisions, and not the newest."""
    scripts = ScriptDirectory(str(Path(__file__).parent))
    return revision in {script.revision for script in scripts.walk_revisions() if not script.is_head}
