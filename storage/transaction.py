"""What a function that runs inside a transaction is handed."""

import time
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import sqlalchemy
from langgraph.checkpoint.base import BaseCheckpointSaver
from sqlalchemy import Connection, Table
from sqlalchemy.dialects import sqlite

from storage.keyring import Keyring

Row = sqlalchemy.Row[*tuple[Any, ...]]


@dataclass
class Tx:
    connection: Connection
    saver: BaseCheckpointSaver[str]  # LangGraph's saver, on the same connection
    keyring: Keyring
    now: float = field(default_factory=time.time)
    woken: set[str] = field(default_factory=set)  # lanes that have new work once this commits
    interrupts: bool = False  # this stops or evicts a turn, which must be cancelled once it commits
    damaged: Collection[str] = ()  # the checkpoints that are known to lie in damaged pages
    may_write: bool = True

    @property
    def insert(self) -> Callable[[Table], Any]:
        """Makes an INSERT with the ON CONFLICT clauses that both databases share."""
        if self.connection.dialect.name == "sqlite":
            return sqlite.insert
        from sqlalchemy.dialects import postgresql

        return postgresql.insert

    @contextmanager
    def rehearsal(self) -> Iterator["Tx"]:
        """Changes made through the yielded transaction are undone, so a preview runs the real code."""
        savepoint = self.connection.begin_nested()
        try:
            yield Tx(self.connection, self.saver, self.keyring, self.now, damaged=self.damaged)
        finally:
            savepoint.rollback()
