"""The keys that this process was given, and the cipher: AES-256-GCM with a random nonce.

A sealed value is a mark, its key's id, the nonce, and the ciphertext with its tag.
"""

import base64
import os
import re
from collections.abc import Iterable
from typing import TYPE_CHECKING

if TYPE_CHECKING:  # it takes 6 MB, so it is imported only if there is a key
    from cryptography.hazmat.primitives.ciphers.aead import AESGCM

PLAIN = "plain"  # in place of a key's id, for a value that is not sealed
HOW_TO_MAKE = "openssl rand -base64 32"

_MARK = b"\xff\x01"  # no UTF-8 begins so; the second byte is the format's version
_ID_BYTES, _NONCE_BYTES = 8, 12
_NONCE_AT = len(_MARK) + _ID_BYTES
HEADER_BYTES = _NONCE_AT + _NONCE_BYTES


def decode_key(written: str) -> bytes | None:
    """None unless it is 32 bytes in base64, of either alphabet, with or without its padding."""
    if not re.fullmatch(r"[A-Za-z0-9+/_-]{43}=?", written):
        return None
    return base64.urlsafe_b64decode(f"{written[:43]}=")


def key_of(value: bytes) -> str:
    """The id of the key that it was sealed with, or PLAIN."""
    return value[len(_MARK) : _NONCE_AT].hex() if value.startswith(_MARK) else PLAIN


def _id_and_cipher(key: bytes) -> tuple[str, "AESGCM"]:
    from cryptography.hazmat.primitives.ciphers.aead import AESGCM
    from cryptography.hazmat.primitives.hashes import SHA256
    from cryptography.hazmat.primitives.kdf.hkdf import HKDF

    derived = HKDF(SHA256(), _ID_BYTES + 32, None, b"wipeboard text").derive(key)
    return derived[:_ID_BYTES].hex(), AESGCM(derived[_ID_BYTES:])


class Keyring:
    def __init__(self, keys: Iterable[bytes] = ()) -> None:
        self._ciphers = dict(map(_id_and_cipher, keys))
        self.ids = tuple(self._ciphers)  # they tell nothing about the keys
        # Once this process has seen the store sealed, no change to the database makes it go back.
        self.refuses_plain = False

    def seal(self, key_id: str, data: bytes, row: str) -> bytes:
        nonce = os.urandom(_NONCE_BYTES)
        return (
            _MARK + bytes.fromhex(key_id) + nonce + self._ciphers[key_id].encrypt(nonce, data, row.encode())
        )

    def open(self, value: bytes, row: str) -> bytes | None:
        """None if it was changed, or sealed for another row or with a key that is not here."""
        cipher = self._ciphers.get(key_of(value))
        if cipher is None or len(value) < HEADER_BYTES:
            return None
        from cryptography.exceptions import InvalidTag

        try:
            return cipher.decrypt(value[_NONCE_AT:HEADER_BYTES], value[HEADER_BYTES:], row.encode())
        except InvalidTag:
            return None
