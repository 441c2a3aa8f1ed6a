"""Looks for words in the bytes of files, and in the decrypted store. A finding only names a place."""

import os
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from bot.evidence.phrases import Phrases
from bot.evidence.pieces import Piece, examine
from bot.evidence.strings import strings_in
from storage import file_bytes, raw
from storage.errors import StorageFailure
from storage.store import Store
from storage.transaction import Tx

Found = tuple[int, str]  # the phrase's line, and where it is


@dataclass
class Searched:
    amount: int = 0  # files, or pieces of the store
    found: list[Found] = field(default_factory=list)
    unread: list[str] = field(default_factory=list)


def in_folder(
    folder: Path, phrases: Phrases, pieces: Callable[[Path, int], Iterable[bytes]] = file_bytes.pieces
) -> Searched:
    result = Searched()

    def named(path: Path) -> str:
        name = str(path.relative_to(folder))
        return "a file whose name holds the words" if phrases.in_text(name) else name

    def failed(error: OSError, path: Path | None = None) -> None:
        if not isinstance(error, FileNotFoundError):  # a running bot's files come and go
            result.unread.append(f"{named(path or Path(error.filename))} ({error.strerror})")

    for path in _files(folder, failed):
        lines = phrases.in_text(str(path.relative_to(folder)))
        try:
            for piece in pieces(path, phrases.reach):
                lines |= phrases.in_bytes(piece)
            result.amount += 1
        except OSError as error:
            failed(error, path)
        result.found += [(line, named(path)) for line in lines]
    return result


def _files(folder: Path, failed: Callable[[OSError], None]) -> Iterator[Path]:
    """A log comes before its database, so that text which moves from one to the other is still met."""
    seen = set()
    for parent, folders, names in os.walk(folder, onerror=failed, followlinks=True):
        seen.add(Path(parent).resolve())
        folders[:] = [name for name in folders if Path(parent, name).resolve() not in seen]
        yield from filter(Path.is_file, (Path(parent, name) for name in sorted(names, reverse=True)))


async def in_store(store: Store, phrases: Phrases) -> Searched:
    def in_piece(tx: Tx, piece: Piece) -> list[Found]:
        return [(line, str(piece)) for line in phrases.in_text("\x01".join(strings_in(piece.content)))]

    def in_other_columns(tx: Tx) -> list[Found]:
        cells = raw.other_cells(tx)
        return [(line, f"the table {table}") for table, text in cells for line in phrases.in_text(text)]

    examined = await examine(store, in_piece)
    try:
        examined.findings += await store.read(in_other_columns)
    except StorageFailure:
        examined.damage.append("the tables without text")
    return Searched(examined.pieces, list(dict.fromkeys(examined.findings)), examined.damage)
