"""Task cards, and their places among a stream's text."""

from collections.abc import Iterable, Sequence

from bot.ports.writing import Citation, TaskStatus
from handlers.slack.blocks import Block
from handlers.slack.streaming import card_layout

_THINKING = "thinking"  # the id of our own card, which stands in for the thread's status


class Cards:
    def __init__(self) -> None:
        self.in_message: list[str] = []  # the ids of the cards that the current message may hold
        self.running: set[str] = set()  # those of them that it may show as running
        self._as_line = False  # Slack does not take them as blocks, so a line says what is running
        self._latest: dict[str, Block] = {}
        self._unsent: dict[str, int] = {}  # where in the text each changed card belongs
        self._earlier: set[str] = set()  # those in the messages before the current one

    @property
    def has_tasks(self) -> bool:
        return bool(self._latest.keys() - {_THINKING})

    @property
    def changed(self) -> bool:
        return bool(self._unsent)

    def set(
        self, task_id: str, title: str, status: TaskStatus, sources: Sequence[Citation], position: int
    ) -> None:
        self._latest[task_id] = card_layout.chunk(task_id, title, status, sources)
        self._unsent.setdefault(task_id, position)

    def begin_thinking(self) -> None:
        self.set(_THINKING, "Thinking", "in_progress", (), 0)

    def end_thinking(self) -> None:
        """There is something else to show."""
        if _THINKING not in self.in_message:
            self._unsent.pop(_THINKING, None)
        if self._latest.get(_THINKING, {}).get("status") == "in_progress":
            self._latest[_THINKING] = card_layout.chunk(_THINKING, "Thinking", "complete")
            if _THINKING in self.in_message:
                self._unsent.setdefault(_THINKING, 0)

    def fail_unfinished(self, position: int) -> None:
        """The reply is ending, so a task that has not finished never will."""
        self.end_thinking()
        for task_id, card in self._latest.items():
            if card["status"] == "in_progress":
                self._latest[task_id] = card | {"status": "error"}
                if task_id in self.running:
                    self._unsent.setdefault(task_id, position)

    def chunks(self, text: str, start: int, *, message_is_full: bool) -> list[Block]:
        """The text from `start` on, with each changed card at the point where its task began."""
        chunks = []
        for task_id, position in self._unsent.items():
            card = self._latest[task_id]
            if message_is_full and card["status"] == "in_progress":
                continue  # it waits for the next message, whose stream can still take its result
            chunks += [*_text_chunk(text[start:position]), card]
            start = max(start, position)
        return chunks + _text_chunk(text[start:])

    def closing_chunks(self) -> list[Block]:
        return [self._latest[task_id] for task_id in self.in_message if task_id in self.running]

    def current(self) -> list[Block]:
        """The cards of the current message, as chunks, for a call that replaces all of it."""
        here = {*self.in_message, *(self._unsent.keys() - self._earlier)}
        return [card for task_id, card in self._latest.items() if task_id in here]

    def blocks(self, task_ids: Iterable[str] | None = None) -> list[Block]:
        """The cards as a message takes them that is no stream. By default those of the current one."""
        cards = self.current() if task_ids is None else [self._latest[task_id] for task_id in task_ids]
        running = [card for card in cards if card["status"] == "in_progress"]
        if self._as_line:
            return [card_layout.line(card) for card in running[-1:]]
        return [card_layout.block(card) for card in cards if card["id"] != _THINKING or card in running]

    def give_up_blocks(self) -> bool:
        """After Slack has refused a message's blocks. False if the cards cannot be the cause."""
        were_sent = not self._as_line and bool(self.blocks())
        self._as_line |= were_sent
        return were_sent

    def sending(self, chunks: list[Block]) -> None:
        """Noted before the call, because a call that fails may still take effect."""
        for card in _cards_in(chunks):
            if card["id"] not in self.in_message:
                self.in_message.append(card["id"])
            if card["status"] == "in_progress":
                self.running.add(card["id"])

    def sent(self, chunks: list[Block]) -> None:
        for card in _cards_in(chunks):
            if card["status"] != "in_progress":
                self.running.discard(card["id"])
            if self._latest[card["id"]] is card:  # else it changed again during the call
                self._unsent.pop(card["id"], None)

    def skip_earlier(self) -> None:
        """Only a stream repeats a card that an earlier message holds."""
        self._unsent = {task_id: at for task_id, at in self._unsent.items() if task_id not in self._earlier}

    def send_again(self, *, earlier_too: bool = False) -> None:
        """The message that held them is gone."""
        lost = {*self.in_message, *(self._earlier if earlier_too else ())}
        self._earlier -= lost
        self.in_message, self.running = [], set()
        self._unsent = {task_id: 0 for task_id in self._latest if task_id in lost or task_id in self._unsent}
        self.end_thinking()

    def next_message(self) -> None:
        self._earlier.update(self.in_message)
        self.in_message, self.running = [], set()
        self._unsent = dict.fromkeys(self._unsent, 0)


def _cards_in(chunks: list[Block]) -> list[Block]:
    return [chunk for chunk in chunks if chunk["type"] == "task_update"]


def _text_chunk(text: str) -> list[Block]:
    return [{"type": "markdown_text", "text": text}] if text else []
