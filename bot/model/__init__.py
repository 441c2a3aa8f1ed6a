"""The language models, behind LangChain's chat model interface."""

from bot.model.client import Models
from bot.model.errors import ContextOverflow, ModelFailure
from bot.model.fallbacks import Fallbacks

__all__ = ["ContextOverflow", "Fallbacks", "ModelFailure", "Models"]
