"""How a file that came with a question lies in a checkpoint: a heading, perhaps a notice, and its text."""

import re
from typing import Literal, NamedTuple

from langchain_core.messages import BaseMessage, HumanMessage

from bot.agent.messages import attached, attachment
from bot.ports.reading import PREVIEW_PREFIX, Post, SharedFile
from storage.sources import Source

# What stands in memory for the file.
Holds = Literal["text", "beginning", "preview", "image", "name"]

_OLD_IMAGE = "]\nAn image. It is shown only with the question that it came with."  # as once stored
_HEADING = re.compile(r"\[(File|Canvas|Email): (.*)\]")
_KINDS: dict[str, Literal["file", "canvas", "email"]] = {"File": "file", "Canvas": "canvas", "Email": "email"}


class Original(NamedTuple):
    """The message that a forwarded file belongs to."""

    channel: str
    ts: str


def body(file: SharedFile, notice: str, text: str) -> str:
    return "\n".join(filter(None, [f"[{file.heading}]", notice and f"[{notice}]", text]))


def message(
    post: Post, file: SharedFile, holds: Holds, text: str = "", notice: str = "", told: str = ""
) -> HumanMessage:
    """The asker is shown the notice too, or else `told`."""
    stored = attachment(post, Source.file(file.id, post.ts), body(file, notice, text), told or notice)
    if holds != "text":
        stored.additional_kwargs["holds"] = holds
    return stored


def as_forwarded(file: BaseMessage, original: Original, copy: Source) -> BaseMessage:
    """It then goes whenever that copy does."""
    more = {"original": list(original), "copy": [copy.kind, copy.id]}
    return file.model_copy(update={"additional_kwargs": file.additional_kwargs | more})


def file_of(stored: BaseMessage) -> SharedFile | None:
    """None for any other message, and for a link's preview."""
    kind, file_id = attached(stored) or ("", "")
    if kind != "file" or file_id.startswith(PREVIEW_PREFIX):
        return None
    heading = _HEADING.fullmatch(stored.text.partition("\n")[0])
    return SharedFile(file_id, heading[2], kind=_KINDS[heading[1]]) if heading else SharedFile(file_id)


def holds_of(stored: BaseMessage) -> Holds:
    is_old_image = stored.text.endswith(_OLD_IMAGE)
    holds: Holds = stored.additional_kwargs.get("holds", "image" if is_old_image else "text")
    return holds


def start_of_text(stored: BaseMessage) -> int:
    """Where the file's own text begins."""
    lines = 2 if "notice" in stored.additional_kwargs else 1
    return sum(len(line) + 1 for line in stored.text.split("\n", lines)[:lines])


def original_of(stored: BaseMessage) -> Original | None:
    original = stored.additional_kwargs.get("original")
    return Original(*original) if original else None


def copy_of(stored: BaseMessage) -> tuple[str, ...]:
    """What `attached` gives for the copy that a file came in; empty if it came in none."""
    return tuple(stored.additional_kwargs.get("copy", ()))
