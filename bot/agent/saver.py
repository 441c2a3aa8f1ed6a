"""Where LangGraph keeps its checkpoint while the graph runs."""

from collections.abc import Sequence
from typing import Any

from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import (
    BaseCheckpointSaver,
    ChannelVersions,
    Checkpoint,
    CheckpointMetadata,
    CheckpointTuple,
)

from storage.tables.checkpoints import config_for


class RunSaver(BaseCheckpointSaver[int]):
    """Holds one run's result in memory until a transaction accepts it, so a run that is cancelled, fails
    or has read something forgotten leaves nothing on disk.

    It keeps no pending writes, since a paused turn is resumed from its messages alone. A graph that a tool
    runs inherits this saver, under a namespace. That one starts empty and is not kept.
    """

    def __init__(self, start: CheckpointTuple | None) -> None:
        super().__init__()
        self.newest = start and start._replace(pending_writes=[])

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
        self.newest = CheckpointTuple(saved, checkpoint, metadata, pending_writes=[])
        return saved

    def put_writes(
        self, config: RunnableConfig, writes: Sequence[tuple[str, Any]], task_id: str, task_path: str = ""
    ) -> None:
        pass

    async def aget_tuple(self, config: RunnableConfig) -> CheckpointTuple | None:
        return self.get_tuple(config)

    async def aput(self, *args: Any, **kwargs: Any) -> RunnableConfig:
        return self.put(*args, **kwargs)

    async def aput_writes(self, *args: Any, **kwargs: Any) -> None:
        pass


def _is_nested(config: RunnableConfig) -> bool:
    return bool(config["configurable"].get("checkpoint_ns"))
