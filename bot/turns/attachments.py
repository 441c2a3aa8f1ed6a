"""A question with what came with it: forwarded copies, and the text or picture of each file."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass

from langchain_core.messages import BaseMessage

from bot.agent import messages
from bot.agent.lines import speaker_of
from bot.documents import MAX_BYTES, Image, read_file
from bot.memory.turn_reader import TurnReader
from bot.ports.failures import FileRefused, SlackFailure
from bot.ports.reading import Post, SharedFile
from storage.sources import Source

MAX_FILES = 5


@dataclass(frozen=True)
class OpenedQuestion:
    messages: Sequence[BaseMessage] = ()
    images: Sequence[Image] = ()  # for this turn's prompts only
    revision: str = ""
    has_unconfirmed_copies: bool = False


async def open_question(
    reader: TurnReader, *, sees_images: bool, seconds: float | None = None
) -> OpenedQuestion:
    """A file that takes longer than `seconds` is only named."""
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


async def _open_file(
    reader: TurnReader, post: Post, place: int, seconds: float | None, *, sees_images: bool
) -> tuple[BaseMessage, Image | None]:
    file, text, notice, image = post.files[place], "", "", None
    try:
        if place >= MAX_FILES:
            raise FileRefused(f"I read at most {MAX_FILES} files with one question")
        async with asyncio.timeout(seconds):
            file, data = await reader.download(file, MAX_BYTES)
            content = await read_file(file.name, file.mimetype, data)
        if not isinstance(content, Image):
            text, notice = content.text, content.notice and f"About {_named(file)}: {content.notice}"
        elif sees_images:
            text, image = "An image. It is shown only with the question that it came with.", content
        else:
            raise FileRefused("the model in use does not take images")
    except FileRefused as refusal:
        notice = f"I could not read {_named(file)}: {refusal}."
    except TimeoutError:
        notice = f"I could not read {_named(file)} in time."
    except SlackFailure as failure:
        notice = f"I could not read {_named(file)}: Slack did not hand it over ({failure.code})."
    body = "\n".join(filter(None, [f"[File: {file.name}]", notice and f"[{notice}]", text]))
    return messages.attachment(post, Source.file(file.id, post.ts), body, notice), image


def _named(file: SharedFile) -> str:
    return "`{}`".format(" ".join(file.name.replace("`", "'").split())) if file.name else "a file"
