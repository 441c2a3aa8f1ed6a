"""An answer's text, laid out as messages while it is still being written."""

from dataclasses import dataclass

from handlers.slack.sanitize import defuse, settled
from handlers.slack.streaming.splitting import best_cut, close_code_block, cut

MESSAGE_LIMIT = 11_500  # Slack takes about 12,000 characters; the rest is room for a closing fence
_SMALLEST_LIMIT = 100


@dataclass(frozen=True)
class MessageText:
    text: str  # all that the current message should show now
    ends: bool  # nothing more goes into this message
    last: bool  # no message follows this one


class Draft:
    def __init__(self, limit: int = MESSAGE_LIMIT) -> None:
        self.shown = ""  # what Slack shows in the current message; `page` only adds to it
        self.finished = False
        self.stopped = False
        self.retracted = False  # the layout holds text that was taken back, until `start_over`
        self._written: list[tuple[str, bool]] = []  # every piece of text, and whether it is a remark
        self._limit = limit
        self._parts = [""]  # the current message, then those that follow; new text goes into the last
        self._fitted = False  # the current message has been cut to size
        self._remarks: list[str] = []
        self._separator = ""  # goes before the next text, so that a remark keeps its paragraph to itself

    def write(self, markdown: str) -> None:
        self._written.append((markdown, False))
        if markdown and not self.stopped:
            self._parts[-1] += self._separator + markdown
            self._separator = ""

    def remark(self, sentence: str) -> None:
        self._written.append((sentence, True))
        # A cut reopens a code block in the next part, so the last part alone shows whether one is open.
        text = close_code_block(self._parts[-1])
        self._parts[-1] = f"{text}\n\n{sentence}" if text else sentence
        self._remarks.append(sentence)
        self._separator = "\n\n"

    def close_code_block(self) -> None:
        """For a card, which splits the Markdown: text after it would pass for code here, and not in Slack."""
        text = "".join(piece for piece, _ in self._written)
        if fence := close_code_block(text).removeprefix(text):
            self.write(f"{fence}\n")

    def retract(self, characters: int) -> None:
        for index, (text, is_remark) in reversed(list(enumerate(self._written))):
            if characters > 0 and not is_remark:
                self._written[index] = (text[:-characters], False)
                characters -= len(text)
                self.retracted = True

    def start_over(self) -> bool:
        """Lay out what is left after a retraction. Returns whether it still begins with what is shown."""
        written, self._written = self._written, []
        self._parts, self._remarks, self._separator = [""], [], ""
        self.retracted = self._fitted = False
        for text, is_remark in written:
            (self.remark if is_remark else self.write)(text)
        return self._safe().startswith(self.shown)

    def stop(self) -> None:
        """End the message with what it shows. From now on remarks are kept, and all other text is dropped."""
        if self.stopped:
            return
        unsent = "".join(map(defuse, self._parts))[len(self.shown) :]
        remarks = [sentence for sentence in self._remarks if defuse(sentence) in unsent]
        self._parts = [close_code_block(self.shown), "\n\n".join(remarks)]
        self.stopped = self._fitted = True

    def length(self) -> int:
        """The length of the current message, counting text that is not sent yet."""
        return len(defuse(self._parts[0]))

    def page(self) -> MessageText:
        text = self._safe()
        if not self._fitted and len(text.rstrip()) > self._limit:
            shown = len(self.shown)
            self._cut(best_cut(text, max(shown, self._limit // 2), max(shown, self._limit)))
            text = self._safe()
        if len(self._parts) > 1:
            return MessageText(text, ends=True, last=self.finished and not "".join(self._parts[1:]).strip())
        if not self.finished and len(text) > self._limit * 0.87:
            # Streamed text cannot be taken back. Near the limit, send only whole paragraphs, so that
            # the message can end cleanly.
            text = text[: text.rfind("\n\n", 0, self._limit) + 2] if "\n\n" in text[: self._limit] else ""
        text = max(self.shown, text[: self._limit], key=len)
        return MessageText(text, ends=self.finished, last=self.finished)

    def next_message(self) -> None:
        self._parts = self._parts[1:] or [""]
        self.shown = ""
        self._fitted = False

    def end_here(self) -> None:
        """Move all that is not shown yet to the next message."""
        self._cut(len(self.shown))

    def shrink(self, refused: MessageText) -> bool:
        """Limit messages to half the size that Slack refused. Returns False if that is too small to use."""
        self._limit = len(refused.text) // 2
        self._fitted = False
        return self._limit >= _SMALLEST_LIMIT

    def _source(self) -> str:
        return self._parts[0] if self.finished or len(self._parts) > 1 else settled(self._parts[0])

    def _safe(self) -> str:
        # Each message is defused by itself, since a cut changes what counts as a word or as code.
        return defuse(self._source())

    def _cut(self, at: int) -> None:
        unsettled = self._parts[0][len(self._source()) :]
        head, rest = cut(self._safe(), at)
        self._parts[:1] = [head, rest + unsettled]
        self._fitted = True
