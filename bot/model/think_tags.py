"""Keeps a reasoning model's `<think>` text out of its answer."""

import re

_CLOSE = "</think>"
_TAG_OR_ITS_START = re.compile(r"</?think>|</?(?:t|th|thi|thin|think)?\Z")


class ThinkFilter:
    """Turns streamed pieces into visible ones. A tag inside Markdown code is ordinary text.

    Where the chat template opens the thought, only the closing tag arrives, and all before it is retracted.
    With `starts_in_thought`, text is held back until that tag, so that it is never shown.
    """

    def __init__(self, *, may_start_in_thought: bool = True, starts_in_thought: bool = False) -> None:
        self.began_in_thought = False
        self._held = ""  # a thought from its opening tag on, or what may be the start of a tag
        self._thinking = self._assumes_thought = starts_in_thought
        self._may_be_in_thought = may_start_in_thought  # until a tag comes, or reasoning by another way
        self._opening: list[str] = []  # what was shown while that may be so
        self._retracts = False
        self._started = False
        self._backticks = 0

    def feed(self, piece: str) -> str:
        if not self._held and not self._thinking and "<" not in piece:
            return self._show(piece)
        searched = max(0, len(self._held) - len(_CLOSE))
        text, at = self._held + piece, 0  # an index, since slicing at each tag would take quadratic time
        shown: list[str] = []
        while True:
            if self._thinking:
                end = text.find(_CLOSE, max(at, searched))
                if end < 0:
                    break
                self.began_in_thought |= self._assumes_thought
                self._thinking = self._assumes_thought = self._may_be_in_thought = False
                at = end + len(_CLOSE)
            tag = _TAG_OR_ITS_START.search(text, at)
            start = tag.start() if tag else len(text)
            shown.append(self._show(text[at:start]))
            at = start
            if not tag or not tag[0].endswith(">"):
                break
            is_lone = tag[0] == _CLOSE and self._ends_opening_thought(text[tag.end() : tag.end() + 1])
            if is_lone is None:
                break
            if is_lone:
                shown.clear()
                self._retracts = self._thinking = self._assumes_thought = True
                self._started, self._backticks, searched = False, 0, 0
            elif self._backticks % 2 or tag[0] == _CLOSE:
                shown.append(self._show(tag[0]))
                at = tag.end()
            else:
                self._thinking = True
        self._held = text[at:]
        return "".join(shown)

    def take_retraction(self) -> bool:
        """Whether all that was returned before the last piece has turned out to be a thought."""
        retracts, self._retracts = self._retracts, False
        return retracts

    def expect_no_opening_thought(self) -> None:
        """For a server that sends reasoning apart from the text."""
        self._may_be_in_thought = False
        if self._assumes_thought and not self._held:
            self._thinking = self._assumes_thought = False

    def finish(self, *, truncated: bool = False) -> str:
        """Returns the text held back. A tag that opens in mid-answer and never closes is ordinary text."""
        if self._assumes_thought and not truncated:  # this time the model did not think
            held, self._held, self._thinking, self._assumes_thought = self._held, "", False, False
            return self.feed(held) + self.finish()
        return "" if self._thinking and not self._started else self._show(self._held)

    def _ends_opening_thought(self, following: str) -> bool | None:
        """For a closing tag that no tag has opened. None if it takes the following character to tell."""
        if not self._may_be_in_thought:
            return False
        before = "".join(self._opening)
        is_code = before.count("```") % 2 or before.rpartition("\n")[2].count("`") % 2
        if not is_code and before.endswith(" ") and not following:
            return None
        is_in_a_sentence = before.endswith(" ") and following != "\n"
        self._may_be_in_thought = False
        return not (is_code or is_in_a_sentence)

    def _show(self, text: str) -> str:
        if not self._started:
            text = text.lstrip()
            self._started = bool(text)
        self._backticks += text.count("`")
        if self._may_be_in_thought:
            self._opening.append(text)
        return text
