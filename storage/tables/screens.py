"""The ids of what a person had on screen when they asked in a DM. A retry or an approval needs them again."""

from typing import NamedTuple

from sqlalchemy import delete

from storage import rows
from storage.schema import screens
from storage.transaction import Tx

KEPT_SECONDS = 24 * 3600


class Screen(NamedTuple):
    channel: str
    ts: str = ""  # of the message or thread that is open in it


def add(tx: Tx, dm: str, question: str, screen: Screen) -> None:
    tx.connection.execute(delete(screens).where(screens.c.at < tx.now - KEPT_SECONDS))
    rows.add_missing(tx, screens, [(dm, question, *screen, tx.now)])


def find(tx: Tx, dm: str, question: str) -> Screen | None:
    found = rows.find(tx, screens, channel=dm, ts=question)
    return next((Screen(row.source_channel, row.source_ts) for row in found), None)
