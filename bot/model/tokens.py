"""The tokens of one request, from the figures that a provider sends with its response."""

from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

from langchain_core.messages.ai import UsageMetadata

_SERVICE_TIERS = ("priority", "flex")  # an OpenAI project can default to one, at another price


class Tokens(NamedTuple):
    input: int  # the two that follow `output` are parts of it
    output: int  # reasoning included
    cache_read: int = 0
    cache_write: int = 0
    estimated: int = 0  # how many of `input` and `output` the provider gave no figure for
    service_tier: str = ""


class ReportedTokens:
    """Adds up a response's figures, which may come with several of its chunks."""

    def __init__(self) -> None:
        self._input = self._output = 0
        self._details = Counter[str]()

    def add(self, usage: UsageMetadata) -> None:
        self._input += usage["input_tokens"]
        self._output += usage["output_tokens"]
        details = usage.get("input_token_details", {})
        self._details.update({name: count for name, count in details.items() if isinstance(count, int)})

    def completed(self, estimate_input: Callable[[], int], output_estimate: int) -> Tokens:
        """With an estimate for each figure that is missing."""
        has_input, has_output = self._input > 0, self._output > 0
        read = self._input if has_input else estimate_input()
        written = self._output if has_output else output_estimate
        # LangChain puts the tier before these names, and splits the writes by lifetime where it can.
        cache_read = self._part(read, "cache_read")
        cache_write = self._part(read - cache_read, "cache_creation", "5m_input_tokens", "1h_input_tokens")
        estimated = (0 if has_input else read) + (0 if has_output else written)
        tier = next((tier for tier in _SERVICE_TIERS if tier in self._details), "")
        return Tokens(read, written, cache_read, cache_write, estimated, tier)

    def _part(self, most: int, *endings: str) -> int:
        return min(most, max(0, sum(n for name, n in self._details.items() if name.endswith(endings))))
