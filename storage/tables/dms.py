"""One text-free row for each DM: the conversation that its main box goes on with."""

from typing import Any, NamedTuple

from storage import rows
from storage.schema import dms
from storage.transaction import Tx


class Dm(NamedTuple):
    channel: str
    conversation: str | None = None  # None after `new`, until the next message
    since: float = 0  # by Slack's clock: no older message of the main box is part of that conversation
    active_at: float = 0  # its newest question
    heard: int = 0  # the last outage after which the main box held nothing that memory lacks


def find(tx: Tx, channel: str) -> Dm | None:
    return next((Dm(*row) for row in rows.find(tx, dms, channel=channel)), None)


def put(tx: Tx, dm: Dm) -> None:
    if not rows.change(tx, dms, dm._asdict(), channel=dm.channel):
        rows.add(tx, dms, dm)


def change(tx: Tx, channel: str, **values: Any) -> None:
    rows.change(tx, dms, values, channel=channel)
