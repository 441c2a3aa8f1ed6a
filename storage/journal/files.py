"""One file of the journal. It only grows, and several processes may add to it. These calls block."""

import logging
import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from filelock import FileLock

from storage.durable import sync
from storage.journal.lines import Line, decoded

UNNAMED = "journal.jsonl"  # what commands write until a bot has said whose store this is
LOCK_SECONDS = 5

log = logging.getLogger(__name__)


def file_name(bot_user: str) -> str:
    """Two bots may share a folder, and neither must replay the other's erasures."""
    return f"journal-{bot_user}.jsonl" if bot_user else UNNAMED


def only_bot_in(folders: Iterable[Path]) -> str:
    """The bot user whose journal lies there. Empty unless there is exactly one."""
    names: set[str] = set()
    for folder in folders:
        with suppress(OSError):
            names |= {path.stem.partition("-")[2] for path in folder.glob(file_name("*"))}
    return names.pop() if len(names) == 1 else ""


def look_up(folder: Path, bot_user: str, key: str) -> Line | None:
    """That line of the bot's journal in the folder. None too if the journal cannot be read."""
    for name in {file_name(bot_user or only_bot_in([folder])), UNNAMED}:
        with suppress(OSError), (folder / name).open("rb") as file:
            for line in (decoded(raw) for raw in file if key.encode() in raw):
                if line and line.key == key:
                    return line
    return None


def is_there(path: Path) -> bool:
    """False too if its folder is closed to us, as a replica's data folder may be."""
    return os.path.exists(path)  # noqa: PTH110 - Path.exists would raise


class FileReplaced(Exception):
    """The file is not the one that was read before, so it may lack what that one had."""


class FileUnreadable(OSError):
    pass


class JournalFile:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.start_over()

    def start_over(self) -> None:
        self.unmatched: dict[str, Line] = {}  # read here, and not yet met in the database
        self.oldest: float | None = None  # without audit rows, which may be from before there was a journal
        self.newest: float | None = None
        self._marks = 0
        self._inode: int | None = None
        self._offset = 0
        self.damaged = 0  # lines

    def match(self, lines: Sequence[Line]) -> list[Line]:
        """Reads what others have added. Returns those of the database's lines that the file lacks."""
        self._read_on()
        lacking = [line for line in lines if self.unmatched.pop(line.key, None) is None]
        return [line for line in lacking if line.kind != "mark" or line.data["number"] > self._marks]

    def add(self, lines: Sequence[Line]) -> None:
        """Durably, unless it has them."""
        if not (lacking := self.match(lines)):
            return
        with self._lock():
            is_new = self._inode is None
            lacking = self.match(lacking)
            with open(self.path, "ab", opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
                file.truncate(self._offset)  # a line that a crash cut off, whose row is still in the database
                file.write(b"".join(line.encoded() for line in lacking))
                file.flush()
                os.fsync(file.fileno())
            if is_new:
                sync(self.path.parent)  # or a power cut could lose its name
            self.match(lacking)

    def try_out(self) -> None:
        """Raises OSError if its folder cannot be written."""
        with self._lock():
            pass

    def _lock(self) -> FileLock:
        self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        return FileLock(self.path.with_suffix(".lock"), timeout=LOCK_SECONDS, mode=0o600)

    def _read_on(self) -> None:
        status = self.path.stat() if is_there(self.path) else None
        if self._inode is not None and (
            status is None or status.st_ino != self._inode or status.st_size < self._offset
        ):
            raise FileReplaced
        if status is None or (self._inode is not None and status.st_size == self._offset):
            return
        try:
            with self.path.open("rb") as file:
                file.seek(self._offset)
                self._inode = status.st_ino
                for raw in file:
                    if raw.endswith(b"\n"):  # else it may still be being written
                        self._offset += len(raw)
                        self._take(raw)
        except OSError as error:
            raise FileUnreadable(error.errno, error.strerror) from None

    def _take(self, raw: bytes) -> None:
        if (line := decoded(raw)) is None:
            if raw.strip():
                self.damaged += 1
                log.warning("skipped a damaged line of the journal", extra={"file": self.path.name})
            return
        self.newest = max(self.newest or 0, line.at)
        if line.kind != "audit":
            self.oldest = min(self.oldest or line.at, line.at)
        if line.kind == "mark":
            if line.data["number"] <= self._marks:
                return
            self.unmatched.pop(f"mark-{self._marks}", None)  # only the highest says anything
            self._marks = line.data["number"]
        self.unmatched[line.key] = line
