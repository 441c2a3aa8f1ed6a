"""A chat page for the local workspace, with an inspector beside it."""

from playground.web.last_request import LastRequest
from playground.web.server import Page

__all__ = ["LastRequest", "Page"]
