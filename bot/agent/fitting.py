"""Fits a conversation's turns into a budget of tokens: tool results shrink, then files, then turns go.

Providers cache a request's beginning, so each cut is a large one that the next requests can repeat exactly.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, takewhile
from typing import Literal, NamedTuple, Self

from langchain_core.messages import BaseMessage

BYTES_PER_TOKEN = 3  # cautious for English, about right for CJK
MESSAGE_TOKENS = 5
CUT = "\n[The rest is cut to fit.]"

STUB_TOKENS = 150  # what is left of an old file or tool result, enough to tell what it was
RECENT_TURNS = 8  # the newest files count as old after so many
MAX_STEP_TURNS = 16


def tokens_in(text: str) -> int:
    return len(text.encode(errors="replace")) // BYTES_PER_TOKEN + MESSAGE_TOKENS


@dataclass(frozen=True)
class Part:
    kind: Literal["background", "question", "file", "answer", "result"]
    text: str
    tokens: int
    message: BaseMessage | None = None  # the stored one
    fixed_tokens: int = 0  # of those, the tool calls', which cannot be cut
    is_cut: bool = False
    when_cut: Callable[[int], str] = lambda kept: CUT  # its last words, given how many characters stay

    def size_within(self, limit: int) -> int:
        return min(self.tokens, limit + self.fixed_tokens)

    def within(self, limit: int) -> Self:
        if self.size_within(limit) == self.tokens:
            return self
        room = max(limit - tokens_in(self.when_cut(len(self.text))), 0) * BYTES_PER_TOKEN
        kept = self.text.encode(errors="replace")[:room].decode(errors="ignore")
        return replace(
            self, text=kept + self.when_cut(len(kept)), tokens=self.size_within(limit), is_cut=True
        )


class PromptTurn(NamedTuple):
    """A question and its answer as a prompt shows them, with what was posted before."""

    ts: str
    parts: Sequence[Part]

    @property
    def tokens(self) -> int:
        return sum(part.tokens for part in self.parts)


def fit_current(turn: PromptTurn, room: int) -> PromptTurn:
    """Shortens its longest parts to a common length."""
    if turn.tokens <= room:
        return turn
    sizes = sorted(part.tokens for part in turn.parts)
    limit = max((room - sum(sizes[:done])) // (len(sizes) - done) for done in range(len(sizes)))
    return PromptTurn(turn.ts, [part.within(max(limit, 50)) for part in turn.parts])


def fit_history(
    newest_first: Iterable[PromptTurn], room: int, *, turn_number: int, is_full: bool
) -> list[PromptTurn]:
    """The turns to show, newest first. `is_full` if each new turn pushes the oldest out of memory."""
    turns, floors, all_fit = _smallest_that_fit(newest_first, room)
    if not all_fit:
        shown = _in_steps(len(turns), len(turns) * 2 // 3, turn_number)
        return _cut(turns[:shown], floors)
    if is_full and len(turns) >= 2 * MAX_STEP_TURNS:
        turns = turns[: _in_steps(len(turns), MAX_STEP_TURNS, turn_number)]
    if sum(turn.tokens for turn in turns) <= max(room, 0):  # the instructions alone can be over the budget
        return turns
    # The newest turns keep their tool results, as far as all the files leave room for that.
    longest = room
    limits = _limits(turns, floors, longest)
    if (spare := room - _size(turns, limits)) >= 0:
        extras = (turn.tokens - _size([turn], [limit]) for turn, limit in zip(turns, limits, strict=True))
        fitting = len(list(takewhile(lambda needed: needed <= spare, accumulate(extras))))
        whole = _in_steps(fitting, fitting, turn_number)
        return turns[:whole] + _cut(turns[whole:], limits[whole:])
    longest = _power_of_two(room)
    while _size(turns, limits := _limits(turns, floors, longest)) > room:
        longest = longest * 3 // 4
    return _cut(turns, limits)


_Limits = Sequence[Sequence[int]]  # in tokens, for each part of each turn


def _smallest_that_fit(
    newest_first: Iterable[PromptTurn], room: int
) -> tuple[list[PromptTurn], _Limits, bool]:
    """The turns that fit with each part at its smallest, those sizes, and whether that is every turn."""
    share = max(_power_of_two(room // 2), STUB_TOKENS)
    turns: list[PromptTurn] = []
    floors: list[list[int]] = []
    has_met_files = False
    for age, turn in enumerate(newest_first):
        files = sum(part.kind == "file" for part in turn.parts)
        are_in_use = files and not has_met_files and age < RECENT_TURNS
        has_met_files |= bool(files)
        bulk = {"result": STUB_TOKENS, "file": max(share // files if are_in_use else 0, STUB_TOKENS)}
        floor = [bulk.get(part.kind, share) for part in turn.parts]
        if (room := room - _size([turn], [floor])) < 0:
            return turns, floors, False
        turns.append(turn)
        floors.append(floor)
    return turns, floors, True


def _limits(turns: Sequence[PromptTurn], floors: _Limits, longest: int) -> _Limits:
    """Tool results at their smallest, and everything else up to `longest`."""
    return [
        [
            least if part.kind == "result" else max(least, longest)
            for part, least in zip(turn.parts, floor, strict=True)
        ]
        for turn, floor in zip(turns, floors, strict=False)
    ]


def _size(turns: Sequence[PromptTurn], limits: _Limits) -> int:
    return sum(sum(map(Part.size_within, t.parts, limit)) for t, limit in zip(turns, limits, strict=False))


def _cut(turns: Sequence[PromptTurn], limits: _Limits) -> list[PromptTurn]:
    return [
        PromptTurn(t.ts, [*map(Part.within, t.parts, limit)]) for t, limit in zip(turns, limits, strict=False)
    ]


def _in_steps(most: int, longest_step: int, turn_number: int) -> int:
    """A number of newest turns, up to `most`. It grows by one a turn and then falls by a whole step, so the
    oldest of them stays the same in between."""
    return most - (most - turn_number) % min(_power_of_two(longest_step), MAX_STEP_TURNS)


def _power_of_two(at_most: int) -> int:
    """Rounding this way keeps a limit the same while what it is taken from varies a little."""
    return 1 << (max(at_most, 1).bit_length() - 1)
