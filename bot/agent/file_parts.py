"""A stored file in a prompt, with a word on how to get what is not there."""

from dataclasses import replace

from langchain_core.messages import BaseMessage

from bot.agent import stored_files
from bot.agent.fitting import Part, tokens_in
from bot.agent.lines import with_names
from bot.agent.messages import unit_of
from bot.agent.scene import Scene
from bot.documents import parts

_IMAGE_GONE = "[You can no longer see it. If you need to, ask for it to be shared again.]"


def attachment_part(message: BaseMessage, scene: Scene) -> Part:
    file, holds = stored_files.file_of(message), stored_files.holds_of(message)
    is_image_gone = holds == "image" and not (scene.images and unit_of(message).ts == scene.ts)
    if file is None or "open_file" not in scene.tools:
        return _part(message, scene, _IMAGE_GONE if is_image_gone else "")

    call, size = f'call `open_file` with name "{file.id}"', scene.opened_files.part_size
    start, note = stored_files.start_of_text(message), ""
    if is_image_gone:
        note = f"[You no longer see it. To look at it again, {call}.]"
    elif holds == "name":
        note = f"[Not opened. To read it, {call}.]"
    elif holds == "beginning":
        note = f"[For the rest, {call} and part {parts.part_after_stored(len(message.text) - start, size)}.]"

    def when_cut(kept: int) -> str:
        if holds not in ("text", "beginning"):
            return f"\n[Cut to fit. For all of it, {call}.]"
        return f"\n[Cut to fit. For the rest, {call} and part {parts.part_after(kept - start, size)}.]"

    return replace(_part(message, scene, note), when_cut=when_cut)


def _part(message: BaseMessage, scene: Scene, note: str) -> Part:
    text = "\n".join(filter(None, [with_names(message.text, scene.names), note]))
    return Part("file", text, tokens_in(text), message)
