"""Looks for thousands of markers at once in what the bot has stored, plain or sealed."""

import pickle
import re
from contextlib import suppress
from pathlib import Path

import numpy as np

from storage.keyring import HEADER_BYTES
from tests.encryption.ciphertexts import Sealed
from tests.forgetting.leaks import TOKEN, disguised

HALF = 12  # a page boundary can split a marker, so each half counts
_SIEVE_BITS = 24
_MIXER = 0x9E3779B97F4A7C15
_TOKEN = re.compile(TOKEN.pattern.encode())


class Markers:
    def __init__(self, sealed_record: Path | None = None) -> None:
        """`sealed_record` is where the bot notes what it seals: see tests/encryption/ciphertexts.py."""
        self._record, self._read_to = sealed_record, 0
        self._by_half: dict[bytes, str] = {}
        self._sieve = np.zeros(2**_SIEVE_BITS, bool)  # by a hash of each half's first eight bytes

    def add(self, marker: str) -> None:
        for form in (marker, disguised(marker)):
            self._add_halves(form.encode(), marker)

    def among(self, data: bytes) -> set[str]:
        """Those of which a half is there: as it was said, disguised, or as either was ever sealed."""
        self._read_record()
        found = set()
        for shift in range(min(8, len(data))):
            words = np.frombuffer(data, "<u8", (len(data) - shift) // 8, shift)
            likely = np.flatnonzero(self._sieve[(words * np.uint64(_MIXER)) >> np.uint64(64 - _SIEVE_BITS)])
            found |= {self._by_half.get(data[at : at + HALF]) for at in (likely * 8 + shift).tolist()}
        return found - {None}

    def _add_halves(self, form: bytes, marker: str) -> None:
        for half in (form[:HALF], form[HALF:]):
            self._by_half[half] = marker
            self._sieve[(int.from_bytes(half[:8], "little") * _MIXER % 2**64) >> (64 - _SIEVE_BITS)] = True

    def _read_record(self) -> None:
        if self._record is None:
            return
        with self._record.open("rb") as record, suppress(EOFError, pickle.UnpicklingError):
            record.seek(self._read_to)
            while True:
                sealed = Sealed(*pickle.load(record))
                self._read_to = record.tell()
                for match in _TOKEN.finditer(sealed.data):
                    ciphertext = sealed.value[HEADER_BYTES + match.start() : HEADER_BYTES + match.end()]
                    self._add_halves(ciphertext, self._by_half[match[0][HALF:]])


def bytes_in(folder: Path) -> bytes:
    """All files, of which one may vanish meanwhile."""
    contents = []
    for path in folder.rglob("*"):
        with suppress(FileNotFoundError, IsADirectoryError):
            contents.append(path.read_bytes())
    return b"\0".join(contents)
