"""A tool's result that may hold another channel's messages names that channel, and so does a forwarded file.

Nobody has seen the result in Slack, and rights change: the source can turn private, or a guest can join. So
whoever shows a stored result asks the rule for other channels again.
"""

from collections.abc import Collection, Iterable, Sequence
from itertools import takewhile

from langchain_core.messages import AIMessage, BaseMessage

from bot.model.provider_data import without_reasoning

WITHHELD = "[Left out: this may hold messages of a channel that cannot be read from here now.]"

_KEY = "read_from"


def mark(result: BaseMessage, channels: Collection[str]) -> None:
    if channels:
        result.additional_kwargs[_KEY] = sorted(channels)


def channels_in(messages: Iterable[BaseMessage]) -> set[str]:
    return {channel for message in messages for channel in message.additional_kwargs.get(_KEY, ())}


def without(messages: Sequence[BaseMessage], closed: set[str]) -> list[BaseMessage]:
    """The model may have repeated them in its reasoning and its calls. What Slack shows of answers stays."""
    kept, is_after = [], False
    for place, message in enumerate(messages):
        if closed & channels_in([message]):
            message, is_after = message.model_copy(update={"content": WITHHELD}), True
        elif isinstance(message, AIMessage) and message.tool_calls:
            results = list(takewhile(lambda each: each.type == "tool", messages[place + 1 :]))
            # A call's result names all that the model could see when it made the call.
            if (closed & channels_in(results)) if results else is_after:
                calls = [call | {"args": {}} for call in message.tool_calls]
                message, is_after = message.model_copy(update={"tool_calls": calls}), True
        kept.append(without_reasoning(message) if is_after else message)
    return kept
