"""The child's side: a file's preview, a list of tables, or a query."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from io import BytesIO
from typing import Any

from bot.documents.content import DAMAGED
from bot.documents.tables import describing
from bot.documents.tables.loading import Table, load_tables
from bot.documents.tables.names import TableFile, quoted, tables_named
from bot.documents.tables.previews import preview
from bot.documents.tables.results import QueryFailure, UnknownTable
from bot.ports.failures import FileRefused


@dataclass
class Loaded:
    tables: list[Table] = field(default_factory=list)
    refusals: list[str] = field(default_factory=list)

    def description(self, *, with_notes: bool) -> str:
        describe = describing.summary if with_notes else describing.heading
        return "\n".join([*self.refusals, *(f"{t.file.name}: {describe(t)}" for t in self.tables)])


def answer(request: Mapping[str, Any], data: bytes) -> dict[str, Any]:
    stream = BytesIO(data)
    files = {TableFile(*file): stream.read(size) for file, size in request["files"]}
    if request["tables"] == "preview":
        return preview(*files.popitem())
    loaded = _load(files)
    if request["tables"] == "describe":
        return {"text": loaded.description(with_notes=False)}
    return _query(request, loaded)


def _load(files: Mapping[TableFile, bytes]) -> Loaded:
    loaded = Loaded()
    for file, data in files.items():
        try:
            tables, reason = load_tables(file, data), "it has no header with rows below it"
        except FileRefused as refusal:
            tables, reason = [], str(refusal)
        except MemoryError:
            raise
        except Exception:  # on broken input the libraries raise errors of every type
            tables, reason = [], DAMAGED
        loaded.tables += tables
        if not tables:
            loaded.refusals.append(f"{file.name} cannot be queried: {reason}.")
    return loaded


def _query(request: Mapping[str, Any], loaded: Loaded) -> dict[str, Any]:
    from bot.documents.tables import engine

    sql, named = request["sql"], dict[str, Table]()
    limits = {key: request[key] for key in ("max_rows", "seconds", "timezone")}
    try:
        for written, name in tables_named(sql).items():
            if table := _only([table for table in loaded.tables if table.answers_to(name)], written):
                named[written] = table
        result, columns = engine.run(sql, named, **limits)
    except QueryFailure as failure:
        text = "\n\n".join(filter(None, [str(failure), loaded.description(with_notes=True)]))
        return {"failure": text, "is_unknown_table": isinstance(failure, UnknownTable)}
    notes = [
        f"{quoted(table.name)}: {note}" if len(named) > 1 else note
        for name, table in named.items()
        for note in describing.notes(table, columns[name])
    ]
    files = [table.file.name for table in named.values()]
    return result | {"files": list(dict.fromkeys(files)), "notes": list(dict.fromkeys(notes))}


def _only(tables: Sequence[Table], name: str) -> Table | None:
    """The sheet Q1 of sales.xlsx has the same name as sales_q1.csv."""
    if len(tables) > 1:
        choices = (f"{quoted(t.file.own_stem + t.suffix)} for the one in {t.file.name}" for t in tables)
        raise QueryFailure(f"Several tables are called {name}. Write {', or '.join(choices)}.")
    return tables[0] if tables else None
