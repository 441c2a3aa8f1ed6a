"""Work that every start of the bot would repeat with the same result, done once for all tests in a process.

Real processes, such as those of tests/process.py, do it all themselves.
"""

import gc
import shutil
from contextlib import ExitStack, contextmanager
from importlib import import_module
from unittest import mock

from sqlalchemy import Engine, event

from storage.sqlite.database import FILE_NAME, SqliteDatabase

# The settings that each tool is built from.
TOOLS = {
    **dict.fromkeys(("calculate", "chart", "open_file", "query_table", "read_slack", "recall"), ()),
    **dict.fromkeys(("remember", "schedule", "search_slack", "send_file", "summarize"), ()),
    "fetch_page": ("tool_timeout_seconds",),
    "weather": ("geocoding_url", "weather_url", "weather_key"),
    "web_search": ("searxng_url",),
}


@contextmanager
def shared_between_starts():
    gc.freeze()  # or each full collection would walk every imported module
    gc.set_threshold(10_000)  # as `wipeboard run` does
    with ExitStack() as patches:
        for name, fields in TOOLS.items():
            module = import_module(f"bot.tools.{name}")
            patches.enter_context(mock.patch.object(module, "spec", _built_once(module.spec, fields)))
        event.listen(Engine, "engine_connect", _share_compiled_statements)
        yield


def _built_once(build, fields):
    built = {}

    def spec(*settings, **options):
        if options:
            return build(*settings, **options)
        key = tuple(getattr(settings[0], field) for field in fields)
        if key not in built:
            built[key] = build(*settings)
        return built[key]

    return spec


_dialects, _compiled = {}, {}


def _share_compiled_statements(connection):
    """SQLAlchemy keeps them for each engine, and by the identity of its dialect."""
    connection.dialect = _dialects.setdefault(connection.dialect.name, connection.dialect)
    connection.execution_options(compiled_cache=_compiled)


class EmptyStore:
    """A migrated SQLite file, to copy in place of running the migrations."""

    def __init__(self, folder):
        SqliteDatabase(folder, owner=True).close()
        self._file = folder / FILE_NAME

    def copy_to(self, folder):
        folder.mkdir(mode=0o700, parents=True)
        shutil.copy(self._file, folder)
