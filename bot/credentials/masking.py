"""The one way to mask text, and the switch for it."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import accumulate
from typing import NamedTuple, TypeVar

from bot.credentials import by_form, by_name, in_columns, rule_set
from bot.credentials.findings import GENERAL_KINDS, MARKER, Credential, Finding

T = TypeVar("T")

MARGIN = 8000  # to mask past a cut, so that a key which lies across it is seen whole
QUICK_CHARACTERS = 4000  # more than this is masked on a thread

_MAX_ROUNDS = 5
_PLAIN = {'"': "[“”„«»]", "'": "[‘’]", "-": "[–—]", " ": r"[\xa0\u2000-\u200a\u3000-\u3002，；（）]"}

# One setting for the process. It is not handed down, so that code which knows nothing of it masks.
_is_on = True


class Masked(NamedTuple):
    text: str
    found: tuple[Credential, ...] = ()


def is_on() -> bool:
    return _is_on


@contextmanager
def switched(*, on: bool) -> Iterator[None]:
    global _is_on
    before, _is_on = _is_on, on
    try:
        yield
    finally:
        _is_on = before


def mask(text: str) -> str:
    return masked(text).text


def masked(text: str) -> Masked:
    """Masking the result again changes nothing."""
    return _masked(text) if _is_on else Masked(text)


def masked_up_to(text: str, end: int) -> Masked:
    """The text before `end`. A key that lies across that place goes whole."""
    if not _is_on or end >= len(text):
        return masked(text[:end])
    findings = [each for each in findings_in(text[: end + MARGIN]) if each.start < end]
    again = _masked(replaced(text[:end], findings))
    return again._replace(found=(*_credentials(text, findings), *again.found))


def read_alike(one: str, other: str) -> bool:
    """Whether they differ only in what is masked, as after a change of the setting or of the rules."""
    if one == other or not (MARKER.search(one) or MARKER.search(other)):
        return one == other
    return MARKER.split(_masked(one).text) == MARKER.split(_masked(other).text)


async def off_the_loop(lengths: Iterable[int], work: Callable[[], T]) -> T:
    """For work that masks texts of these lengths. No step of it keeps the interpreter's lock for long."""
    import asyncio  # here, since it would be a quarter of the start of the child that reads files

    is_slow = _is_on and any(total > QUICK_CHARACTERS for total in accumulate(lengths))
    return await asyncio.to_thread(work) if is_slow else work()


def findings_in(text: str) -> list[Finding]:
    """In order, and without overlaps. Whatever the switch says."""
    plain = _plain(text)
    found = [each for rules in (by_form, rule_set, by_name, in_columns) for each in rules.find(plain)]
    if not found:
        return []
    markers = [Finding(*match.span(), "") for match in MARKER.finditer(text)]
    merged: list[list[Finding]] = []
    end = 0
    for each in sorted([*markers, *found], key=lambda each: each.start):
        if not merged or each.start >= end:
            merged.append([])
        merged[-1].append(each)
        end = max(end, each.end)
    rank = {each: place for place, each in reversed(list(enumerate(found)))}
    # What touches a marker is that marker's surroundings, which were judged when it was made.
    return [
        Finding(group[0].start, max(each.end for each in group), _best_kind(group, rank))
        for group in map(_apart_from_markers, merged)
        if group
    ]


def may_hold_any(pieces: Iterable[str]) -> bool:
    """False if no rule would find anything, in whatever order these stood."""
    plain = _plain("\n".join(pieces))
    return by_name.has_names(plain) or rule_set.has_candidates(plain) or any(by_form.find(plain))


def replaced(text: str, findings: Sequence[Finding]) -> str:
    pieces, at = list[str](), 0
    for each in findings:
        pieces += text[at : each.start], each.marker
        at = each.end
    return "".join([*pieces, text[at:]])


def _masked(text: str) -> Masked:
    found: list[Credential] = []
    for _ in range(_MAX_ROUNDS):  # a marker is short, so it can bring a value within reach of a name
        if not (findings := findings_in(text)):
            break
        found += _credentials(text, findings)
        text = replaced(text, findings)
    return Masked(text, tuple(dict.fromkeys(found)))


def _credentials(text: str, findings: Sequence[Finding]) -> list[Credential]:
    return [Credential(each.kind, hash(text[each.start : each.end])) for each in findings]


def _plain(text: str) -> str:
    """ASCII of the same length, so that a place in it is the same place in the text."""
    if not text.isascii():
        for plain, fancy in _PLAIN.items():
            text = re.sub(fancy, plain, text)
        text = text.encode("ascii", "replace").decode()
    return MARKER.sub(lambda marker: "*" * len(marker[0]), text.replace("\0", " "))


def _apart_from_markers(group: list[Finding]) -> list[Finding]:
    if all(each.kind for each in group):
        return group
    markers = [each for each in group if not each.kind][:10]
    keys = [each for each in group if each.kind not in ("", *GENERAL_KINDS)]
    return [key for key in keys if not any(m.start <= key.start < m.end for m in markers)]


def _best_kind(group: Sequence[Finding], rank: dict[Finding, int]) -> str:
    return min(group, key=lambda each: (each.kind in (*GENERAL_KINDS, "API key"), rank[each])).kind
