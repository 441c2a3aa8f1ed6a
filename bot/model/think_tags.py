"""Keeps a reasoning model's `<think>` text out of its answer."""

_OPEN, _CLOSE = "<think>", "</think>"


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
        text, shown = self._held + piece, ""
        while True:
            if self._thinking:
                end = text.find(_CLOSE, searched)
                if end < 0:
                    break
                text, self._thinking, searched = text[end + len(_CLOSE) :], False, 0
            before, bracket, after = text.partition("<")
            shown += self._show(before)
            text = bracket + after
            in_code = self._backticks % 2
            if not text or (not in_code and len(text) < len(_OPEN) and _OPEN.startswith(text)):
                break
            if not in_code and text.startswith(_OPEN):
                self._thinking = True
            else:
                shown += self._show(bracket)
                text = after
        self._held = text
        return shown

    def finish(self) -> str:
        """What was held back. A tag left open in mid-answer was only being talked about."""
        return "" if self._thinking and not self._started else self._show(self._held)

    def _show(self, text: str) -> str:
        if not self._started:
            text = text.lstrip()
            self._started = bool(text)
        self._backticks += text.count("`")
        return text
