"""Each conversation's newest LangGraph checkpoint. No older one is ever kept."""

import logging
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import (
    BaseCheckpointSaver,
    ChannelVersions,
    Checkpoint,
    CheckpointMetadata,
    CheckpointTuple,
    PendingWrite,
)

from storage.transaction import Tx

log = logging.getLogger(__name__)


def config_for(thread_id: str) -> RunnableConfig:
    return {"configurable": {"thread_id": thread_id, "checkpoint_ns": ""}}


def load(tx: Tx, thread_id: str) -> CheckpointTuple | None:
    """One that cannot be decoded counts as empty, or it would block every erasure queued behind it."""
    try:
        return tx.saver.get_tuple(config_for(thread_id))
    except ValueError:
        log.error("a conversation's checkpoint is damaged and will be dropped", extra={"lane": thread_id})
        return None


def replace(tx: Tx, thread_id: str, newest: CheckpointTuple | None) -> None:
    tx.saver.delete_thread(thread_id)
    if newest is None:
        return
    checkpoint = newest.checkpoint
    config = tx.saver.put(config_for(thread_id), checkpoint, newest.metadata, checkpoint["channel_versions"])
    by_task: dict[str, list[tuple[str, Any]]] = defaultdict(list)
    for task, channel, value in newest.pending_writes or ():
        by_task[task].append((channel, value))
    for task, writes in by_task.items():
        tx.saver.put_writes(config, writes, task)


def _is_nested(config: RunnableConfig) -> bool:
    return bool(config["configurable"].get("checkpoint_ns"))


class RunSaver(BaseCheckpointSaver[int]):
    """The saver for one run of the graph. It holds the result in memory until a transaction accepts it,
    so a run that is cancelled, fails or has read something forgotten leaves nothing on disk.

    A graph that a tool runs inherits this saver, under a namespace. It starts empty and is not kept.
    """

    def __init__(self, start: CheckpointTuple | None) -> None:
        super().__init__()
        self._newest = start
        self._writes: dict[str, list[PendingWrite]] = defaultdict(list)
        if start:
            self._writes[start.checkpoint["id"]] = list(start.pending_writes or ())

    @property
    def newest(self) -> CheckpointTuple | None:
        if self._newest is None:
            return None
        return self._newest._replace(pending_writes=list(self._writes[self._newest.checkpoint["id"]]))

    def get_tuple(self, config: RunnableConfig) -> CheckpointTuple | None:
        return None if _is_nested(config) else self.newest

    def put(
        self,
        config: RunnableConfig,
        checkpoint: Checkpoint,
        metadata: CheckpointMetadata,
        new_versions: ChannelVersions,
    ) -> RunnableConfig:
        if _is_nested(config):
            return config
        saved = config_for(config["configurable"]["thread_id"])
        saved["configurable"]["checkpoint_id"] = checkpoint["id"]
        self._newest = CheckpointTuple(saved, checkpoint, metadata)
        return saved

    def put_writes(
        self, config: RunnableConfig, writes: Sequence[tuple[str, Any]], task_id: str, task_path: str = ""
    ) -> None:
        checkpoint_id = config["configurable"]["checkpoint_id"]
        self._writes[checkpoint_id] += [(task_id, channel, value) for channel, value in writes]

    async def aget_tuple(self, config: RunnableConfig) -> CheckpointTuple | None:
        return self.get_tuple(config)

    async def aput(self, *args: Any, **kwargs: Any) -> RunnableConfig:
        return self.put(*args, **kwargs)

    async def aput_writes(self, *args: Any, **kwargs: Any) -> None:
        self.put_writes(*args, **kwargs)
