"""Rows by the values of their columns.

SQLAlchemy takes longer to build a statement than SQLite to run it. So these are built once for each shape,
and any other statement that every turn runs is a constant with `bindparam`s.
"""

from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from typing import Any

from sqlalchemy import ColumnElement, Delete, Executable, FromClause, Insert, Table, Update, bindparam

from storage.transaction import Row, Tx


def find(tx: Tx, table: Table, /, **key: Any) -> Sequence[Row]:
    return tx.connection.execute(_select(table, *key), _bound(key)).all()


def add(tx: Tx, table: Table, values: Iterable[Any]) -> None:
    """The values are in the order of the table's columns."""
    tx.connection.execute(_insert(table), dict(zip(table.c.keys(), values, strict=True)))


def add_numbered(tx: Tx, table: Table, row: Mapping[str, Any]) -> int:
    """Returns the id that the database chose."""
    number: int = tx.connection.execute(_insert(table), row).inserted_primary_key[0]  # type: ignore[index]
    return number


def add_missing(tx: Tx, table: Table, each: Iterable[Iterable[Any]]) -> None:
    """Like `add` for several rows. One whose key is taken is skipped."""
    if new := [dict(zip(table.c.keys(), values, strict=True)) for values in each]:
        tx.connection.execute(_insert_or_skip(table, tx.insert), new)


def change(tx: Tx, table: Table, values: Mapping[str, Any], /, **key: Any) -> bool:
    """Whether there was such a row."""
    return bool(tx.connection.execute(_update(table, *key), {**values, **_bound(key)}).rowcount)


def remove(tx: Tx, table: Table, /, **key: Any) -> bool:
    """Whether there was such a row."""
    return bool(tx.connection.execute(_delete(table, *key), _bound(key)).rowcount)


def remove_each(tx: Tx, table: Table, keys: Iterable[Iterable[Any]]) -> None:
    """Each key has the values of the table's primary key."""
    names = table.primary_key.columns.keys()
    if each := [_bound(dict(zip(names, key, strict=True))) for key in keys]:
        tx.connection.execute(_delete(table, *names), each)


def given(table: FromClause, /, **values: Any) -> list[ColumnElement[bool]]:
    """A condition for each value that is not None."""
    return [table.c[name] == value for name, value in values.items() if value is not None]


def _bound(key: Mapping[str, Any]) -> dict[str, Any]:
    # An UPDATE reserves the columns' own names for their new values.
    return {f"is_{name}": value for name, value in key.items()}


def _matching(table: Table, names: Iterable[str]) -> list[ColumnElement[bool]]:
    return [table.c[name] == bindparam(f"is_{name}") for name in names]


@cache
def _select(table: Table, *names: str) -> Executable:
    return table.select().where(*_matching(table, names))


@cache
def _insert(table: Table) -> Insert:
    return table.insert()


@cache
def _insert_or_skip(table: Table, insert: Any) -> Any:
    return insert(table).on_conflict_do_nothing()


@cache
def _update(table: Table, *names: str) -> Update:
    return table.update().where(*_matching(table, names))


@cache
def _delete(table: Table, *names: str) -> Delete:
    return table.delete().where(*_matching(table, names))
