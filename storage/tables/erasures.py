"""The record of each erasure, as JSON without text. `bot.forgetting.record` says what it holds."""

import re
import secrets

from sqlalchemy import insert, select

from storage import rows
from storage.schema import erasures
from storage.transaction import Tx

_LETTERS = "0123456789ABCDEFGHJKMNPQRSTVWXYZ"  # without those that are taken for others


def new_id() -> str:
    """Random, since a restore sets every counter back."""
    return "-".join("".join(secrets.choice(_LETTERS) for _ in range(4)) for _ in range(3))


def id_from(typed: str) -> str | None:
    """As people copy or retype it. None if it cannot be an id."""
    letters = re.sub(r"[\W_]", "", typed).upper().translate(str.maketrans("OIL", "011"))
    if not re.fullmatch(f"[{_LETTERS}]{{12}}", letters):
        return None
    return f"{letters[:4]}-{letters[4:8]}-{letters[8:]}"


def add(tx: Tx, erasure_id: str, at: float, record: str) -> None:
    tx.connection.execute(insert(erasures), {"key": erasure_id, "at": at, "record": record})


def add_part(tx: Tx, erasure_id: str, at: float, record: str) -> None:
    """A large erasure records each step before the last as a part."""
    add(tx, f"{erasure_id}/{secrets.token_hex(6)}", at, record)


def parts(tx: Tx, erasure_id: str) -> list[str]:
    """Oldest first."""
    query = select(erasures.c.record).where(erasures.c.key.startswith(f"{erasure_id}/"))
    return list(tx.connection.scalars(query.order_by(erasures.c.at, erasures.c.id)))


def find(tx: Tx, erasure_id: str) -> str | None:
    return next((row.record for row in rows.find(tx, erasures, key=erasure_id)), None)
