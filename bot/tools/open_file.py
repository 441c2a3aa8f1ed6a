"""`open_file`: reads any file that the conversation shows, a part at a time."""

from collections.abc import Mapping
from typing import Any

from langchain_core.tools import tool
from langgraph.prebuilt import ToolRuntime
from pydantic import BaseModel, Field

from bot.agent.file_results import heading, part_result, preview_result
from bot.agent.lines import file_label
from bot.documents import parts
from bot.documents.content import MAX_OPENED_CHARACTERS, Document, Image
from bot.documents.parsing import read_shared
from bot.documents.tables.client import preview
from bot.memory.shown_files import ShownFile
from bot.ports.failures import FileRefused, SlackFailure
from bot.ports.reading import SharedFile
from bot.tools.file_names import find_file
from bot.tools.query_table import table_files_shown
from bot.tools.spec import ToolContext, ToolFailure, ToolSpec

TIMEOUT_SECONDS = 180  # a download and a parse have a minute each, and may have to wait for a free parser

_AN_IMAGE = "It is an image, shown after this result until you have answered. Open it again to see it later."


class _Arguments(BaseModel):
    name: str = Field(description="The file's name or id")
    part: int | None = Field(None, ge=1, description="Of a long file; the first by default")


def spec() -> ToolSpec:
    @tool(args_schema=_Arguments)
    async def open_file(name: str, runtime: ToolRuntime[ToolContext], part: int | None = None) -> str:
        """Read a file, image, canvas or email that this conversation or a tool's result shows, whoever
        shared it. A long one comes in parts, and you can ask for several at once.
        """
        context = runtime.context
        shown = await find_file(context, name)
        try:
            if part is None and (tables := await _preview(context, shown)):
                return preview_result(shown.file, tables, context.opened_files.part_size)
            file, content = await _read(context, shown)
            if isinstance(content, Document):
                return _part(file, content, context.opened_files.part_size, part or 1)
            context.opened_files.show(str(runtime.tool_call_id), f"[The image {file_label(file)}]", content)
            return f"{heading(file)}. {_AN_IMAGE}"
        except FileRefused as refusal:
            reason = str(refusal)
        except SlackFailure as failure:
            reason = f"Slack did not hand it over ({failure.code})"
        raise ToolFailure(f"I could not read {file_label(shown.file)}: {reason}.\n\nTell the person why.")

    # The card outlives the file, so it does not give its name.
    return ToolSpec(open_file, timeout_seconds=TIMEOUT_SECONDS, title="Opening a file", describe=_title)


def _title(call: Mapping[str, Any]) -> str:
    return f"Reading part {part} of a file" if (part := int(call["part"])) > 1 else ""


async def _preview(context: ToolContext, shown: ShownFile) -> Document | None:
    if "query_table" not in context.built_in_tools:
        return None
    table = next(
        (table for table, each in (await table_files_shown(context)).items() if each.id == shown.id), None
    )
    return await preview(table, (await context.reader.files.download(shown))[1]) if table else None


async def _read(context: ToolContext, shown: ShownFile) -> tuple[SharedFile, Document | Image]:
    opened = context.opened_files
    async with opened.parsing[shown.id]:
        file, data = await context.reader.files.download(shown)
        content = opened.documents.get(file.id) or await read_shared(file, data, MAX_OPENED_CHARACTERS)
        if isinstance(content, Document):
            opened.documents[file.id] = content
        return file, content


def _part(file: SharedFile, document: Document, size: int, number: int) -> str:
    if number > (count := parts.count(document, size)):
        raise ToolFailure(f"{heading(file)} has no part {number}. It ends with part {count}.")
    return part_result(file, document, size, number)
