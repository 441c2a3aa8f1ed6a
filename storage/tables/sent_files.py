"""The files that answers have sent. A row is written before the upload, and holds not even the name."""

from collections.abc import Collection
from typing import NamedTuple

from sqlalchemy import select, update

from storage import batches, rows
from storage.schema import sent_files
from storage.sources import Source, Thread
from storage.transaction import Tx

s = sent_files.c

_BY_ID = select(sent_files).where(batches.among(s.id))
_BY_MESSAGE = select(sent_files).where(batches.among(s.ts, channel=s.channel))
_CHANGE_BY_MESSAGE = update(sent_files).where(batches.among(s.ts, channel=s.channel))


class SentFile(NamedTuple):
    id: str
    channel: str
    root: str
    question: str
    job: int
    ts: str = ""  # of its message, which Slack posts some time after the upload
    withdrawn: bool = False  # the bot deletes it itself, so that deletion is nobody's wish to forget

    @property
    def thread(self) -> Thread:
        return Thread(self.channel, self.root)

    @property
    def source(self) -> Source:
        return Source.file(self.id, self.ts)


def add(tx: Tx, file: SentFile) -> None:
    rows.add(tx, sent_files, file)


def find(tx: Tx, file_id: str) -> SentFile | None:
    return next(iter(among(tx, [file_id])), None)


def among(tx: Tx, file_ids: Collection[str]) -> list[SentFile]:
    return [SentFile(*row) for row in batches.fetch(tx, _BY_ID, file_ids)]


def in_thread(tx: Tx, thread: Thread) -> list[SentFile]:
    return [SentFile(*row) for row in rows.find(tx, sent_files, **thread.key)]


def carried_by(tx: Tx, messages: Collection[tuple[str, str]]) -> list[SentFile]:
    """`messages` are named by channel and ts."""
    return [SentFile(*row) for row in batches.fetch(tx, _BY_MESSAGE, messages)]


def change(tx: Tx, file_id: str, **values: str | bool) -> None:
    rows.change(tx, sent_files, values, id=file_id)


def mark_withdrawn(tx: Tx, messages: Collection[tuple[str, str]]) -> None:
    batches.run(tx, _CHANGE_BY_MESSAGE, messages, withdrawn=True)
