from bot.tools.spec import ToolSpec


def specs() -> list[ToolSpec]:
    raise NotImplementedError
