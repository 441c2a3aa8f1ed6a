"""LangGraph's format for checkpoints, with a shortcut for messages, which are nearly all of one.

Every turn loads and stores its whole conversation. LangGraph validates and dumps each message anew, which is
most of that work. The shortcut reads and writes the same bytes, and leaves anything unusual to LangGraph.
"""

from contextlib import suppress
from typing import Any

import ormsgpack
from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, ToolMessage
from langgraph.checkpoint.serde.jsonplus import EXT_PYDANTIC_V2, JsonPlusSerializer

_FIELDS = {kind: set(kind.model_fields) for kind in (HumanMessage, AIMessage, ToolMessage)}
_BY_NAME = {(kind.__module__, kind.__name__): kind for kind in _FIELDS}
# With these, all but plain data goes to `default`, or fails without one.
_PLAIN_ONLY = (
    ormsgpack.OPT_PASSTHROUGH_DATACLASS
    | ormsgpack.OPT_PASSTHROUGH_DATETIME
    | ormsgpack.OPT_PASSTHROUGH_ENUM
    | ormsgpack.OPT_PASSTHROUGH_UUID
)


class MessageSerializer(JsonPlusSerializer):
    """When loading, it builds only messages and plain data."""

    def __init__(self) -> None:
        super().__init__(allowed_msgpack_modules=None)

    def dumps_typed(self, obj: Any) -> tuple[str, bytes]:
        if isinstance(obj, dict | list):
            with suppress(TypeError):
                return "msgpack", ormsgpack.packb(obj, default=_packed, option=_PLAIN_ONLY)
        return super().dumps_typed(obj)

    def loads_typed(self, data: tuple[str, bytes]) -> Any:
        if data[0] == "msgpack":
            with suppress(ValueError):  # which is what any error of the hook's becomes
                return ormsgpack.unpackb(data[1], ext_hook=_unpacked)
        return super().loads_typed(data)


def _packed(message: Any) -> ormsgpack.Ext:
    kind = type(message)
    if kind not in _FIELDS or message.model_extra:
        raise TypeError
    described = (kind.__module__, kind.__name__, vars(message), "model_validate_json")
    return ormsgpack.Ext(EXT_PYDANTIC_V2, ormsgpack.packb(described, option=_PLAIN_ONLY))


def _unpacked(code: int, data: bytes) -> BaseMessage:
    """As pickle would. It was validated when it was made, and a message of another version is not taken."""
    module, name, values, _ = ormsgpack.unpackb(data)
    kind = _BY_NAME[module, name]
    if code != EXT_PYDANTIC_V2 or values.keys() != (fields := _FIELDS[kind]):
        raise ValueError
    message = kind.__new__(kind)
    message.__setstate__(
        {"__dict__": values, "__pydantic_fields_set__": fields, "__pydantic_private__": None}
    )
    return message
