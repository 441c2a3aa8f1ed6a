"""A mended schema, with the way back from the model's arguments to the tool's own."""

import json
from dataclasses import dataclass, field
from typing import Any

from bot.tools.mending.variants import fits


@dataclass(frozen=True)
class Shape:
    schema: dict[str, Any]
    encoded: frozenset[str] = frozenset()  # the kinds of value that the model writes as JSON in a string
    items: "Shape | None" = None
    fields: dict[str, tuple[str, "Shape"]] = field(default_factory=dict)  # by shown name: real name, shape
    rest: str | None = None  # the field whose content belongs beside the other fields

    def restore(self, value: Any) -> Any:
        """What is already in the tool's own form passes, and so do mistakes: the tool is their judge."""
        if isinstance(value, str) and self.encoded:
            return self._decode(value)
        if isinstance(value, list) and self.items:
            return [self.items.restore(item) for item in value]
        if not isinstance(value, dict):
            return value
        restored = {}
        for shown, part in value.items():
            name, shape = self.fields.get(shown, (shown, None))
            restored[name] = shape.restore(part) if shape else part
        if self.rest and isinstance(restored.get(self.rest), dict):
            rest = restored.pop(self.rest)
            return rest | restored
        return restored

    def _decode(self, text: str) -> Any:
        try:
            value = json.loads(text)
            written = json.dumps(value, allow_nan=False)
        except (ValueError, RecursionError):
            return text
        if "string" in self.encoded and isinstance(value, float) and written != text:
            return text  # version "1.10" is not 1.1
        return value if fits(value, self.encoded) else text
