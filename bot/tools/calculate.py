from bot.tools.spec import ToolSpec


def spec() -> ToolSpec:
    raise NotImplementedError
