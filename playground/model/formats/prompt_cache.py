"""Prompt caching where it has to be asked for: only a prefix that ends at a mark is kept."""

import hashlib
import json
from collections.abc import Sequence
from typing import NamedTuple

from playground.model.request import CHARS_PER_TOKEN, Json

MAX_MARKS = 4

_MIN_TOKENS = 1024
_IMAGE_TOKENS = 1600
_LOOK_BACK = 20  # how many blocks before a mark are searched for an earlier one


class Input(NamedTuple):
    """A prompt's tokens. No token is in two of these."""

    uncached: int
    read: int
    written: int


class PromptCache:
    def __init__(self) -> None:
        self._kept: set[bytes] = set()

    def count(self, model: str, blocks: Sequence[Json]) -> Input:
        """`blocks` are the tools, the system prompt and the messages' content. `cache_control` marks one."""
        digest, total = hashlib.sha256(model.encode()), 0
        prefixes = []
        for block in blocks:
            text = json.dumps({k: v for k, v in block.items() if k != "cache_control"}, ensure_ascii=False)
            digest.update(text.encode(errors="replace"))
            total += _IMAGE_TOKENS if block.get("type") == "image" else len(text) // CHARS_PER_TOKEN + 1
            prefixes.append((digest.digest(), total))
        marks = [i for i, b in enumerate(blocks) if b.get("cache_control") and prefixes[i][1] >= _MIN_TOKENS]
        reachable = (prefix for mark in marks for prefix in prefixes[max(0, mark - _LOOK_BACK) : mark + 1])
        read = max((tokens for key, tokens in reachable if key in self._kept), default=0)
        self._kept.update(prefixes[mark][0] for mark in marks)
        cached = prefixes[marks[-1]][1] if marks else 0
        return Input(total - cached, read, cached - read)
