from bot.settings import Settings
from bot.tools.spec import ToolSpec


def spec(settings: Settings) -> ToolSpec:
    raise NotImplementedError
