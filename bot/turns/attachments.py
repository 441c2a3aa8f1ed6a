"""What comes with a question: forwarded copies, and the text or picture of each file."""

import asyncio
from dataclasses import dataclass, field

from langchain_core.messages import BaseMessage

from bot.agent import messages
from bot.documents import MAX_BYTES, Image, read_file
from bot.memory import gate
from bot.memory.gate import TurnKey
from bot.ports import FileRefused, Post, SharedFile, SlackFailure, SlackReader
from bot.turns.context import speaker_of
from storage.store import Store
from storage.tables.bans import Source
from storage.transaction import Tx

MAX_FILES = 5


@dataclass
class Enclosures:
    messages: list[BaseMessage] = field(default_factory=list)
    images: list[Image] = field(default_factory=list)  # for this turn's prompts only


async def open_enclosures(
    store: Store, directory: SlackReader, reader: TurnKey, post: Post, *, sees_images: bool
) -> Enclosures:
    opened = Enclosures()
    if not (post.copies or post.files):
        return opened

    async def open_file(place: int, file: SharedFile) -> BaseMessage:
        text = notice = ""
        try:
            if place >= MAX_FILES:
                raise FileRefused(f"I read at most {MAX_FILES} files with one question")
            file, data = await directory.download(file, max_bytes=MAX_BYTES)
            content = await read_file(file.name, file.mimetype, data)
            if not isinstance(content, Image):
                text, notice = content.text, content.notice and f"About {_named(file)}: {content.notice}"
            elif sees_images:
                opened.images.append(content)
                text = "An image. It is shown only with the question that it came with."
            else:
                raise FileRefused("the model in use does not take images")
        except FileRefused as refusal:
            notice = f"I could not read {_named(file)}: {refusal}."
        except SlackFailure as failure:
            notice = f"I could not read {_named(file)}: Slack did not hand it over ({failure.code})."
        body = "\n".join(filter(None, [f"[File: {file.name}]", notice and f"[{notice}]", text]))
        return messages.enclosure(post, Source.file(file.id, post.ts), body, notice)

    # Admitted before the download, so that deleting a file meanwhile stops the turn.
    files, opened.messages = await store.write(_admit, reader, post)
    opened.messages += await asyncio.gather(*(open_file(place, file) for place, file in enumerate(files)))
    return opened


def _named(file: SharedFile) -> str:
    return "`{}`".format(" ".join(file.name.replace("`", "'").split())) if file.name else "a file"


def _admit(tx: Tx, reader: TurnKey, post: Post) -> tuple[list[SharedFile], list[BaseMessage]]:
    admitted = gate.admit_posts(tx, reader, [post])
    return [file for each in admitted for file in each.files], [
        messages.enclosure(
            post, gate.source_of_copy(tx, copy), f"[Forwarded from {speaker_of(copy)}]\n{copy.text}"
        )
        for each in admitted
        for copy in each.copies
    ]
