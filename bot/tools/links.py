"""Finding the links that people posted, and matching the model's request against them."""

import re
from collections.abc import Collection
from urllib.parse import unquote

_URL = re.compile(r"""https?://(?:(?![(\[,]https?://)[^\s<>"`“”‘«»、。，；！？（）「」\x00-\x1f])+""", re.I)
_OPENERS = {")": "(", "]": "[", "}": "{"}


def _before_unmatched_bracket(url: str) -> str:
    depth = dict.fromkeys(_OPENERS.values(), 0)
    for index, character in enumerate(url):
        if character in depth:
            depth[character] += 1
        elif opener := _OPENERS.get(character):
            if not depth[opener]:
                return url[:index]
            depth[opener] -= 1
    return url


def find_links(text: str) -> set[str]:
    """The http and https URLs in decoded Slack text, bare or as `label (url)`."""
    links = set()
    position = 0
    while match := _URL.search(text, position):
        url = _before_unmatched_bracket(match[0])
        position = match.start() + len(url)
        before, after = text[match.start() - 1 : match.start()], text[position : position + 1]
        if (before, after) != ("(", ")"):  # brackets give the exact end; prose does not
            url = url.rstrip(".,;:!?'’…*~" + ("_" if before == "_" else ""))
        if url.partition("://")[2]:
            links.add(url)
    return links


def _essence(url: str) -> tuple[str, str]:
    address = re.sub(r"^(https?://)?(www\.)?", "", url.partition("#")[0], flags=re.I)
    host, _, rest = address.partition("/")
    return host.lower(), unquote(rest).rstrip("/")


def listed_link(wanted: str, links: Collection[str]) -> str | None:
    """The listed URL that the model means. Its own spelling is never used, as that could carry data out."""
    wanted = wanted.strip().strip("<>")
    if wanted in links:
        return wanted
    essence = _essence(wanted)
    return max((link for link in links if _essence(link) == essence), default=None)
