from pathlib import Path
from typing import Self

from bot.tools.spec import ToolSpec


class McpServers:
    def __init__(self, path: Path | None) -> None:
        raise NotImplementedError

    async def __aenter__(self) -> Self:
        raise NotImplementedError

    async def __aexit__(self, *_: object) -> None:
        raise NotImplementedError

    def specs(self) -> list[ToolSpec]:
        raise NotImplementedError
