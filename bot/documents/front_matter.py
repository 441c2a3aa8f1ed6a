"""The `url:` in the block of settings that a Markdown file may begin with."""

import re

_BLOCK = re.compile(r"(---|\+\+\+)[ \t]*\n(.*?\n)(?:\1|\.\.\.)[ \t]*(?:\n|\Z)", re.S)
# Not a YAML parser, since one unquoted colon in a title would make it refuse the whole block.
_URL = re.compile(
    r"""^url[ \t]*[:=][ \t]*(?:[>|]-?[ \t]*\n[ \t]+)?["'“‘<]?(.*?)["'”’>]?(?:[ \t]+#.*)?[ \t]*\n""",
    re.I | re.M,
)


def with_url(url: str, text: str) -> str:
    return f"---\nurl: {url}\n---\n{text}" if url else text


def take_url(text: str) -> tuple[str, str]:
    """The address, if there is one, and the text without it."""
    if not (block := _BLOCK.match(text)) or not (entry := _URL.search(text, *block.span(2))):
        return "", text
    if entry.span() == block.span(2):
        return entry[1], text[block.end() :]
    return entry[1], text[: entry.start()] + text[entry.end() :]
