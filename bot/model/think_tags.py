"""Keeps a reasoning model's `<think>` text out of its answer."""

import re

_OPEN, _CLOSE = "<think>", "</think>"
_OPEN_OR_ITS_START = re.compile(r"<think>|<(?:t|th|thi|thin|think)?\Z")


class ThinkFilter:
    """Turns streamed pieces into visible ones. A tag inside Markdown code is ordinary text."""

    def __init__(self) -> None:
        self._held = ""  # a thought from its opening tag on, or what may be the start of that tag
        self._thinking = False
        self._started = False
        self._backticks = 0

    def feed(self, piece: str) -> str:
        if not self._held and "<" not in piece:
            return self._show(piece)
        searched = max(0, len(self._held) - len(_CLOSE))
        text, at = self._held + piece, 0  # an index, since slicing at each tag would take quadratic time
        shown = []
        while True:
            if self._thinking:
                end = text.find(_CLOSE, max(at, searched))
                if end < 0:
                    break
                at, self._thinking = end + len(_CLOSE), False
            tag = _OPEN_OR_ITS_START.search(text, at)
            start = tag.start() if tag else len(text)
            shown.append(self._show(text[at:start]))
            at = start
            if not tag:
                break
            if self._backticks % 2:  # inside code
                shown.append(self._show(tag[0]))
                at = tag.end()
            elif tag[0] == _OPEN:
                self._thinking = True
            else:
                break
        self._held = text[at:]
        return "".join(shown)

    def finish(self) -> str:
        """Returns the text held back. A tag that opens in mid-answer and never closes is ordinary text."""
        return "" if self._thinking and not self._started else self._show(self._held)

    def _show(self, text: str) -> str:
        if not self._started:
            text = text.lstrip()
            self._started = bool(text)
        self._backticks += text.count("`")
        return text
