"""Task cards, and their places among a stream's text."""

from bot.ports import TaskStatus
from handlers.slack.blocks import Block, clip
from handlers.slack.sanitize import defuse_line

_TITLE_LIMIT = 256


class Cards:
    def __init__(self) -> None:
        self._waiting: dict[str, tuple[int, Block]] = {}
        self._shown: dict[str, Block] = {}

    @property
    def changed(self) -> bool:
        return bool(self._waiting)

    def set(self, task_id: str, title: str, status: TaskStatus, position: int) -> None:
        title = defuse_line(clip(defuse_line(title), _TITLE_LIMIT - 1))  # the cut may end a word
        card = {"type": "task_update", "id": task_id, "title": title, "status": status}
        self._waiting[task_id] = (self._waiting.get(task_id, (position,))[0], card)

    def chunks(self, text: str, start: int) -> list[Block]:
        """The text from `start` on, with each changed card where it came up."""
        chunks = []
        for position, card in self._waiting.values():
            chunks += [*_text_chunk(text[start:position]), card]
            start = max(start, position)
        return chunks + _text_chunk(text[start:])

    def sent(self, chunks: list[Block]) -> None:
        for card in chunks:
            if card["type"] == "task_update":
                self._shown[card["id"]] = card
                if self._waiting[card["id"]][1] is card:  # it may have changed again meanwhile
                    del self._waiting[card["id"]]

    def next_message(self) -> None:
        self._shown.clear()
        self._waiting = {task_id: (0, card) for task_id, (_, card) in self._waiting.items()}

    def abandoned(self) -> list[Block]:
        """Last updates for the cards that would otherwise spin for ever."""
        spinning = [card for card in self._shown.values() if card["status"] == "in_progress"]
        done = {task_id for task_id, (_, card) in self._waiting.items() if card["status"] == "complete"}
        return [card | {"status": "complete" if card["id"] in done else "error"} for card in spinning]


def _text_chunk(text: str) -> list[Block]:
    return [{"type": "markdown_text", "text": text}] if text else []
