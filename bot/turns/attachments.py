"""A question with what came with it: forwarded copies, and the text or picture of each file."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass

from langchain_core.messages import BaseMessage

from bot.agent import messages
from bot.agent.lines import speaker_of
from bot.documents import MAX_BYTES, Document, Image, read_file, read_page, read_text
from bot.memory.turn_reader import TurnReader
from bot.ports.failures import FileRefused, SlackFailure
from bot.ports.reading import Post, SharedFile
from storage.sources import Source

MAX_FILES = 5

_TAKES_NO_IMAGES = "the model in use does not take images"
_MAY_TAKE_IMAGES = (
    "I do not know whether this model takes images; if it does, whoever runs me can set WIPEBOARD_VISION=true"
)


@dataclass(frozen=True)
class OpenedQuestion:
    messages: Sequence[BaseMessage] = ()
    images: Sequence[Image] = ()  # for this turn's prompts only
    revision: str = ""
    has_unconfirmed_copies: bool = False


async def open_question(
    reader: TurnReader, *, sees_images: bool | None, seconds: float | None = None
) -> OpenedQuestion:
    """A file that takes longer than `seconds` is only named. `sees_images` is None for an unknown model."""
    # The files count as read before their download, so that deleting one meanwhile evicts the turn.
    question = await reader.question()
    post = question.post
    copies = [
        messages.attachment(post, original, f"[Forwarded from {speaker_of(copy)}]\n{copy.text}")
        for copy, original in zip(post.copies, question.originals, strict=True)
    ]
    files = await asyncio.gather(
        *(
            _open_file(reader, post, place, seconds, sees_images=sees_images)
            for place in range(len(post.files))
        )
    )
    return OpenedQuestion(
        [messages.question(post), *copies, *(message for message, _ in files)],
        [image for _, image in files if image],
        post.revision,
        question.has_unconfirmed_copies,
    )


def as_shown(file: SharedFile, document: Document) -> str:
    return _body(file, _about(file, document), document.text)


async def _open_file(
    reader: TurnReader, post: Post, place: int, seconds: float | None, *, sees_images: bool | None
) -> tuple[BaseMessage, Image | None]:
    file, text, notice, image = post.files[place], "", "", None
    try:
        if not file.text and sum(not earlier.text for earlier in post.files[:place]) >= MAX_FILES:
            raise FileRefused(f"I read at most {MAX_FILES} files with one question")
        async with asyncio.timeout(seconds):
            file, data = await reader.download(file, MAX_BYTES)
            content = await _content(file, data)
        if not isinstance(content, Image):
            text, notice = content.text, _about(file, content)
        elif sees_images:
            text, image = "An image. It is shown only with the question that it came with.", content
        else:
            raise FileRefused(_MAY_TAKE_IMAGES if sees_images is None else _TAKES_NO_IMAGES)
    except FileRefused as refusal:
        notice = f"I could not read {_named(file)}: {refusal}."
    except TimeoutError:
        notice = f"I could not read {_named(file)} in time."
    except SlackFailure as failure:
        notice = f"I could not read {_named(file)}: Slack did not hand it over ({failure.code})."
    return messages.attachment(post, Source.file(file.id, post.ts), _body(file, notice, text), notice), image


async def _content(file: SharedFile, data: bytes) -> Document | Image:
    if file.text:
        return read_text(file.text)
    return await (read_file(file.name, file.mimetype, data) if file.kind == "file" else read_page(data))


def _about(file: SharedFile, document: Document) -> str:
    return document.notice and f"About {_named(file)}: {document.notice}"


def _body(file: SharedFile, notice: str, text: str) -> str:
    return "\n".join(filter(None, [f"[{file.heading}]", notice and f"[{notice}]", text]))


def _named(file: SharedFile) -> str:
    return "`{}`".format(" ".join(file.name.replace("`", "'").split())) if file.name else "a file"
