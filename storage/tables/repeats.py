"""Who has just asked an earlier message again. The ledger, which dates a question by its post, cannot say."""

from sqlalchemy import delete

from storage import rows
from storage.schema import repeats
from storage.transaction import Tx

SECONDS = 60


def add(tx: Tx, author: str) -> None:
    tx.connection.execute(delete(repeats).where(repeats.c.at <= tx.now - SECONDS))
    rows.add(tx, repeats, (author, tx.now))


def in_last_minute(tx: Tx, author: str) -> int:
    return sum(row.at > tx.now - SECONDS for row in rows.find(tx, repeats, author=author))
