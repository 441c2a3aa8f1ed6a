"""A chat page for the local workspace, with an inspector beside it."""

from playground.web.relay import Relay
from playground.web.server import Page

__all__ = ["Page", "Relay"]
