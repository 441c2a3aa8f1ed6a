"""The language model, behind any OpenAI-compatible endpoint."""

from bot.model.client import Models
from bot.model.errors import ContextOverflow, ModelFailure
from bot.settings import OPENAI_URL

__all__ = ["OPENAI_URL", "ContextOverflow", "ModelFailure", "Models"]
