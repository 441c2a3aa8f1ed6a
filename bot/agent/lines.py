"""Slack posts, names and times as the model reads them."""

import re
from collections.abc import Mapping
from datetime import UTC, datetime, tzinfo
from functools import lru_cache
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from bot.ports.reading import Post, SharedFile

BOT_NAME = "Wipeboard"
MENTION = re.compile(r"<@([A-Z0-9]+)>")
CHANNEL_ID = re.compile(r"#([CG][A-Z0-9]{5,})\b")  # Slack's markup often gives no name for a channel
LINE_CHARACTERS = 4000
NAME_CHARACTERS = 255

_ADDRESS = re.compile(rf"^@{BOT_NAME}\b[\s,:]*")


def clip(text: str, limit: int = LINE_CHARACTERS) -> str:
    return text if len(text) <= limit else f"{text[:limit]} [cut]"


def speaker_of(post: Post) -> str:
    return (post.label or "An app") if post.from_bot else f"<@{post.author}>"


def line_of(post: Post) -> str:
    parts = [f"{speaker_of(post)}: {clip(post.text)}"]
    for copy in post.copies:
        parts += [f"[Forwarded from {speaker_of(copy)}] {clip(copy.text)}", *map(_named, copy.files)]
    return "\n".join([*parts, *map(_file_line, post.files)])


def file_label(file: SharedFile) -> str:
    """A Slack Connect stub has no name."""
    name = clip(" ".join(file.name.split()), NAME_CHARACTERS)
    return f"{name} (id {file.id})" if name else f"id {file.id}"


def _named(file: SharedFile) -> str:
    return f"[{file.kind.capitalize()}, not opened: {file_label(file)}]"


def _file_line(file: SharedFile) -> str:
    """Anyone can write a page or an email. Its lines are indented, so that none passes for a message."""
    if not file.text:
        return _named(file)
    is_cut = file.kind == "email" and len(file.text) > LINE_CHARACTERS
    rest = f"\n[All of it is in the file with the id {file.id}.]" if is_cut else ""
    return "\n ".join(filter(None, f"[{file.heading}]\n{clip(file.text)}{rest}".splitlines()))


def with_names(text: str, names: Mapping[str, str], prefix: str = "@") -> str:
    """`names` may hold channels as well as people."""
    text = CHANNEL_ID.sub(lambda channel: f"#{names.get(channel[1], channel[1])}", text)
    return MENTION.sub(lambda mention: prefix + names.get(mention[1], mention[1]), text)


def words_of(text: str, names: Mapping[str, str]) -> str:
    """With names, and without the mention that put it to the bot."""
    text = with_names(text, names)
    return _ADDRESS.sub("", text) or text


def speaker_and_words(line: str, names: Mapping[str, str]) -> tuple[str, str]:
    """For a line that starts with its speaker, as in "<@U1>: hello"."""
    speaker, _, text = line.partition(": ")
    return with_names(speaker, names, ""), words_of(text, names)


def spoken(line: str, names: Mapping[str, str]) -> str:
    return ": ".join(speaker_and_words(line, names))


def zone(name: str) -> tzinfo:
    try:
        return ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError):
        return UTC


@lru_cache(maxsize=2048)  # each turn of a prompt has one, and the next prompt has them again
def local_time(at: float, timezone: str) -> str:
    """As in "Mon 2027-03-01 09:30 UTC+1". An offset, since abbreviations such as IST mean several zones."""
    moment = datetime.fromtimestamp(at, zone(timezone))
    sign, hours, minutes = (offset := f"{moment:%z}")[0], int(offset[1:3]), offset[3:5]
    shift = f"{sign}{hours}:{minutes}".removesuffix(":00").removesuffix("+0")
    return f"{moment:%a %Y-%m-%d %H:%M} UTC{shift}"
