"""The language model, behind any OpenAI-compatible endpoint."""

from bot.model.client import OPENAI_URL, Models
from bot.model.errors import ContextOverflow, ModelFailure

__all__ = ["OPENAI_URL", "ContextOverflow", "ModelFailure", "Models"]
