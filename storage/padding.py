"""Keeps text where SQLite really erases it.

`secure_delete` zeroes freed cells and pages, but rebalancing a table leaves stale copies of cells behind.
Overflow pages are never rebalanced. A cell is shorter than a page, so text that follows one page of
padding lies in overflow pages alone, and deleting it needs no VACUUM.
"""

from typing import Any

from sqlalchemy import Dialect, LargeBinary, TypeDecorator

from storage.serializer import MessageSerializer

PAGE_SIZE = 1024
PADDING = bytes(PAGE_SIZE)


class Stored(bytes):
    """Text as `storage.tables.texts` has prepared it for its row."""


class ErasableText(TypeDecorator[bytes]):
    """The column type for anything that a person wrote. It takes no text that has bypassed encryption."""

    impl = LargeBinary
    cache_ok = True

    def process_bind_param(self, value: bytes | None, dialect: Dialect) -> bytes | None:
        if not isinstance(value, Stored | None):
            raise TypeError("text must come from storage.tables.texts")
        return None if value is None else _padding(dialect) + value

    def process_result_value(self, value: bytes | None, dialect: Dialect) -> bytes | None:
        if value is None:
            return None
        return value[len(_padding(dialect)) :] if isinstance(value, bytes) else b""  # SQLite checks no types


def _padding(dialect: Dialect) -> bytes:
    return PADDING if dialect.name == "sqlite" else b""


class ErasableSerializer(MessageSerializer):
    """Pads checkpoints in the same way."""

    def dumps_typed(self, obj: Any) -> tuple[str, bytes]:
        kind, data = super().dumps_typed(obj)
        return kind, PADDING + data

    def loads_typed(self, data: tuple[str, bytes]) -> Any:
        return super().loads_typed((data[0], data[1][PAGE_SIZE:]))
