"""Keeps the process that searches the data files, since the page asks every second."""

import asyncio
import json
import sys
from asyncio.subprocess import DEVNULL, PIPE, Process
from contextlib import suppress
from pathlib import Path

from playground.web import disk

_MAX_REPORT_BYTES = 2**24


class Searcher:
    def __init__(self, folder: Path) -> None:
        self._command = [sys.executable, "-I", "-S", disk.__file__, str(folder)]
        self._child: Process | None = None
        self._one_at_a_time = asyncio.Lock()

    async def search(self, text: str, other: str) -> bytes:
        """What `disk.search` gives, as JSON."""
        async with self._one_at_a_time:
            report = b""
            try:
                with suppress(ConnectionError):
                    report = await self._ask(json.dumps([text, other]))
            finally:
                if not report:  # or a late report would pass for that of the next search
                    await self.close()
        if not report:
            raise ValueError("The data files could not be read, so the text may still be in them.")
        return report

    async def _ask(self, line: str) -> bytes:
        child = self._child = self._child or await asyncio.create_subprocess_exec(
            *self._command, stdin=PIPE, stdout=PIPE, stderr=DEVNULL, limit=_MAX_REPORT_BYTES
        )
        assert child.stdin and child.stdout
        child.stdin.write(f"{line}\n".encode())
        await child.stdin.drain()
        return await child.stdout.readline()

    async def close(self) -> None:
        child, self._child = self._child, None
        if child:
            assert child.stdin
            child.stdin.close()  # it ends with its input
            await child.communicate()
