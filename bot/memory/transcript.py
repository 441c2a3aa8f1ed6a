"""Messages word for word, as the tools that read Slack print them."""

import re
from collections.abc import Mapping
from dataclasses import replace

from bot.agent.lines import (
    BOT_NAME,
    CHANNEL_ID,
    LINE_CHARACTERS,
    MENTION,
    clip,
    line_of,
    local_time,
    with_names,
)
from bot.ports.reading import Post

ENTRY_CHARACTERS = 6000  # with its copies and previews
NAME_CHARACTERS = 24  # allowed for a name, beyond its id
REPLY_MARK = "↳ "

_HEADING_CHARACTERS = 40
_LIKE_A_HEADING = re.compile(r"\n(?=\[|↳)")


def indented(post: Post) -> Post:
    """A line of the text that begins like an entry is indented, so that it does not pass for one."""
    return replace(post, text=_LIKE_A_HEADING.sub("\n ", post.text), copies=tuple(map(indented, post.copies)))


def entry(post: Post, names: Mapping[str, str], timezone: str, link: str) -> str:
    post = indented(post)
    speaker, _, words = line_of(replace(post, label=BOT_NAME) if post.ours else post).partition(": ")
    said = clip(f"{with_names(speaker, names, '')}: {with_names(words, names)}", ENTRY_CHARACTERS)
    mark = "" if post.ts == post.thread else REPLY_MARK
    return f"{mark}[{local_time(float(post.ts), timezone)}] {link}\n{said}"


def size(post: Post, link: str) -> int:
    """About how long its entry is, without looking up any name."""
    line = line_of(post)
    named = len(MENTION.findall(line)) + len(CHANNEL_ID.findall(line))
    return min(len(line) + named * NAME_CHARACTERS, ENTRY_CHARACTERS) + len(link) + _HEADING_CHARACTERS


def pieces(post: Post) -> list[Post]:
    """A long message in parts that are not cut. Its copies and files come with the last."""
    texts, rest, most = [], post.text, LINE_CHARACTERS * 3 // 4
    while len(rest) > most:
        end = max(rest.rfind(" ", most // 2, most), rest.rfind("\n", most // 2, most)) + 1 or most
        texts.append(rest[:end])
        rest = rest[end:]
    return [*(replace(post, text=text, copies=(), files=()) for text in texts), replace(post, text=rest)]
