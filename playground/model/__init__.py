"""A scripted, OpenAI-compatible model server on loopback."""

from playground.model.request import Request
from playground.model.responses import Call, Fail, Response, Say
from playground.model.server import LocalModel, Script

__all__ = ["Call", "Fail", "LocalModel", "Request", "Response", "Say", "Script"]
