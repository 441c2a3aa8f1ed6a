"""A question with what came with it: forwarded copies, and the text or picture of each file."""

import asyncio
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from langchain_core.messages import BaseMessage

from bot.agent import messages, stored_files
from bot.agent.lines import speaker_of
from bot.agent.opened_files import require_vision
from bot.agent.stored_files import Holds
from bot.documents.content import Document, Image
from bot.documents.parsing import read_shared
from bot.documents.tables.client import preview
from bot.documents.tables.names import table_files
from bot.memory.shown_files import ShownFile, files_of
from bot.memory.turn_reader import TurnReader
from bot.ports.failures import FileRefused, SlackFailure
from bot.ports.reading import Post, SharedFile

MAX_FILES = 5  # that are read unasked


@dataclass(frozen=True)
class OpenedQuestion:
    messages: Sequence[BaseMessage] = ()
    images: Sequence[Image] = ()  # for this turn's prompts only
    revision: str = ""
    has_unconfirmed_copies: bool = False
    credentials: Sequence[str] = ()  # the kinds in its own files, and in its text if that was fetched


async def open_question(
    reader: TurnReader, *, sees_images: bool | None, tools: Collection[str] = (), seconds: float | None = None
) -> OpenedQuestion:
    """A file that takes longer than `seconds` is only named. `sees_images` is None for an unknown model."""
    question = await reader.question()
    post = question.post
    originals = dict(zip(post.copies, question.originals, strict=True))
    copies = [
        messages.attachment(post, original, f"[Forwarded from {speaker_of(copy)}]\n{copy.text}")
        for copy, original in originals.items()
    ]
    shown = files_of(post)
    surplus = [each for each in shown if not each.file.text][MAX_FILES:]
    opener = _Opener(reader, post, tools, sees_images, seconds)
    opened = await asyncio.gather(*(opener.open(each, is_surplus=each in surplus) for each in shown))
    by_place = {(copy.channel, copy.ts): original for copy, original in originals.items()}
    files = [
        stored_files.as_forwarded(message, each.original, by_place[each.original])
        if each.original
        else message
        for each, (message, _) in zip(shown, opened, strict=True)
    ]
    for forwarded in filter(stored_files.original_of, files):
        await reader.channels.mark(forwarded)
    return OpenedQuestion(
        [messages.question(post), *copies, *files],
        [image for _, image in opened if image],
        post.revision,
        question.has_unconfirmed_copies,
        [
            *(each.kind for each in post.credentials),
            *(kind for file in post.files for kind in opener.credentials.get(file.id, ())),
        ],
    )


def as_shown(file: SharedFile, document: Document) -> str:
    return stored_files.body(file, _about(file, document), document.text)


@dataclass(frozen=True)
class _Opener:
    reader: TurnReader
    post: Post
    tools: Collection[str]
    sees_images: bool | None
    seconds: float | None
    credentials: dict[str, Sequence[str]] = field(default_factory=dict)  # by file

    async def open(self, shown: ShownFile, *, is_surplus: bool) -> tuple[BaseMessage, Image | None]:
        file = shown.file
        if is_surplus and "open_file" in self.tools:
            return stored_files.message(self.post, file, "name"), None
        try:
            if is_surplus:
                raise FileRefused(f"I read at most {MAX_FILES} files with one question")
            async with asyncio.timeout(self.seconds):
                file, data = await self.reader.files.download(shown)
                return await self._read(file, data)
        except FileRefused as refusal:
            notice = f"I could not read {_named(file)}: {refusal}."
        except TimeoutError:
            notice = f"I could not read {_named(file)} in time."
        except SlackFailure as failure:
            notice = f"I could not read {_named(file)}: Slack did not hand it over ({failure.code})."
        return stored_files.message(self.post, file, "text", notice=notice), None

    async def _read(self, file: SharedFile, data: bytes) -> tuple[BaseMessage, Image | None]:
        if tables := await self._preview(file, data):
            self.credentials[file.id] = tables.credentials
            return stored_files.message(self.post, file, "preview", tables.text, _about(file, tables)), None
        content = await read_shared(file, data)
        if isinstance(content, Image):
            require_vision(self.sees_images)
            return stored_files.message(self.post, file, "image", "An image."), content
        self.credentials[file.id] = content.credentials
        holds: Holds = "beginning" if content.is_cut else "text"
        told = _about(file, content)
        if content.is_cut and "open_file" in self.tools:
            told += " I can open the rest when it is needed."
        return stored_files.message(self.post, file, holds, content.text, _about(file, content), told), None

    async def _preview(self, file: SharedFile, data: bytes) -> Document | None:
        named = table_files([*self.reader.files.with_questions(), file]).get(file.id)
        return await preview(named, data) if named and "query_table" in self.tools else None


def _about(file: SharedFile, document: Document) -> str:
    return document.notice and f"About {_named(file)}: {document.notice}"


def _named(file: SharedFile) -> str:
    return "`{}`".format(" ".join(file.name.replace("`", "'").split())) if file.name else "a file"
