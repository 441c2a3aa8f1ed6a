"""Slack posts and remembered messages as lines for the model to read."""

from bot.ports import Post
from storage.tables.ledger import Entry

LINE_CHARACTERS = 4000


def clip(text: str, limit: int = LINE_CHARACTERS) -> str:
    return text if len(text) <= limit else f"{text[:limit]} [cut]"


def speaker_of(post: Post) -> str:
    return (post.label or "An app") if post.from_bot else f"<@{post.author}>"


def line_of(post: Post) -> str:
    parts = [f"{speaker_of(post)}: {clip(post.text)}"]
    parts += [f"[Forwarded from {speaker_of(copy)}] {clip(copy.text)}" for copy in post.copies]
    parts += [f"[Shared a file that you have not seen: {file.name}]" for file in post.files]
    return "\n".join(parts)


def remembered_line(entry: Entry, text: str, limit: int = LINE_CHARACTERS) -> str:
    return f"{'You' if entry.kind == 'answer' else f'<@{entry.author}>'}: {clip(text, limit)}"
