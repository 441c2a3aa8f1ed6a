"""The last request to a model, for the inspector."""

import time
from collections.abc import Callable
from typing import Any

Json = dict[str, Any]


class LastRequest:
    def __init__(self) -> None:
        self.count = 0
        self.shown: Json | None = None  # when it was sent, and its body
        self.on_change: Callable[[], None] = lambda: None

    def note(self, body: Json) -> None:
        """`body` has the shape of Chat Completions, whatever the provider's own format is."""
        self.shown, self.count = {"at": time.time(), "body": body}, self.count + 1
        self.on_change()
