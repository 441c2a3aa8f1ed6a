"""What a turn keeps of the files that it opens. It lies in memory alone, and goes with the turn."""

import asyncio
from collections import defaultdict

from cachetools import LRUCache

from bot.documents.content import MAX_BYTES, MAX_OPENED_CHARACTERS, Document, Image
from bot.documents.parts import part_size
from bot.ports.failures import FileRefused

MAX_IMAGES = 10  # each goes with every later request of the turn

_TAKES_NO_IMAGES = "the model in use does not take images"
_MAY_TAKE_IMAGES = (
    "I do not know whether this model takes images; if it does, whoever runs me can set WIPEBOARD_VISION=true"
)


def require_vision(sees_images: bool | None) -> None:
    """Raises FileRefused. `sees_images` is None for an unknown model."""
    if not sees_images:
        raise FileRefused(_MAY_TAKE_IMAGES if sees_images is None else _TAKES_NO_IMAGES)


class OpenedFiles:
    def __init__(self, sees_images: bool | None = False, prompt_tokens: int = 0) -> None:
        self.sees_images = sees_images
        self.part_size = part_size(prompt_tokens)
        self.images: dict[str, tuple[str, Image]] = {}  # with their captions, by the call that opened them
        self.documents: LRUCache[str, Document] = LRUCache(2 * MAX_OPENED_CHARACTERS, lambda d: len(d.text))
        self.parsing: dict[str, asyncio.Lock] = defaultdict(asyncio.Lock)  # both go by the file's id

    def show(self, call_id: str, caption: str, image: Image) -> None:
        """After that call's result. Raises FileRefused."""
        require_vision(self.sees_images)
        sizes = [len(image.data), *(len(shown.data) for _, shown in self.images.values())]
        if len(sizes) > MAX_IMAGES or sum(sizes) > MAX_BYTES:
            raise FileRefused(
                "I have opened as many images as fit with one question; ask about it in another"
            )
        self.images[call_id] = caption, image
