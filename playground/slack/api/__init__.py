"""The Web API. Importing a module registers its methods."""

from playground.slack.api import chat, directory, files, search, streams, views
from playground.slack.api.methods import METHODS, invoke

__all__ = ["METHODS", "chat", "directory", "files", "invoke", "search", "streams", "views"]
