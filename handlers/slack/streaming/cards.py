"""Task cards, and their places among a stream's text."""

from collections.abc import Iterable

from bot.ports.writing import TaskStatus
from handlers.slack.blocks import Block, clip
from handlers.slack.sanitize import defuse_line

_TITLE_LIMIT = 256


class Cards:
    def __init__(self) -> None:
        self.in_message: list[str] = []  # the ids of the cards that the current message may hold
        self.running: set[str] = set()  # those of them that it may show as running
        self._latest: dict[str, Block] = {}
        self._unsent: dict[str, int] = {}  # where in the text each changed card belongs

    @property
    def changed(self) -> bool:
        return bool(self._unsent)

    def set(self, task_id: str, title: str, status: TaskStatus, position: int) -> None:
        # Defused again after clipping, which can turn "@herewith" into "@here".
        title = defuse_line(clip(defuse_line(title), _TITLE_LIMIT - 1))
        self._latest[task_id] = {"type": "task_update", "id": task_id, "title": title, "status": status}
        self._unsent.setdefault(task_id, position)

    def fail_unfinished(self, position: int) -> None:
        """The reply is ending, so a task that has not finished never will."""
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

    def blocks(self, task_ids: Iterable[str]) -> list[Block]:
        """The cards as an update takes them, for a message that is no longer a stream."""
        return [
            {"type": "task_card", "task_id": card["id"], "title": card["title"], "status": card["status"]}
            for card in map(self._latest.__getitem__, task_ids)
        ]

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

    def removed(self) -> None:
        """The current message holds no cards any more."""
        self.in_message, self.running = [], set()

    def start_over(self) -> None:
        """The reply's messages are deleted, so every card goes into the next one."""
        self.removed()
        self._unsent = dict.fromkeys(self._latest, 0)

    def next_message(self) -> None:
        self.removed()
        self._unsent = dict.fromkeys(self._unsent, 0)


def _cards_in(chunks: list[Block]) -> list[Block]:
    return [chunk for chunk in chunks if chunk["type"] == "task_update"]


def _text_chunk(text: str) -> list[Block]:
    return [{"type": "markdown_text", "text": text}] if text else []
