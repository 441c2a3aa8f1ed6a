"""Keeps the journal's files up with the database, and finds what they know and the database does not."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable, Collection, Sequence
from pathlib import Path
from typing import Any

from storage.apart import apart
from storage.errors import SetupError
from storage.journal import lines
from storage.journal.files import UNNAMED, FileReplaced, FileUnreadable, JournalFile, file_name, is_there
from storage.journal.lines import Cursor, Line
from storage.transaction import Tx

Read = Callable[[Callable[[Tx], Any]], Awaitable[Any]]

WAIT_SECONDS = 5  # for a disk that hangs, as a network's may
RETRY_SECONDS = 30

log = logging.getLogger(__name__)


class _Follower:
    """A file that hangs is waited for once. It then holds up nothing, not even the end of the process."""

    def __init__(self, path: Path, *, writes: bool) -> None:
        self.file, self.writes = JournalFile(path), writes
        self.cursor: Cursor | None = None  # None to compare the whole file with the whole database
        self.failure: str | None = None
        self.failed_at = 0.0
        self._at_work: asyncio.Future[None] | None = None
        self._lock = asyncio.Lock()

    async def follow(self, read: Read, seconds: float | None) -> None:
        """Raises OSError."""
        async with self._lock:
            if self._at_work and not self._at_work.done():
                if self.failure:
                    raise TimeoutError
                async with asyncio.timeout(seconds):  # its caller was cancelled
                    await asyncio.wait([self._at_work])
            if self.failure and self.writes:  # before the whole log is read for nothing, while acks wait
                await self._on_disk(self.file.try_out, seconds)
            while not await self._step(read, seconds):
                self.cursor = None

    async def _step(self, read: Read, seconds: float | None) -> bool:
        is_whole, since = self.cursor is None, self.cursor or Cursor()
        if (found := await read(lambda tx: lines.after(tx, since))) is None:
            return False

        def give() -> None:
            if is_whole:
                self.file.start_over()
            (self.file.add if self.writes else self.file.match)(found[0])

        try:
            await self._on_disk(give, seconds)
        except FileReplaced:
            return False
        except BaseException:
            self.cursor = None
            raise
        self.cursor = found[1]
        return True

    async def _on_disk(self, work: Callable[[], None], seconds: float | None) -> None:
        self._at_work = apart(work)
        async with asyncio.timeout(seconds):
            await asyncio.shield(self._at_work)


class Journal:
    """It has no files, and does nothing, until `open` has named them."""

    def __init__(self, read: Read) -> None:
        self._read = read
        self._followers: list[_Follower] = []
        self.replaying = asyncio.Lock()

    async def open(self, folders: Sequence[Path], bot_user: str) -> None:
        """Raises SetupError for a file that cannot be read, since it may hold erasures."""
        own = file_name(bot_user)
        self._followers = [
            _Follower(folder / name, writes=name == own)
            for folder in dict.fromkeys(folders)
            for name in {own, UNNAMED}
            if name == own or is_there(folder / name)
        ]
        for follower in self._followers:
            try:
                await self._follow(follower, None)
            except FileUnreadable as error:
                raise SetupError(
                    f"Cannot read the journal {follower.file.path} ({error.strerror}). "
                    "Give it to the bot's user, and run this as that user."
                ) from None

    async def save(self, *, retry: bool = True) -> bool:
        """Whether the last file, which is the mirror if there is one, has all that the database has.

        Without `retry`, a file that has just failed rests.
        """
        rested = time.monotonic() - RETRY_SECONDS
        due = [f for f in self._followers if retry or not f.failure or f.failed_at < rested]
        for result in await asyncio.gather(
            *(self._follow(follower, WAIT_SECONDS) for follower in due), return_exceptions=True
        ):
            if isinstance(result, BaseException) and not isinstance(result, FileUnreadable):
                raise result
        return self.failures.keys().isdisjoint(self.paths[-1:])

    @property
    def failures(self) -> dict[Path, str]:
        """The files that are behind, each with the system's reason."""
        return {f.file.path: f.failure for f in self._followers if f.failure}

    @property
    def paths(self) -> list[Path]:
        """The files that it adds to."""
        return [follower.file.path for follower in self._followers if follower.writes]

    @property
    def damaged(self) -> dict[Path, int]:
        """The number of lines that cannot be read, by file."""
        return {f.file.path: f.file.damaged for f in self._followers if f.file.damaged}

    def unmatched(self) -> list[Line]:
        """Oldest first. A line that another process has just written may be in the database by now."""
        found = {key: line for f in self._followers for key, line in f.file.unmatched.copy().items()}
        return sorted(found.values(), key=lambda line: line.at)

    def dismiss(self, dealt_with: Collection[Line]) -> None:
        for follower in self._followers:
            for line in dealt_with:
                follower.file.unmatched.pop(line.key, None)

    def is_ahead(self, tx: Tx) -> bool:
        """Whether the database may have lost rows, as far as that shows without opening a file."""
        cursors = {follower.cursor for follower in self._followers if follower.cursor}
        return any(lines.after(tx, cursor) is None for cursor in cursors) or bool(self.unmatched())

    async def _follow(self, follower: _Follower, seconds: float | None) -> None:
        try:
            await follower.follow(self._read, seconds)
            follower.failure = None
        except OSError as error:  # a timeout is one too
            reason = error.strerror or "it does not answer"
            if not follower.failure and not (seconds is None and isinstance(error, FileUnreadable)):
                log.error(
                    "cannot write the journal, so a restore could undo erasures; run `wipeboard doctor`",
                    extra={"file": str(follower.file.path), "code": reason},
                )
            follower.failure, follower.failed_at = reason, time.monotonic()
            if isinstance(error, FileUnreadable):
                raise
