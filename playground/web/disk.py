"""Searches the raw bytes of a folder's files, without asking SQLite what they hold.

It runs as a separate process, because closing a database file in the bot's would drop SQLite's locks.
"""

import json
import sys
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

AROUND = 28  # bytes shown on each side of a match
_POINTER = 4  # an overflow page starts with the number of the next one
_WAL_HEADER, _FRAME_HEADER = 32, 24
_UNPRINTABLE = dict.fromkeys([*range(32), *range(127, 160), 0xFFFD], "·")

_Span = tuple[int, int]


class _DatabasePage(NamedTuple):
    number: int
    offset: int
    next: int
    body: bytes


def search(folder: Path, text: str, other: str = "") -> list[dict[str, Any]]:
    """Each file's size, its number of matches and the bytes around the first. A to Z match in either case.

    `other` is only counted, in the same reading of the files.
    """
    files = dict(_read(folder))
    pages = {name: list(_pages(data)) for name, data in files.items()}
    versions: dict[tuple[str, int], set[_DatabasePage]] = defaultdict(set)
    for name in files:
        for page in pages[name]:
            versions[name.removesuffix("-wal"), page.number].add(page)

    def goes_on(database: str, number: int, rest: bytes) -> bool:
        return any(
            page.body.startswith(rest)
            or (rest.startswith(page.body) and goes_on(database, page.next, rest[len(page.body) :]))
            for page in versions.get((database, number), ())
        )

    def find(name: str, text: str) -> tuple[list[_Span], list[_Span]]:
        database, lowered = name.removesuffix("-wal"), files[name].lower()
        whole: list[_Span] = []
        split: list[_Span] = []
        for needle in _spellings(text):
            whole += _spans(lowered, needle)
            # Long values are cut into chained pages, which may lie anywhere in the database or its log.
            for page in pages[name]:
                end = page.offset + _POINTER + len(page.body)
                for cut in range(1, len(needle)) if page.next else ():
                    if page.body.endswith(needle[:cut]) and goes_on(database, page.next, needle[cut:]):
                        split.append((end - cut, end))
        return whole + split, split

    report = []
    for name, data in files.items():
        spans, split = find(name, text)
        found = {"matches": len(spans), "split": len(split), "excerpt": spans and _excerpt(data, *spans[0])}
        report.append({"name": name, "size": len(data), **found, "others": len(find(name, other)[0])})
    return report


def _read(folder: Path) -> Iterator[tuple[str, bytes]]:
    # Read each log before its database, so text that a checkpoint moves in between is still found.
    for path in sorted(folder.rglob("*"), reverse=True):
        with suppress(FileNotFoundError):
            if path.is_file():
                yield path.relative_to(folder).as_posix(), path.read_bytes()


def _spellings(text: str) -> set[bytes]:
    forms = (text, json.dumps(text)[1:-1], json.dumps(text, ensure_ascii=False)[1:-1])
    return {form.encode(errors="replace").lower() for form in forms if form}


def _spans(data: bytes, needle: bytes) -> Iterator[_Span]:
    end = 0
    while (start := data.find(needle, end)) >= 0:
        end = start + len(needle)
        yield start, end


def _pages(data: bytes) -> Iterator[_DatabasePage]:
    """The pages of a SQLite database or write-ahead log, stale frames included."""
    if data.startswith(b"SQLite format 3\0"):
        size = int.from_bytes(data[16:18])
        size = 65536 if size == 1 else size
        places = [(offset // size + 1, offset) for offset in range(0, len(data), size)]
    elif data.startswith(b"\x37\x7f\x06"):
        size = int.from_bytes(data[8:12])
        frames = range(_WAL_HEADER, len(data), _FRAME_HEADER + size)
        places = [(int.from_bytes(data[at : at + 4]), at + _FRAME_HEADER) for at in frames]
    else:
        return
    for number, offset in places:
        if body := data[offset + _POINTER : offset + size]:
            yield _DatabasePage(
                number, offset, int.from_bytes(data[offset : offset + _POINTER]), body.lower()
            )


def _excerpt(data: bytes, start: int, end: int) -> list[str]:
    parts = data[max(0, start - AROUND) : start], data[start:end], data[end : end + AROUND]
    return [part.decode(errors="replace").translate(_UNPRINTABLE) for part in parts]


if __name__ == "__main__":
    for line in sys.stdin:
        print(json.dumps(search(Path(sys.argv[1]), *json.loads(line))), flush=True)
