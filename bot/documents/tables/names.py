"""What tables are called in SQL, and which of them a query names."""

import re
import unicodedata
from collections.abc import Sequence
from pathlib import PurePosixPath
from typing import NamedTuple

from bot.ports.reading import SharedFile

_SUFFIXES = (".csv", ".tsv", ".tab", ".txt", ".xlsx", ".xlsm")
_TOKEN = re.compile(
    r"""--[^\n]*|/\*.*?\*/|"(?:[^"]|"")*"|'(?:[^']|'')*'|`[^`]*`|[\w\x80-\U0010ffff]+|\S""", re.S
)
_BEFORE_A_TABLE = {"from", "join", "table", "describe", "show", "summarize", "pivot", "unpivot"}
_AFTER_THE_TABLES = {"select", "where", "group", "having", "order", "limit", "qualify", "window", "values"}


class TableFile(NamedTuple):
    """A file that may hold tables. Their names are its stem, and then the sheet if there are several."""

    name: str
    stem: str
    own_stem: str  # has part of the file's id, so it never comes to mean another file

    @property
    def is_txt(self) -> bool:
        """Spreadsheets save tables under this name too, but most such files are prose or logs."""
        return self.name.lower().endswith(".txt")

    def may_hold(self, table: str) -> bool:
        return any(f"{table}_".startswith(f"{stem}_") for stem in (self.stem, self.own_stem))


def table_files(files: Sequence[SharedFile]) -> dict[str, TableFile]:
    """By id. Of two files with one stem, the first keeps it, since a stored preview has said so."""
    found: dict[str, TableFile] = {}
    for file in files:
        if file.kind == "file" and file.name.lower().endswith(_SUFFIXES) and file.id not in found:
            stem = slug(PurePosixPath(file.name.replace("/", " ")).stem) or "data"
            own_stem = f"{stem}_{file.id[-4:].lower()}"
            is_taken = any(other.stem == stem for other in found.values())
            found[file.id] = TableFile(file.name, own_stem if is_taken else stem, own_stem)
    return found


def slug(name: str) -> str:
    """Makes q1_sales of "Q1 Sales"."""
    letters = unicodedata.normalize("NFKC", name).lower()
    return "_".join("".join(c if unicodedata.category(c)[0] in "LMN" else " " for c in letters).split())


def quoted(name: str) -> str:
    return '"{}"'.format(name.replace('"', '""'))


def tables_named(sql: str) -> dict[str, str]:
    """Each name that stands where a table does, with the table that it means: "Q1 Sales.csv" is q1_sales.

    This only chooses what to download and load. DuckDB decides what the query may do.
    """
    named, previous = {}, ""
    lists_tables = [False]  # for each open bracket, whether a comma there comes before a table
    for token in _TOKEN.findall(sql):
        word = token.lower()
        if token.startswith(("--", "/*")) or (previous in _BEFORE_A_TABLE and word == "main"):
            continue
        expects_table = previous in _BEFORE_A_TABLE or (lists_tables[-1] and previous in ("(", ","))
        if token in "([":
            lists_tables.append(expects_table)
        elif token in ")]":
            lists_tables = lists_tables[:-1] or [False]
        elif word in _BEFORE_A_TABLE or word in _AFTER_THE_TABLES:
            lists_tables[-1] = word in ("from", "join")
        elif expects_table and slug(token):
            name = token[1:-1].replace(token[0] * 2, token[0]) if token[0] in "\"'`" else token
            named[name] = slug(name.rpartition(".")[0] if name.lower().endswith(_SUFFIXES) else name)
        previous = "from" if token == "." and expects_table else word
    return named
