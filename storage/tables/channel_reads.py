"""Which other channels each conversation has read on request. Of a forward, only opened files count."""

from collections.abc import Collection

from storage import rows
from storage.schema import channel_reads
from storage.transaction import Tx


def record(tx: Tx, conversation: str, channels: Collection[str]) -> None:
    rows.add_missing(tx, channel_reads, ((conversation, channel) for channel in channels))


def by(tx: Tx, conversation: str) -> set[str]:
    return {row.source_channel for row in rows.find(tx, channel_reads, conversation=conversation)}


def readers_of(tx: Tx, channel: str) -> list[str]:
    return [row.conversation for row in rows.find(tx, channel_reads, source_channel=channel)]


def drop(tx: Tx, channel: str) -> None:
    rows.remove(tx, channel_reads, source_channel=channel)
