"""Finding the links that people posted, and matching the model's request against them."""

import re
from collections.abc import Collection
from urllib.parse import unquote

_START = re.compile(r"https?://", re.I)
_END = re.compile(r"""[\s<>"`“”‘«»、。，；！？（）「」\x00-\x1f]|[(\[,]https?://""", re.I)
_OPENERS = {")": "(", "]": "[", "}": "{"}


def _end_of_url(text: str, start: int) -> int:
    depth = dict.fromkeys(_OPENERS.values(), 0)
    for index in range(start, len(text)):
        character = text[index]
        if _END.match(text, index):
            return index
        if character in depth:
            depth[character] += 1
        elif opener := _OPENERS.get(character):
            if not depth[opener]:
                return index
            depth[opener] -= 1
    return len(text)


def find_links(text: str) -> set[str]:
    """The http and https URLs in decoded Slack text, bare or as `label (url)`."""
    links = set()
    end = 0
    while match := _START.search(text, end):
        start, end = match.start(), _end_of_url(text, match.end())
        before, url, after = text[start - 1 : start], text[start:end], text[end : end + 1]
        if (before, after) != ("(", ")"):  # outside brackets, punctuation may belong to the sentence
            url = url.rstrip(".,;:!?'’…*~" + ("_" if before == "_" else ""))
        if url.partition("://")[2]:
            links.add(url)
    return links


def _essence(url: str) -> tuple[str, str]:
    address = re.sub(r"^(https?://)?(www\.)?", "", url.partition("#")[0], flags=re.I)
    host, _, rest = address.partition("/")
    return host.lower(), unquote(rest).rstrip("/")


def listed_link(wanted: str, links: Collection[str]) -> str | None:
    """Returns the listed URL that the model means. The model's own spelling could smuggle data out."""
    wanted = wanted.strip().strip("<>")
    if wanted in links:
        return wanted
    essence = _essence(wanted)
    return max((link for link in links if _essence(link) == essence), default=None)
