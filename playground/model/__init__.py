"""A scripted model server on loopback, which speaks each provider's format and is as strict."""

from playground.model import failures
from playground.model.request import Request
from playground.model.responses import Call, Fail, Response, Say
from playground.model.server import LocalModel, Script

__all__ = ["Call", "Fail", "LocalModel", "Request", "Response", "Say", "Script", "failures"]
